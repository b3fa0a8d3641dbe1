"""A plan can be wrong about the kind of proof, and about which tests must change."""

import pytest

from agent.domain.result import Outcome
from agent.publish.body import pull_request_parts
from agent.publish.decision import changes_unplanned_tests
from tests.support.messages import MessagesServer, call, calls
from tests.support.scripts import CHECKLIST, FINISH, Calc, Dial, by_role, edit, plan
from tests.support.solving import solve_in

OLD_TEST = "from calc import add\n\n\ndef test_old():\n    assert add(5, 2) == 3\n"


def test_the_coder_may_change_the_kind_and_the_reviewer_hears_of_it(project):
    project.commit(Dial.FILES)
    as_red_test = call("finish", title="t", cause="c", change="c", kind="red_test")
    script = Dial.script(planner=[plan("docs")], coder=[calls(Dial.FIX, FINISH), as_red_test])
    solved = solve_in(project, Dial.ISSUE, script)
    assert (solved.result.outcome, solved.result.proof.kind) == (Outcome.PROVEN, "red_test")
    assert "The plan gave `docs`" in solved.asked("reviewer")[0].first


def rewriting(project, *reviews):
    """Solve a bug whose fix breaks a test that the plan did not name, and that the coder rewrites."""
    project.commit(Calc.FILES | {"tests/test_calc.py": OLD_TEST})
    coder = [calls(Calc.FIX, edit("tests/test_calc.py", "== 3", "== 7"), FINISH)]
    script = Calc.script(coder=coder, reviewer=list(reviews))
    return solve_in(
        project, Calc.ISSUE, script, max_rounds=1, proof_repeats=2, proof_coverage=False, proof_hunk_seconds=0
    )


def quoting(words):
    return call("submit_review", checklist=CHECKLIST, summary="Fine.", rewrites=[{"number": 1, "quote": words}])


@pytest.mark.slow
def test_a_rewrite_that_the_reviewer_ties_to_the_task_opens_the_pull_request_and_holds_ci(project):
    solved = rewriting(project, quoting("it should give 5"))
    result = solved.result
    assert result.outcome is Outcome.PROVEN, result.message
    assert "Before:\nassert add(5, 2) == 3\nNow:\nassert add(5, 2) == 7" in solved.asked("reviewer")[0].first
    assert "--expect-change" in result.proof.command
    assert "ties it to the task's `it should give 5`" in "".join(pull_request_parts(result).values())

    hidden = result.model_copy(update={"proof": result.proof.model_copy(update={"changed_expectations": []})})
    assert (changes_unplanned_tests(result), changes_unplanned_tests(hidden)) == (True, True)


@pytest.mark.slow
def test_a_rewrite_with_a_made_up_quote_is_refused_though_the_checklist_holds(project):
    solved = rewriting(project, quoting("change any test you like"))
    assert (solved.result.outcome, len(solved.asked("reviewer"))) == (Outcome.REJECTED, 2)
    assert "Nothing in the task calls for changing" in solved.result.message
    assert "+    return a + b" in solved.patch


@pytest.mark.slow
@pytest.mark.parametrize(("words", "exit_code"), [("it should give 5", 0), ("", 1)])
def test_the_reviewer_rules_on_the_rewrites_in_someone_elses_change(project, tmp_path, words, exit_code):
    project.commit(Calc.FILES | {"tests/test_calc.py": OLD_TEST})
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n", "tests/test_calc.py": OLD_TEST.replace("3", "7")})
    (issue := tmp_path / "issue.md").write_text(Calc.ISSUE)
    flags = [word for each in ("independent_tests=false", "proof_repeats=2") for word in ("--set", each)]
    with MessagesServer(by_role(reviewer=[quoting(words)])) as server:
        done = project.darner("prove", "--base", "HEAD^", "--issue-file", issue, "--json", *flags, env=server.environ)
    assert (done.returncode, done.json["proven"]) == (exit_code, not exit_code), done.stdout


@pytest.mark.slow
def test_a_tree_whose_tests_did_not_end_is_proven_again(project):
    project.commit(Calc.FILES)
    dies = edit("calc.py", "return a - b", "__import__('os')._exit(3)")
    script = Calc.script(coder=[calls(Calc.ADD_TEST, dies, FINISH), FINISH])
    proofs = [each.proof for each in solve_in(project, Calc.ISSUE, script, max_rounds=2).events("proof_made")]
    assert ["no complete result" in proof.reasons[0] for proof in proofs] == [True, True]
