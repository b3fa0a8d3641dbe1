"""Whatever the sandbox and GitHub show, the comment claims no more than that."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.domain.diagnosis import (
    OF_THE_BASE,
    Diagnosis,
    Failure,
    Kind,
    OnBase,
    PackageChange,
    RedRun,
    Reproduction,
    StepHistory,
)
from agent.domain.result import Outcome, Result
from agent.pipeline.red_ci.answers import explain, failures_to_fix, why_on_base
from agent.pipeline.verdict import Ending
from agent.publish.ending import ending_text
from agent.safety.redaction import Redactor
from agent.triage.decision import Circumstances, weigh, weigh_stale_lock
from agent.triggers.red_ci.tasks import red_task

RED = RedRun(id=1, workflow="CI", url="http://ci", branch="topic", head="h", tested="h", base="b", base_branch="main")
BUMP = PackageChange(ecosystem="python", name="left", old="1", new="2")


def steady(kind, on_base, **more):
    return Failure(name="t", kind=kind, here=Reproduction.FAILED, on_base=on_base, runs=8, failed_runs=8, **more)


# All that the experiments alone can conclude.
PASSED = Failure(name="t", kind=Kind.NOT_REPRODUCED, here=Reproduction.PASSED)
FOUND = [
    PASSED,
    Failure(name="t", kind=Kind.NOT_REPRODUCED, here=Reproduction.CANNOT_RUN),
    Failure(name="t", kind=Kind.INFRASTRUCTURE),
    Failure(name="t", kind=Kind.FLAKY, here=Reproduction.FAILED),
    Failure(name="t", kind=Kind.ORDER_DEPENDENT, here=Reproduction.FAILED),
    Failure(name="t", kind=Kind.UNDETERMINED),
    *(steady(Kind.REGRESSION, state) for state in OnBase if state is not OnBase.FAILED),
    *(
        steady(Kind.PREEXISTING, state, same_error=same)
        for state in (OnBase.FAILED, OnBase.UNUSABLE)
        for same in (True, False)
    ),
]
circumstances = st.builds(
    Circumstances,
    history=st.builds(
        StepHistory, on_base=st.sampled_from([None, "green", "red"]), is_new=st.booleans(), failed_before=st.booleans()
    ),
    differences=st.sampled_from([(), ("it failed on Windows",)]),
    bumps=st.sampled_from([(), (BUMP,)]),
    base_lacks=st.sampled_from([(), ("left 1 is not on the mirror.",)]),
)
evidence = st.lists(st.tuples(st.sampled_from(FOUND), circumstances), min_size=1, max_size=2)


def answer(failures):
    diagnosis = Diagnosis(base="b", head="h", failures=failures)
    on_branch, on_base = failures_to_fix(RED, diagnosis)
    if on_branch or on_base:
        ending = Ending(Outcome.DIAGNOSED, "To be fixed here." if on_branch else why_on_base(RED, on_base))
    else:
        ending = explain(RED, diagnosis)
    task = red_task(RED, start="h", target="topic", number=1)
    result = Result(task=task, outcome=ending.outcome, message=ending.message, diagnosis=diagnosis)
    return ending_text(result, b"", Redactor()), ending.next_step, on_base


def base_fails_as_ci_did(found, known):
    return found.on_base is OnBase.FAILED and found.same_error and not (known.base_lacks or known.history.is_new)


def shows_a_red_base(found, known):
    return known.history.on_base == "red" or (base_fails_as_ci_did(found, known) and known.history.on_base is None)


def shows_a_cause_outside(found, known):
    return base_fails_as_ci_did(found, known) and known.history.on_base == "green"


def shows_that_it_can_pass(found, known):
    as_in_ci = found.here is Reproduction.PASSED and not (known.differences or known.history.failed_before)
    return as_in_ci or found.kind in (Kind.INFRASTRUCTURE, Kind.FLAKY)


def shows_a_regression(found, known):
    ran_the_base = found.on_base is OnBase.PASSED or (found.kind is Kind.REGRESSION and not known.base_lacks)
    by_github = known.history.is_new or known.history.on_base == "green"
    return found.here is Reproduction.FAILED and found.on_base is not None and (ran_the_base or by_github)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(evidence)
def test_no_comment_calls_a_branch_red_or_clears_a_commit_without_evidence(pairs):
    text, next_step, on_base = answer([weigh(*pair) for pair in pairs])
    if re.search("already red|red on the base", text):
        assert any(shows_a_red_base(*pair) for pair in pairs)
    if re.search("(?i)no commit did", text):
        assert any(shows_a_cause_outside(*pair) for pair in pairs)
    if "regression" in text:
        assert any(shows_a_regression(*pair) for pair in pairs)
    cleared = all(shows_that_it_can_pass(*pair) for pair in pairs)
    assert ("Nothing shows that this commit is at fault" in text) == (next_step == "rerun") == cleared
    assert len(on_base) <= sum(shows_a_red_base(*pair) or shows_a_cause_outside(*pair) for pair in pairs)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(FOUND), circumstances)
def test_a_base_that_fails_as_ci_did_is_never_passed_over(found, known):
    if base_fails_as_ci_did(found, known):
        assert weigh(found, known).kind in OF_THE_BASE


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([OnBase.PASSED, OnBase.FAILED, OnBase.UNUSABLE]), circumstances)
def test_a_stale_lock_file_is_never_run_again_and_is_the_bases_only_if_it_is_stale_there(on_base, known):
    kind, why = weigh_stale_lock(on_base, known.history)
    text, next_step, _ = answer([steady(kind, on_base, why=why)])
    was_stale = on_base is OnBase.FAILED and known.history.on_base != "green" and not known.history.is_new
    assert ("already red" in text, next_step) == (was_stale, None)


@pytest.mark.parametrize(
    ("found", "known", "kind", "words"),
    [
        (PASSED, Circumstances(StepHistory(failed_before=True)), "not_reproduced", "two attempts in a row"),
        (
            PASSED,
            Circumstances(StepHistory(on_base="green", passed_in=["test (3.13)"]), ["it failed with python 3.9"]),
            "not_reproduced",
            "clears nothing: it failed with python 3.9. It passed in test (3.13). The base's own run was green.",
        ),
        (
            steady(Kind.PREEXISTING, OnBase.FAILED, same_error=True),
            Circumstances(StepHistory(on_base="green"), bumps=[BUMP], base_lacks=["left 1 is gone."]),
            "regression",
            "left 1 is gone. Its own run was green in CI, and the commits since change left 1 → 2.",
        ),
        (
            steady(Kind.PREEXISTING, OnBase.FAILED),
            Circumstances(StepHistory(on_base="green")),
            "undetermined",
            "nothing shows that this is CI's error",
        ),
    ],
)
def test_the_comment_shows_its_evidence(found, known, kind, words):
    weighed = weigh(found, known)
    assert (weighed.kind, words in weighed.why) == (kind, True)
