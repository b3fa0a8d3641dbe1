// Loaded with -r. tape's own TAP names no files, and its process ends at the first exception.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const { inspect } = require("util");
const Writer = require("./junit.cjs");
const { wantsFile, wantsWithin } = require("./selection.cjs");

const bin = path.dirname(require.main.filename);
const Results = require(path.join(bin, "../lib/results"));
const Test = require(path.join(bin, "../lib/test"));
const writer = new Writer();
const unloadable = new Set();
const entries = [];
let uncaught;

// The file whose top level is running, which a helper that declares tests is not.
function declaringFile() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50;
  const [stack] = new Error().stack.split(/Module\._compile|ModuleJob\.run/);
  Error.stackTraceLimit = limit;
  const files = (stack.match(/(?<=\(|at )(?:file:\/\/)?\/.+?(?=:\d+:\d+)/g) || [])
    .map((file) => (file.startsWith("file:") ? fileURLToPath(file) : file))
    .filter((file) => !file.includes("/node_modules/") && file !== __filename);
  return files.pop();
}

function describe({ name, expected, actual, error }) {
  if (actual && actual.stack) return actual.stack;
  const values = expected === undefined ? [] : [`expected: ${inspect(expected)}`, `actual: ${inspect(actual)}`];
  const frames = error && error.stack ? error.stack.split("\n").filter((line) => /^\s+at /.test(line)) : [];
  return [name, ...values, ...frames].join("\n");
}

function watch(test, file, titles) {
  const entry = { test, file, titles, failures: [] };
  test.once("prerun", () => entries.push(entry));
  test.on("test", (child) => watch(child, file, [...titles, child.name]));
  test.on("result", (result) => {
    if (typeof result !== "string" && !result.ok && !result.todo) entry.failures.push(describe(result));
  });
}

function flush() {
  for (const { test, file, titles, failures } of entries.splice(0)) {
    if (unloadable.has(file)) continue;
    if (!test.ended && uncaught) failures.push(uncaught.stack || inspect(uncaught));
    const isSkipped = test._skip || test._todo;
    const result = failures.length ? "failure" : isSkipped && "skipped";
    if (result || test.ended) writer.add({ file, titles, result, text: failures.join("\n") });
  }
}

function failedToLoad(file, error) {
  unloadable.add(file);
  if (!wantsFile(file)) return;
  console.error(error);
  writer.add({ file, titles: [], result: "error", text: (error && error.stack) || inspect(error) });
}

const { push, close } = Results.prototype;
Results.prototype.push = function (test) {
  const file = declaringFile();
  if (wantsWithin(file || ".", test.name)) {
    watch(test, file, [test.name]);
    push.call(this, test);
  } else {
    test.ended = true;
  }
};

Results.prototype.close = function () {
  const isWhole = !this.tests.length;
  flush();
  if (isWhole) writer.close();
  close.call(this);
  if ([...unloadable].some(wantsFile)) process.exit(1);
};

const { run } = Test.prototype;
Test.prototype.run = function () {
  try {
    run.call(this);
  } catch (error) {
    this.error(error);
    if (!this.calledEnd) this.end();
  }
};

// tape's command loads each file with require(), or through a module of its own where it may need import().
const { require: load } = Module.prototype;
Module.prototype.require = function (file) {
  if (path.dirname(this.filename || "") !== bin || !path.isAbsolute(file)) return load.call(this, file);
  try {
    return load.call(this, file);
  } catch (error) {
    return failedToLoad(file, error);
  }
};
const importer = path.join(bin, "import-or-require.js");
if (fs.existsSync(importer)) {
  const importOrRequire = require(importer);
  require.cache[importer].exports = (file) => {
    const loading = importOrRequire(file);
    return loading && loading.catch((error) => failedToLoad(file, error));
  };
}

process.on("uncaughtExceptionMonitor", (error) => (uncaught = error));
process.on("exit", (code) => code && flush());
