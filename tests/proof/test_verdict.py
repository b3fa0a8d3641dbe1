"""The verdict, from runs written down as `name:outcome` words. `load:x` is a file that failed to load."""

from dataclasses import replace

import pytest

from agent.domain.proof import ProofKind
from agent.proof.claim import Claim
from agent.proof.comparison import Comparison
from agent.proof.evidence import Evidence, Luck, Side, TreeRun
from agent.proof.layers import split_change
from agent.proof.verdict import judge
from agent.testing.report import Case
from gates.change import Change
from tests.support.proving import said

FILE = "tests/test_a.py"
STATUS = {"": "passed", "x": "failed", "s": "skipped"}
OLD = "def old():\n    assert double(4) == 8\n"
NEW = "def new():\n    assert add(-1, 2) == 1\n"


def run(words):
    if isinstance(words, TreeRun):
        return words
    pairs = [word.partition(":") for word in words.split()]
    return TreeRun(
        {
            name: Case(name, name, status=STATUS[mark], file=FILE, failed_to_load=name == "load")
            for name, _, mark in pairs
        }
    )


def compare(base, candidate, red=None, old=None, *, text=OLD + NEW, kind="feature", **claim):
    runs = {Side.BASE: base, Side.CANDIDATE: candidate, Side.TESTS_FIRST: red, Side.OLD_TESTS: old}
    layers = split_change(Change.from_contents({"a.py": "1", FILE: OLD}, {"a.py": "2", FILE: text}), "pytest")
    evidence = Evidence({side: run(words) for side, words in runs.items() if words is not None})
    return Comparison(Claim("base", "tree", ProofKind(kind), **claim), layers, evidence)


def verdict(*runs, **options):
    return judge(compare(*runs, **options))


@pytest.mark.parametrize("outcome", ["old:x", "old:s", ""])
def test_failed_skipped_and_missing_are_not_passed(outcome):
    proof = verdict("old", f"{outcome} new", "old new:x", "old")
    assert (proof.proven, proof.regressions, proof.fail_to_pass) == (False, ["old"], ["new"])


@pytest.mark.parametrize("red", ["old new", "old new:s", "old"])
def test_passed_skipped_and_missing_are_not_red(red):
    assert not verdict("old", "old new", red, "old").proven


def test_failing_to_load_is_a_weak_red_for_a_feature_and_none_for_a_bug():
    runs = "old", "old new", "load:x", "old"
    feature, bug = verdict(*runs), verdict(*runs, kind="bug")
    assert [(row.test, row.weak) for row in feature.red_to_green] == [("new", True)]
    assert feature.proven
    assert "no assertion was seen to fail" in feature.caveats[0]
    assert "A bug needs a test that runs on the old source" in said(bug)


def test_a_new_import_does_not_turn_old_tests_green():
    assert not verdict("old", "old", "load:x", "old", text="from a import unused\n" + OLD).proven


@pytest.mark.parametrize(
    ("ending", "weak"),
    [
        ({"exit_code": 139}, False),
        ({"exit_code": -9, "timed_out": True}, False),
        ({"exit_code": 2, "output": "SyntaxError"}, True),
    ],
)
def test_a_crash_or_hang_without_the_fix_is_red(ending, weak):
    [row] = verdict("old", "old new", TreeRun(problem="No report.", **ending), "old").red_to_green
    assert (row.test, row.weak) == ("new", weak)


def test_a_silent_exit_without_the_fix_is_not_red():
    assert not verdict("old", "old new", TreeRun(problem="No report."), "old").proven


def test_every_new_test_must_pass():
    assert "other fails on the candidate" in said(verdict("old", "old new other:x", "old new:x other:x", "old"))


@pytest.mark.parametrize(
    ("text", "successors"),
    [
        (OLD.replace("old", "renamed"), "renamed"),
        ("@each([(4, 8), (0, 0)])\ndef cases(n, twice):\n    assert double(n) == twice\n", "cases[4] cases[0]"),
        ("@each([4])\n" + OLD, "old[4]"),
    ],
)
def test_a_renamed_test_holds_if_its_old_version_passes(text, successors):
    runs = "old", f"{successors} new", f"{successors} new:x"
    holds, fails = verdict(*runs, "old", text=text + NEW), verdict(*runs, "old:x", text=text + NEW)
    assert (holds.proven, holds.moved) == (True, ["old"])
    assert fails.regressions == ["old"]


def test_a_deleted_test_is_not_renamed_by_an_unlike_one():
    text = NEW + "def other():\n    assert double(0) == 0\n"
    assert verdict("old", "new other", "new:x other", "old", text=text).regressions == ["old"]


def test_an_expectation_changes_only_when_named():
    runs, text = ("old", "old", "old:x", "old:x"), OLD.replace("8", "12")
    assert "--expect-change" in said(verdict(*runs, text=text))
    assert verdict(*runs, text=text, expect_changes=["old"]).proven


