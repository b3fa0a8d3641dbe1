// Writes JUnit XML case by case. The file is closed only when the run ends in order, so a crash cannot read as green.
"use strict";
const fs = require("fs");
const path = require("path");

const escape = (text) => String(text).replace(/[&<>"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);

module.exports = class Writer {
  constructor() {
    this.path = path.join(__dirname, `report-${process.pid}-${Date.now()}.xml`);
    this.seen = new Map();
    fs.writeFileSync(this.path, "<testsuite>\n");
  }

  // With no titles, the case stands for its whole file.
  add({ file, titles, line, seconds, result, text, message }) {
    const relative = path.relative(process.env.DARNER_ROOT, file);
    const name = titles.join(" > ");
    const id = name ? `${relative}::${name}` : relative;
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
    fs.appendFileSync(this.path, `<testcase${pairs.join("")}>${child}</testcase>\n`);
  }

  close() {
    fs.appendFileSync(this.path, "</testsuite>\n");
  }
};
