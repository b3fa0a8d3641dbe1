"""What a coder or a reviewer may still spend, and when it hears of that."""

from dataclasses import dataclass

from agent.config.models import ModelKeys
from agent.llm.budget import Budget
from agent.llm.catalog import listing
from agent.llm.model import Role
from agent.llm.roles import models_for

LAST_TURNS = 5
LAST_SHARE = 0.2
_REPLY_TOKENS = 2_000
# A stronger model that cannot pay for this many turns would only end the run sooner.
_ESCALATION_TURNS = 5
# Less than this is too little for a reply, a command and another reply.
_LAST_REVIEW_SECONDS = 120


@dataclass(frozen=True)
class Allowance:
    turns: int
    usd: float
    seconds: float
    # Of whichever limit is closest.
    share: float
    closest: str

    @classmethod
    def of(
        cls, budget: Budget, settings: ModelKeys, role: Role, tokens: int, *, kept_turns: int = 0, kept_usd: float = 0
    ) -> "Allowance":
        """Count only the dollars that can be spent: a request starts only if it could be paid for with no cache."""
        turns = settings.max_turns - budget.spent.turns - kept_turns
        usd = max(budget.usd_left - kept_usd - uncached_usd(settings, role, tokens), 0)
        seconds = budget.model_seconds_left
        closest = min(
            (turns / settings.max_turns, "turns"),
            (usd / settings.max_cost_usd, "money"),
            (seconds / (settings.max_minutes * 60), "time"),
        )
        return cls(turns, usd, seconds, *closest)

    @property
    def is_ending(self) -> bool:
        return self.share <= LAST_SHARE or self.turns <= LAST_TURNS

    def note(self, *, has_heard: bool) -> str | None:
        """Speak once at half of the budget, and in every turn near its end."""
        left = f"{self.turns} turns, ${self.usd:.2f} and {self.seconds / 60:.0f} minutes are left"
        if self.is_ending:
            return f"Only {left}, and the review needs some. Wrap up: finish with what you have, or give up."
        if self.share <= 0.5 and not has_heard:
            return f"You have used half of your {self.closest}: {left}. Plan to finish well within that."
        return None


def last_call_for_review(budget: Budget, settings: ModelKeys, tokens: int) -> str:
    """Tell the reviewer to submit if its next turn may be the last, since a review that is cut off is lost."""
    left = Allowance.of(budget, settings, "reviewer", tokens)
    if left.turns > 1 and left.seconds > _LAST_REVIEW_SECONDS and left.usd > uncached_usd(settings, "reviewer", tokens):
        return ""
    return "The run is nearly at its limit. Call submit_review now, and say in the summary what you could not check."


def uncached_usd(settings: ModelKeys, role: Role, tokens: int) -> float:
    """Price one turn of a conversation of that length, with nothing read from the cache."""
    rates = listing(settings, models_for(settings, role)[0]).rates(tokens)
    return tokens * rates.cache_write + _REPLY_TOKENS * rates.output


def can_escalate(settings: ModelKeys, tokens: int, usd_left: float) -> bool:
    """Tell whether the money covers a new cache for the conversation, some turns, and the hold for the next."""
    prompts = 2 * uncached_usd(settings, "escalation", tokens)
    replies = _ESCALATION_TURNS * uncached_usd(settings, "escalation", 0)
    return prompts + replies + uncached_usd(settings, "reviewer", tokens // 2) <= usd_left
