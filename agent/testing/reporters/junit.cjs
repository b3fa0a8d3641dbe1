// Writes JUnit XML case by case. The file is closed only when the run ends in order, so a crash cannot read as green.
"use strict";
const fs = require("fs");
const path = require("path");

const escape = (text) => String(text).replace(/[&<>"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);

// Read now, because tests may replace the environment, the clock or `fs`.
const root = process.env.DARNER_ROOT;
const report = path.join(__dirname, `report-${process.pid}-${Date.now()}.xml`);
const { existsSync, readFileSync, openSync, unlinkSync, writeSync } = fs;
const sources = new Map();

// A compiled test is known by the file that it was made from, if a source map says which.
function sourceOf(file) {
  try {
    const map = JSON.parse(readFileSync(`${file}.map`, "utf8"));
    const source = path.resolve(path.dirname(file), map.sourceRoot || "", map.sources[0]);
    return map.sources.length === 1 && existsSync(source) ? source : file;
  } catch (error) {
    return file;
  }
}

module.exports = class Writer {
  constructor() {
    this.seen = new Map();
    this.descriptor = openSync(report, "w");
    writeSync(this.descriptor, "<testsuite>\n");
  }

  // A test file's path from the repository's root.
  static relative(file) {
    if (!sources.has(file)) sources.set(file, path.relative(root, sourceOf(path.resolve(file))));
    return sources.get(file);
  }

  // With no titles, the case stands for its whole file. With no file, it belongs to the run.
  add({ file, titles, line, seconds, result, text, message }) {
    const relative = file ? Writer.relative(file) : "";
    const name = titles.join(" > ");
    const id = [relative, name].filter(Boolean).join("::");
    const count = (this.seen.get(id) || 0) + 1;
    this.seen.set(id, count);
    const attributes = {
      selector: count > 1 ? `${id} (${count})` : id,
      classname: relative,
      name: name || relative,
      file: relative,
      line: line || "",
      time: seconds || 0,
    };
    const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escape(value)}"`);
    const child = result ? `<${result} message="${escape(message || "")}">${escape(text || "")}</${result}>` : "";
    writeSync(this.descriptor, `<testcase${pairs.join("")}>${child}</testcase>\n`);
  }

  close() {
    writeSync(this.descriptor, "</testsuite>\n");
  }

  discard() {
    unlinkSync(report);
  }
};