def test_for_a_reviewer_a_rewritten_test_is_listed_but_a_skipped_or_failing_one_is_refused():
    options = {"text": OLD.replace("8", "12") + NEW, "allows_rewrites": True}
    proof = verdict("old", "old new", "old:x new:x", "old:x", **options)
    assert (proof.proven, [(each.test, each.late) for each in proof.changed_expectations]) == (True, [("old", True)])
    for outcome in ("old:s", "old:x"):
        assert verdict("old", f"{outcome} new", "old:x new:x", "old:x", **options).regressions == ["old"]


def test_a_late_change_of_an_interface_lists_only_the_tests_that_it_edits():
    runs, text = ("old other", "old other", "load:x", "load:x"), OLD.replace("double", "twice")
    assert [each.test for each in verdict(*runs, text=text, allows_rewrites=True).changed_expectations] == ["old"]


def test_naming_a_test_does_not_let_it_fail():
    assert verdict("old", "old:x new", "old new:x", "old:x", expect_changes=["old"]).regressions == ["old"]


def test_a_named_test_may_go():
    proof = verdict("old", "new", "new:x", "old:x", text=NEW, expect_changes=["old", "typo"])
    assert proof.proven
    assert (proof.changed_expectations[0].old, proof.changed_expectations[0].new) == (OLD.strip(), "")
    assert proof.caveats[0].startswith("typo was named")


def test_named_change_of_an_interface_spares_the_untouched_tests_of_its_file():
    runs, text = ("old other", "old other", "load:x", "load:x"), OLD.replace("double", "twice")
    assert verdict(*runs, text=text).regressions == ["old", "other"]
    assert verdict(*runs, text=text, expect_changes=["old"]).proven


@pytest.mark.parametrize(("text", "named"), [(OLD.replace("double", "twice"), "old"), ("import b\n" + OLD, FILE)])
def test_old_tests_that_no_longer_load_are_one_objection_that_says_what_to_name(text, named):
    runs = "old other", "old other", None, "load:x"
    [reason] = verdict(*runs, text=text, kind="refactor").reasons
    assert f"If it really has to change, {named} must be named" in reason
    assert verdict(*runs, text=text, kind="refactor", expect_changes=[named]).proven


def test_a_helper_that_follows_an_interface_spares_the_other_files_of_its_package():
    cases = {"old": Case("old", "old", file=FILE), "far": Case("far", "far", file="tests/test_far.py")}
    runs = TreeRun(cases), TreeRun(cases), None, "load:x"
    proof = verdict(*runs, text="import b\n" + OLD, kind="refactor", allows_rewrites=True)
    assert (proof.proven, [each.test for each in proof.changed_expectations]) == (True, ["old"])


def test_flaky_counts_neither_way_and_unsettled_counts_against():
    seen = compare("old", "old:x new", "old new:x", "old:x")
    flaky = judge(replace(seen, evidence=replace(seen.evidence, luck=Luck(flaky=set(seen.differences)))))
    late = judge(replace(seen, evidence=replace(seen.evidence, luck=Luck(unsettled=set(seen.differences)))))
    assert (flaky.fail_to_pass, flaky.regressions, flaky.flaky) == ([], [], ["new", "old"])
    assert (late.fail_to_pass, late.regressions) == ([], ["old"])


def test_green_report_with_a_new_exit_code_is_not_green():
    assert "now exits with 1" in said(verdict("old", replace(run("old new"), exit_code=1), "old new:x", "old"))


def test_base_with_no_report_demands_that_every_test_pass():
    broken = TreeRun(problem="The build exited with 1.", output="a.c:1: error", exit_code=1)
    assert verdict(broken, "old new", broken, "old").proven
    assert not verdict(broken, "old new", broken, "old:x").proven


@pytest.mark.parametrize(
    ("runs", "claim", "proven"),
    [
        (("a:x b:x", "a b"), {}, True),
        (("a:x b:x", "a b:x"), {}, False),
        (("a:x b:x", "a b:x"), {"red_tests": ["a"]}, True),
        (("a b:x", "a b"), {"red_tests": ["a"]}, False),
        (("a", "a"), {}, False),
        (("a:x b:x", "a", "a:x", "a b:x"), {}, False),
        (("a:x", "a", "a", "a:x"), {}, False),
        (("a:x", "a", "a:x", "a:x"), {}, False),
        (("a:x", "a", "a", "a:x"), {"expect_changes": ["a"]}, True),
        (("load:x", "a b"), {}, True),
        (("load:x", "a b:x"), {}, False),
    ],
)
def test_red_tests_must_be_green_as_they_were_written(runs, claim, proven):
    assert verdict(*runs, kind="red_test", **claim).proven is proven


@pytest.mark.parametrize(
    ("base", "candidate", "proven"), [("a b:x", "a b:x", True), ("a", "a:x", False), ("a:s", "a:s", False)]
)
def test_refactor_needs_the_same_tests_to_pass(base, candidate, proven):
    assert verdict(base, candidate, kind="refactor").proven is proven
