import pytest

from agent.config.models import ModelKeys
from agent.domain.task import Task
from agent.domain.usage import Usage
from agent.errors import Cancelled, LimitReached
from agent.journal.events import Entry, ModelFailed, RunStarted
from agent.llm.budget import Budget, Spent, spent_in
from tests.support.conversation import Clock


@pytest.mark.parametrize(
    ("spent", "key"),
    [(Spent(cost_usd=2), "max_cost_usd"), (Spent(turns=200), "max_turns"), (Spent(seconds=1800), "max_minutes")],
)
def test_what_an_earlier_process_spent_counts_and_the_limit_is_named(spent, key):
    with pytest.raises(LimitReached, match=key):
        Budget(ModelKeys(), spent=spent).check()


def test_kept_seconds_stop_model_calls_but_are_still_left():
    clock = Clock()
    budget = Budget(ModelKeys(max_minutes=10), clock=clock)
    budget.keep_seconds(120)
    clock.now = 479
    budget.check()
    clock.now = 480
    with pytest.raises(LimitReached, match="120 s kept for the proof"):
        budget.sleep(3600)
    assert budget.seconds_left == 120


def test_a_hold_takes_what_is_left_if_that_is_enough():
    budget = Budget(ModelKeys(), spent=Spent(cost_usd=1.75))
    with pytest.raises(LimitReached, match=r"\$1.75 of \$2.00 is spent, and the next request could cost \$0.30"):
        budget.hold(0.3, 0.5)
    assert budget.hold(0.1, 0.5).usd == 0.25


def test_cancelling_ends_a_wait():
    budget = Budget(ModelKeys())
    budget.cancel()
    with pytest.raises(Cancelled):
        budget.sleep(3600)


def test_the_pause_before_a_resumption_is_not_spent():
    started = RunStarted.model_construct(version="1", task=Task.model_construct())
    failed = ModelFailed(role="coder", model="m", error="cut", usage=Usage(output=5), cost_usd=0.25)
    moments = [(100, started), (130, failed), (9000, started), (9012, failed)]
    entries = [Entry.model_construct(at=at, event=event) for at, event in moments]
    assert spent_in(entries) == Spent(cost_usd=0.5, turns=0, usage=Usage(output=10), seconds=42)
