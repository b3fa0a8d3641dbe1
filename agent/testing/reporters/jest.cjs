"use strict";
const Writer = require("./junit.cjs");

const RESULTS = { passed: undefined, failed: "failure" };

module.exports = class JestReporter {
  onRunStart() {
    this.writer = new Writer();
  }

  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    for (const test of testResults) {
      this.writer.add({
        file,
        titles: [...test.ancestorTitles, test.title],
        line: test.location && test.location.line,
        seconds: (test.duration || 0) / 1000,
        result: test.status in RESULTS ? RESULTS[test.status] : "skipped",
        text: test.failureMessages.join("\n"),
      });
    }
    if (testExecError) {
      const titles = testResults.length ? ["(outside any test)"] : [];
      this.writer.add({ file, titles, result: "error", text: failureMessage || testExecError.message });
    }
  }

  onRunComplete(_, { wasInterrupted }) {
    if (!wasInterrupted) this.writer.close();
  }
};
