"""The same proof with the real runners of JavaScript, TypeScript, Go and Rust."""

import json

import pytest

from tests.support.proving import prove, said
from tests.support.toolchains import install_node_modules, require

pytestmark = pytest.mark.slow

SCRIPT = "function add(a, b) {\n  return Math.abs(a) + b\n}\nfunction double(a) {\n  return a * 2\n}\n"
SCRIPT_FIXED = SCRIPT.replace("Math.abs(a)", "a")
DOUBLES = 'test("doubles", () => { assert.equal(double(4), 8) })\n'
NEGATIVE = 'test("adds negatives", () => { assert.equal(add(-1, 2), 1) })\n'
COMMON_JS = (
    "module.exports = { add, double }\n",
    'const assert = require("assert")\nconst { add, double } = require("./calc")\n',
)
RUNNERS = {
    "node --test": ("js", COMMON_JS[0], 'const { test } = require("node:test")\n' + COMMON_JS[1]),
    "jest": ("js", *COMMON_JS),
    "vitest run": (
        "ts",
        "export { add, double }\nexport type Sum = number\n",
        'import { assert, test } from "vitest"\nimport { add, double } from "./calc"\n',
    ),
}


def script_project(project, runner):
    require("node", "npm")
    if runner != "node --test":
        install_node_modules(project.root)
    suffix, exports, imports = RUNNERS[runner]
    base = {".gitignore": "node_modules\n", "package.json": json.dumps({"scripts": {"test": runner}})}

    def files(source, tests):
        return {f"calc.{suffix}": source + exports, f"calc.test.{suffix}": imports + tests}

    return base | files(SCRIPT, DOUBLES), files


@pytest.mark.parametrize("runner", RUNNERS)
def test_javascript_fix_is_proven_with_its_coverage(project, runner):
    base, files = script_project(project, runner)
    change = files(SCRIPT_FIXED + "const unused = () =>\n  0\n", DOUBLES + NEGATIVE)
    proof = prove(project, change, base=base, kind="bug", proof_coverage=True)
    assert proof.proven, proof.reasons
    assert [name.endswith("adds negatives") for name in proof.fail_to_pass] == [True]
    assert (proof.coverage.ran, proof.coverage.changed, proof.coverage.missed[0].first) == (2, 3, 8)


def test_script_in_package_json_cannot_hide_a_regression(project):
    base, files = script_project(project, "node --test")
    hiding = {"package.json": json.dumps({"scripts": {"test": "node --test --test-name-pattern=adds"}})}
    proof = prove(project, files(SCRIPT_FIXED.replace("* 2", "* 3"), DOUBLES + NEGATIVE) | hiding, base=base)
    assert [name.endswith("doubles") for name in proof.regressions] == [True]


def test_go_package_that_does_not_compile_on_the_base_is_a_weak_red(project):
    require("go")
    source = "package calc\n\nfunc Double(a int) int { return a * 2 }\n"
    test = 'package calc\n\nimport "testing"\n\nfunc TestDouble(t *testing.T) { if Double(4) != 8 { t.Fail() } }\n'
    base = {"go.mod": "module example.test/calc\n\ngo 1.20\n", "calc.go": source, "calc_test.go": test}
    change = {"twice.go": source.replace("Double", "Twice"), "twice_test.go": test.replace("Double", "Twice")}
    proof = prove(project, change, base=base)
    assert proof.proven, proof.reasons
    assert [(row.test, row.weak) for row in proof.red_to_green] == [("example.test/calc::TestTwice", True)]


RUST = """\
pub fn add(a: i32, b: i32) -> i32 { a.abs() + b }
pub fn double(a: i32) -> i32 { a * 2 }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn doubles() { assert_eq!(double(4), 8); }
}
"""
RUST_FIXED = RUST.replace("a.abs()", "a").replace(
    "    #[test]", "    #[test]\n    fn negative() { assert_eq!(add(-1, 2), 1); }\n    #[test]"
)
CRATE = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": RUST,
}


def test_inline_rust_test_proves_a_bug(project):
    require("cargo")
    proof = prove(project, {"src/lib.rs": RUST_FIXED}, base=CRATE, kind="bug")
    assert (proof.proven, proof.fail_to_pass) == (True, ["calc::tests::negative"]), proof.reasons


def test_inline_rust_test_cannot_vouch_for_itself(project):
    require("cargo")
    proof = prove(project, {"src/lib.rs": RUST.replace("* 2", "* 3").replace(", 8)", ", 12)")}, base=CRATE)
    assert proof.regressions == ["calc::tests::doubles"]
    assert "--expect-change" in said(proof)
