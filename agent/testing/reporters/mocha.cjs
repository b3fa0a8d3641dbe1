// Loaded with --require. It works beside the project's own reporter, and on the files that the project's options name.
"use strict";
const path = require("path");
const { inspect } = require("util");
const Writer = require("./junit.cjs");
const { wantsFile, wantsTest } = require("./selection.cjs");

const loaded = Object.keys(require.cache).find((file) => /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(file));
const Mocha = require(loaded);
const { loadFiles, loadFilesAsync, run } = Mocha.prototype;
const unloadable = new Map();

const titlesOf = (each) => (each.parent ? [...titlesOf(each.parent), each.title] : []);
const fileOf = (each) => each && (each.file || fileOf(each.parent));

function describe(error) {
  if (!error || !error.stack) return inspect(error);
  const text = error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
  const isCut = error.showDiff && typeof error.expected === "object";
  return isCut ? `${text}\nexpected: ${inspect(error.expected)}\nactual: ${inspect(error.actual)}` : text;
}

// Every file is loaded even for a narrow run, because any of them may hold hooks for all the rest.
function prune(suite) {
  const isKept = (test) => !unloadable.has(fileOf(test)) && wantsTest(fileOf(test) || ".", titlesOf(test));
  suite.tests = suite.tests.filter(isKept);
  suite.suites.forEach(prune);
}

// Yields a function that notes an error, once for each file, while mocha knows of that file alone.
function* oneByOne(mocha) {
  const files = mocha.files;
  mocha.suite.bail(false);
  for (const file of files) {
    mocha.files = [file];
    yield (error) => unloadable.set(path.resolve(file), error);
  }
  mocha.files = files;
  prune(mocha.suite);
}

Mocha.prototype.loadFiles = function (done) {
  for (const note of oneByOne(this)) {
    try {
      loadFiles.call(this);
    } catch (error) {
      note(error);
    }
  }
  if (done) done();
};

Mocha.prototype.loadFilesAsync = async function (options) {
  for (const note of oneByOne(this)) await loadFilesAsync.call(this, options).catch(note);
};

Mocha.prototype.run = function (done) {
  const writer = new Writer();
  const errors = () => [...unloadable].filter(([file]) => wantsFile(file));
  const runner = run.call(this, (failures) => done && done(failures + errors().length));
  for (const [file, error] of errors()) {
    console.error(error);
    writer.add({ file, titles: [], result: "error", text: describe(error) });
  }
  report(runner, writer);
  return runner;
};

function report(runner, writer) {
  const reported = new Set();
  const add = (test, result, text) => {
    const titles = reported.has(test) ? [...titlesOf(test), "(after it ended)"] : titlesOf(test);
    reported.add(test);
    writer.add({ file: fileOf(test), titles, seconds: (test.duration || 0) / 1000, result, text });
  };
  const failedHooks = [];
  runner.on("pass", (test) => add(test, test.currentRetry() ? "flakyFailure" : undefined));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => {
    if (test.type === "hook") failedHooks.push([test, `${test.title}: ${describe(error)}`]);
    else add(test, "failure", describe(error));
  });
  runner.on("end", () => {
    // A hook that fails keeps tests from running, and its error is theirs.
    for (const [hook, text] of failedHooks) {
      const before = reported.size;
      hook.parent.eachTest((test) => reported.has(test) || add(test, "error", text));
      if (reported.size === before) add(hook, "error", text);
    }
    if (!runner._abort) writer.close();
  });
}
