"""The time that is kept for the proof and the review, on a clock that the tests move."""

import time
from functools import partial

import pytest

from agent.domain.result import Outcome
from agent.llm.budget import Budget
from agent.proof.prover import Prover
from tests.support.scripts import FINISH, Dial, edit
from tests.support.solving import solve_in

pytestmark = pytest.mark.slow


@pytest.fixture
def skipped(monkeypatch):
    """Seconds that are put in this list have passed."""
    seconds = []
    monkeypatch.setattr("agent.wiring.solve.Budget", partial(Budget, clock=lambda: time.monotonic() + sum(seconds)))
    return seconds


def test_a_proof_that_takes_all_its_time_is_still_reviewed(project, skipped, monkeypatch):
    prove = Prover.prove

    def slowly(prover, claim, *, seconds):
        skipped.append(seconds)
        return prove(prover, claim, seconds=seconds)

    monkeypatch.setattr(Prover, "prove", slowly)
    project.commit(Dial.FILES)
    result = solve_in(project, Dial.ISSUE, Dial.script()).result
    assert (result.outcome, result.review.approved) == (Outcome.PROVEN, True)


def test_time_is_kept_again_after_a_refusal(project, skipped):
    def coder(asked):
        if asked.turn == 2:
            skipped.append(29 * 60)
        return [edit("dial.dat", "abx", "aby"), FINISH, edit("dial.dat", "aby", "abc")][asked.turn]

    project.commit(Dial.FILES)
    result = solve_in(project, Dial.ISSUE, Dial.script(coder=coder)).result
    assert result.outcome is Outcome.LIMIT_REACHED
    assert "kept for the proof" in result.message
