"use strict";
const Writer = require("./junit.cjs");

const RESULTS = { expected: undefined, unexpected: "failure", flaky: "flakyFailure", skipped: "skipped" };

const describe = (error) => error.stack || error.message || error.value;

module.exports = class PlaywrightReporter {
  constructor() {
    this.writer = new Writer();
    this.hasTests = false;
  }

  onBegin(_, suite) {
    this.hasTests = suite.allTests().length > 0;
  }

  onTestEnd(test, attempt) {
    const outcome = test.outcome();
    if (outcome === "unexpected" && attempt.retry < test.retries) return;
    const [, project, , ...titles] = test.titlePath();
    let file = test.parent;
    while (file.type === "describe") file = file.parent;
    const errors = test.results.flatMap((each) => each.errors.map(describe));
    this.writer.add({
      file: file.location.file,
      titles: [project, ...titles].filter(Boolean),
      line: test.location.line,
      seconds: attempt.duration / 1000,
      result: RESULTS[outcome],
      text: [...new Set(errors)].join("\n"),
    });
  }

  // Before any test is known, an error is that of a file which does not load.
  onError(error) {
    const text = describe(error);
    const files = (text.match(/\/[^\s:()']+\.(?:spec|test)\.[cm]?[jt]sx?/g) || []).slice(-1);
    const file = files[0] || (error.location && error.location.file);
    if (file) this.writer.add({ file, titles: this.hasTests ? ["(outside any test)"] : [], result: "error", text });
  }

  onEnd({ status }) {
    if (status === "passed" || status === "failed") this.writer.close();
  }

  printsToStdio() {
    return false;
  }
};
