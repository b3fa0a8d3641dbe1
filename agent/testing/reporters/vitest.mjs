// vitest writes its JUnit report only at the end. Until then, this one holds the files that have ended (from vitest 3 on).
import { createRequire } from "node:module";

const Writer = createRequire(import.meta.url)("../junit.cjs");
const RESULTS = { passed: undefined, failed: "failure" };

const describe = (errors) => (errors || []).map((error) => error.stack || error.message).join("\n");
const titlesOf = (task) => (task.type === "module" ? [] : [...titlesOf(task.parent), task.name].filter(Boolean));

export default class VitestReporter {
  onTestModuleEnd(module) {
    const file = module.moduleId;
    this.writer = this.writer || new Writer();
    for (const test of module.children.allTests()) {
      const { state, errors } = test.result();
      this.writer.add({
        file,
        titles: titlesOf(test),
        seconds: (test.diagnostic()?.duration || 0) / 1000,
        result: state in RESULTS ? RESULTS[state] : "skipped",
        text: describe(errors),
      });
    }
    if (module.errors().length) this.writer.add({ file, titles: [], result: "error", text: describe(module.errors()) });
  }

  onTestRunEnd() {
    if (this.writer) this.writer.discard();
  }
}
