"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const Writer = require("./junit.cjs");

const KEPT_CHARACTERS = 8000;

const pathOf = (file) => path.resolve(file.startsWith("file:") ? fileURLToPath(file) : file);

function describe(error) {
  const cause = error.cause === undefined ? error : error.cause;
  return (cause && cause.stack) || String(cause);
}

module.exports = async function* nodeReporter(events) {
  const writer = new Writer();
  const printed = new Map();
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") {
      const file = pathOf(data.file);
      printed.set(file, ((printed.get(file) || "") + data.message).slice(-KEPT_CHARACTERS));
      yield data.message;
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind, duration_ms: milliseconds } = data.details;
      const file = pathOf(data.file || data.name);
      // A file is reported as a test of its own only when it has no tests, or its process fails.
      const wholeFile = data.nesting === 0 && path.resolve(data.name) === file;
      if ((wholeFile || kind === "suite") && (!error || error.failureType === "subtestsFailed")) continue;
      const skipped = data.skip !== undefined || data.todo !== undefined;
      writer.add({
        file,
        titles: wholeFile ? [] : [...titles.slice(0, data.nesting), data.name],
        line: data.line,
        seconds: milliseconds / 1000,
        result: skipped ? "skipped" : error && (wholeFile ? "error" : "failure"),
        text: error && ((wholeFile && printed.get(file)) || describe(error)),
      });
    }
  }
  writer.close();
};
