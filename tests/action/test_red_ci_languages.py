"""Red runs of vitest, go and cargo, from the event to the comment or the pull request, with no key."""

import json

import pytest

from tests.support.red_ci import RedCi, failures_of
from tests.support.toolchains import install_node_modules, require

pytestmark = pytest.mark.slow

GO = {
    "go.mod": "module example.test/calc\n\ngo 1.20\n",
    "calc.go": "package calc\n\nfunc Half(n int) int { return n / 2 }\n",
    "calc_test.go": 'package calc\n\nimport "testing"\n\nfunc TestHalf(t *testing.T) {\n\tif Half(4) != 2 {\n'
    '\t\tt.Error("not half")\n\t}\n}\n',
}
RUST = """\
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
static DIRTY: AtomicBool = AtomicBool::new(false);
#[test] fn a_leaves_it_unclean() { DIRTY.store(true, SeqCst); }
#[test] fn clean() { assert!(!DIRTY.load(SeqCst)); }
#[test] fn half() { assert_eq!(4 / 2, 2); }
"""


@pytest.fixture
def ci(server, project, tmp_path):
    return RedCi(server, project, tmp_path)


def verdicts(job):
    return {failure.name: (failure.kind, failure.culprit or failure.polluter) for failure in failures_of(job)}


def test_a_vitest_regression_is_read_from_its_artifact(ci):
    test = 'import { half } from "./calc.js";\ndescribe("half", () => it("halves", () => expect(half(4)).toBe(2)));\n'
    script = "vitest run --globals --reporter=default --reporter=junit --outputFile.junit=junit.xml"
    files = {"package.json": json.dumps({"type": "module", "scripts": {"test": script}}), "calc.test.js": test}
    install_node_modules(ci.project.root)
    ci.start("npm test", files | {"calc.js": "export const half = (n) => n / 2;\n"})
    culprit = ci.propose({"calc.js": "export const half = (n) => n / 3;\n"})
    job = ci.after(ci.go_red())
    install_node_modules(job.workspace)
    job.run()
    assert verdicts(job) == {"half > halves": ("regression", culprit)}


def test_a_go_regression_is_found_with_no_report_past_a_commit_that_does_not_build(ci):
    require("go")
    ci.start("go test ./...", GO)
    ci.propose({"broken.go": "package calc\n\nfunc ("})
    ci.push({"broken.go": None})
    culprit = ci.push({"calc.go": GO["calc.go"].replace("2", "3")})
    # With Go's usual cache, which the sandbox sees, the standard library is compiled at most once.
    job = ci.within(ci.go_red(env={"XDG_CACHE_HOME": ""}))
    job.run()
    assert verdicts(job) == {"TestHalf": ("regression", culprit)}


def test_gofmt_mends_what_it_lists_in_a_module_that_has_no_tests_yet(ci):
    require("go", "gofmt")
    ci.start('test -z "$(gofmt -l .)"', {name: GO[name] for name in ("go.mod", "calc.go")})
    ci.propose({"calc.go": GO["calc.go"].replace("{ return", "{   return")})
    ci.within(ci.go_red()).run()
    assert ci.fixed("calc.go") == GO["calc.go"].strip()


def test_cargo_tells_a_polluted_test_from_a_broken_one(ci):
    require("cargo")
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    ci.start("cargo test -- --test-threads=1", {"Cargo.toml": manifest, "src/lib.rs": RUST})
    culprit = ci.propose({"src/lib.rs": RUST.replace("4 / 2", "4 / 3")})
    job = ci.after(ci.go_red())
    job.run()
    assert verdicts(job) == {"half": ("regression", culprit), "clean": ("order_dependent", "calc::a_leaves_it_unclean")}
