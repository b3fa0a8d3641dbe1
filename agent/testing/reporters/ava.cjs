// Preloaded through NODE_OPTIONS. AVA takes no reporters, and its TAP names no files, so this listens to its events.
"use strict";
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { isMainThread } = require("worker_threads");

const OUTSIDE = ["uncaught-exception", "unhandled-rejection", "internal-error", "hook-failed"];
const NOT_FINISHED = "The test did not finish: it timed out, or its process ended.";

function describe(error = {}) {
  const details = (error.formattedDetails || error.values || []).map((each) => `${each.label}\n${each.formatted}`);
  const stack = error.stack || "";
  const message = stack.includes(error.message) ? "" : error.message;
  return [message, error.formattedError, ...details, stack].filter(Boolean).join("\n");
}

function listen(RunStatus) {
  const Writer = require("./junit.cjs");
  const writer = new Writer();
  const files = new Map();
  const { emitStateChange } = RunStatus.prototype;

  RunStatus.prototype.emitStateChange = function (event) {
    const { type, testFile: file, title } = event;
    if (!files.has(file)) files.set(file, { hasTests: false, pending: new Set(), errors: [] });
    const state = files.get(file);
    if (type === "selected-test") {
      state.hasTests = true;
      if (event.skip || event.todo) writer.add({ file, titles: [title], result: "skipped" });
      else state.pending.add(title);
    } else if (type === "test-passed" || type === "test-failed") {
      const result = type === "test-failed" ? "failure" : event.knownFailing && "skipped";
      state.pending.delete(title);
      writer.add({ file, titles: [title], seconds: event.duration / 1000, result, text: describe(event.err) });
    } else if (OUTSIDE.includes(type)) {
      state.errors.push(describe(event.err));
    }
    return emitStateChange.call(this, event);
  };

  process.on("exit", () => {
    for (const [file, { hasTests, pending, errors }] of files) {
      const text = errors.join("\n");
      for (const title of pending) writer.add({ file, titles: [title], result: "error", text: text || NOT_FINISHED });
      if (text && !pending.size) {
        writer.add({ file, titles: file && !hasTests ? [] : ["(outside any test)"], result: "error", text });
      }
    }
    writer.close();
  });
}

const main = isMainThread && fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
const home = /^(.*[\\/]ava)[\\/](?:entrypoints[\\/])?cli\.m?js$/.exec(main);
if (home) {
  // The tests and what they start get the project's own options.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ --require \S*ava\.cjs/, "");
  import(pathToFileURL(path.join(home[1], "lib", "run-status.js"))).then((module) => listen(module.default));
}
