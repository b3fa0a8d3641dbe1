"""The decisions about independent tests and the review's answers, as pure functions."""

import pytest

from agent.domain.review import IndependentTest, IndependentTests
from agent.pipeline.reviewer import SubmitReview, conclude_review
from agent.pipeline.tester.running import TOO_SLOW, keep_checked, read_on_base, read_result
from agent.pipeline.tester.writing import is_quoted, new_signatures
from agent.proof.evidence import TreeRun
from agent.testing.report import Case
from agent.workspace.repository import open_repository
from tests.support.scripts import CHECKLIST

TEST = IndependentTest(path="sum_test.go", kind="acceptance", expects="It adds.", content="func TestSum(t *T) {}")


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ("add(2, 3) should give 5", "Calling `add(2,3)` **should**\r\n> give 5.", True),
        ("should give 5", "It should give 50.", False),
        ("it give 5", "It should give 5.", False),
        ("give", "It should give 5.", False),
        ("", "", False),
        ("应该返回", "这个函数应该返回五", True),
    ],
)
def test_a_quote_is_the_tasks_words_in_a_row(quote, text, found):
    assert is_quoted(quote, text) is found


@pytest.mark.parametrize(
    ("cases", "ending", "status"),
    [
        ([Case("p::TestSum/big", "TestSum/big", status="failed")], {}, "failed"),
        ([Case("p::TestSum", "TestSum"), Case("p::TestSu", "TestSu", status="failed")], {}, "passed"),
        ([Case("q::TestSum", "TestSum", file="other_test.go")], {}, "not run"),
        ([Case("p::TestSum", "TestSum", status="skipped")], {}, "not run"),
        ([Case("p", "p", status="errored", failed_to_load=True)], {}, "failed"),
        ([], {"problem": "The build exited with code 2.", "exit_code": 1}, "failed"),
        ([], {"problem": "It reported no tests.", "exit_code": 5}, "not run"),
    ],
)
def test_a_file_is_judged_by_its_own_cases(cases, ending, status):
    assert read_result(TEST, TreeRun({case.id: case for case in cases}, **ending)).status == status


TIMED_OUT = TreeRun(problem="The tests timed out after 120 s.", timed_out=True, exit_code=137)
GUARD = TEST.model_copy(update={"path": "zero_test.go", "kind": "guard"})


def on_base(*pairs):
    return [(test.status, test.reason) for test in keep_checked([read_on_base(*pair) for pair in pairs])]


def test_a_timeout_on_the_base_is_no_failure_of_either_kind_of_test():
    assert on_base((TEST, TIMED_OUT), (GUARD, TIMED_OUT)) == [("dropped", TOO_SLOW)] * 2


def test_an_acceptance_test_that_hangs_on_the_base_is_kept():
    hung = TreeRun({"p::TestSum": Case("p::TestSum", "TestSum", status="failed")}, "Timed out.", timed_out=True)
    passed = TreeRun({"p::TestSum": Case("p::TestSum", "TestSum")})
    assert on_base((TEST, hung)) == [("not run", "")]
    assert on_base((TEST, TIMED_OUT), (GUARD, passed)) == [("not run", "")] * 2


def test_signatures_have_no_bodies_values_private_names_or_tests(project):
    base = project.commit({"a.py": "def old(x):\n    return 1\n\n\ndef kept(x):\n    return 1\n"})
    head = project.commit(
        {
            "a.py": "def old(x, y=None):\n    def BODY(): ...\n\ndef kept(x):\n    return BODY\n\ndef _own(): ...\n",
            "b.js": "export const twice = (n) => BODY * n\nexport class Cart { total(tax) { return BODY } }\n",
            "c.go": 'package c\n\nconst Limit = "BODY"\n\nfunc Half(n int) int { return BODY }\n',
            "d.rb": "def third(n) = BODY\n",
            "e.ts": "export const RATE: number = BODY\n",
            "test_a.py": "def test_BODY(): ...\n",
        }
    )
    with open_repository(project.root) as repo:
        names = "\n".join(new_signatures(repo, base, head))
    assert all(name in names for name in ("def old(x, y=None)", "twice", "total(tax)", "func Half(n int) int", "third"))
    assert [word for word in ("BODY", "kept", "_own") if word in names] == []


def conclude(asked=(), tests=None, **answer):
    submitted = SubmitReview(checklist=CHECKLIST, summary="Fine.", **answer)
    return conclude_review("model", submitted, asked, tests and IndependentTests(tests=tests))


def test_a_failing_test_stands_without_a_ruling():
    review = conclude(tests=[TEST.model_copy(update={"status": "failed"})])
    assert review.objections == ["An independent test fails. The change does not do this: It adds."]


def test_a_ruling_cannot_drop_a_test_that_passes():
    ruling = {"tests": [TEST.path], "at_fault": "test", "reason": "No."}
    review = conclude(tests=[TEST.model_copy(update={"status": "passed"})], rulings=[ruling])
    assert (review.approved, review.independent.tally) == (True, "1 of 1 pass")


def test_a_harmful_warning_objects_and_an_unanswered_one_is_recorded():
    answers = [
        {"number": 1, "harmless": True, "reason": "A default."},
        {"number": 3, "harmless": False, "reason": "Bad."},
    ]
    review = conclude(["One.", "Two.", "Three."], warnings=answers)
    assert [each.harmless for each in review.warnings] == [True, None, False]
    assert (review.objections, review.refused_by) == (["Three. Bad."], "reviewer")
