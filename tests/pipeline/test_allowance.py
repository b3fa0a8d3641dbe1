import pytest

from agent.config.models import ModelKeys
from agent.llm.budget import Budget, Spent
from agent.pipeline.allowance import Allowance, last_call_for_review


def note(spent, tokens=10_000, has_heard=False):
    settings = ModelKeys()
    return Allowance.of(Budget(settings, spent=spent), settings, "coder", tokens).note(has_heard=has_heard)


def test_half_of_the_budget_is_mentioned_once():
    assert note(Spent(cost_usd=0.5)) is None
    assert note(Spent(cost_usd=1)).startswith("You have used half of your money")
    assert note(Spent(cost_usd=1), has_heard=True) is None


@pytest.mark.parametrize("spent", [Spent(cost_usd=1.6), Spent(turns=170), Spent(seconds=1500)])
def test_the_end_of_any_limit_is_announced(spent):
    assert "Wrap up" in note(spent, has_heard=True)


def test_a_long_conversation_hears_sooner_since_its_next_request_holds_more():
    assert note(Spent(cost_usd=1.35), has_heard=True) is None
    assert "Wrap up" in note(Spent(cost_usd=1.35), tokens=110_000, has_heard=True)


@pytest.mark.parametrize(
    ("spent", "is_told"),
    [
        (Spent(cost_usd=1.6, turns=190, seconds=1560), False),
        (Spent(seconds=1700), True),
        (Spent(turns=199), True),
        (Spent(cost_usd=1.85), True),
    ],
)
def test_the_reviewer_is_told_to_submit_only_when_its_next_turn_may_be_the_last(spent, is_told):
    settings = ModelKeys()
    assert ("submit_review" in last_call_for_review(Budget(settings, spent=spent), settings, 10_000)) is is_told
