"""Each reason for which a proven change opens no pull request. No I/O is needed to decide."""

import pytest

from agent.domain.diagnosis import RedRun
from agent.domain.proof import ChangedExpectation, Proof
from agent.domain.result import Outcome, Result
from agent.domain.rollout import PathRules
from agent.domain.task import Round, Task
from agent.hosts.github.records import PullRef, PullRequest
from agent.publish.decision import PublishFacts, changes_unplanned_tests, decide
from gates.finding import Finding

RED = RedRun(id=1, workflow="CI", url="", branch="topic", head="a", tested="a", base="b")
PULL = PullRequest.model_construct(head=PullRef.model_construct(ref="darner/issue-1"), html_url="/pull/2")
SECRET = Finding("secrets", "token", "shop.py", 1, "A token.")


def proven(findings=(), **fields):
    task = Task(key="issue-1", origin="issue", title="Sums are off", start="a", base="a", target="main", **fields)
    return Result(task=task, outcome=Outcome.PROVEN, tree="ours", findings=list(findings))


def ruled(rollout):
    return proven(path_rules=PathRules(paths={"billing/": rollout}))


@pytest.mark.parametrize(
    ("result", "facts", "outcome"),
    [
        (proven(), PublishFacts(), Outcome.PROVEN),
        (proven([SECRET]), PublishFacts(), Outcome.BLOCKED),
        (ruled("plan"), PublishFacts(["shop.py"]), Outcome.PROVEN),
        (ruled("plan"), PublishFacts(["shop.py", "billing/tax.py"]), Outcome.PLANNED),
        (ruled("explain"), PublishFacts(["billing/tax.py"]), Outcome.EXPLAINED),
        (proven(red_run=RED), PublishFacts(), Outcome.PROVEN),
        (proven(red_run=RED), PublishFacts(moved_on="It has moved on."), Outcome.SKIPPED),
        (proven(red_run=RED.model_copy(update={"no_fix": "A fork."})), PublishFacts(), Outcome.SKIPPED),
        (proven(), PublishFacts(open_pull=PULL, open_tree="ours"), Outcome.PROVEN),
        (proven(), PublishFacts(open_pull=PULL, open_tree="another"), Outcome.SKIPPED),
    ],
)
def test_what_holds_back_a_proven_change(result, facts, outcome):
    decided = decide(result, facts)
    assert decided.outcome is outcome
    assert decide(decided, facts) == decided


def test_any_other_outcome_stays_and_only_learns_its_rollout():
    unproven = ruled("shadow").model_copy(update={"outcome": Outcome.UNPROVEN, "findings": [SECRET]})
    decided = decide(unproven, PublishFacts(["billing/tax.py"], "It has moved on.", PULL, "another"))
    assert (decided.outcome, decided.task.rollout, decided.pull_request) == (Outcome.UNPROVEN, "shadow", None)


@pytest.mark.parametrize(
    ("unasked", "tests", "held"), [("conflict", ["test_a"], True), ("conflict", [], False), (None, ["test_a"], False)]
)
def test_a_merge_that_nobody_asked_for_does_not_start_the_ci_that_a_changed_test_held(unasked, tests, held):
    changed = [ChangedExpectation(test=test) for test in tests]
    proof = Proof(proven=True, kind="bug", base="a", tree="ours", changed_expectations=changed)
    result = proven(round=Round(branch="darner/issue-1", merges=True, unasked=unasked))
    assert changes_unplanned_tests(result.model_copy(update={"proof": proof})) is held
