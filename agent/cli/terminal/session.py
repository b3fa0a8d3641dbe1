"""What a session consists of. Files are named by git tree ids."""

from typing import Literal

from pydantic import BaseModel

from agent.domain.plan import FailedAttempt, Plan
from agent.domain.result import Outcome

SESSION_FORMAT = 1

Kind = Literal["task", "plan", "question", "command"]
# These runs can go on from their checkpoint.
UNFINISHED = (Outcome.CANCELLED, Outcome.LIMIT_REACHED, Outcome.FAILED, Outcome.PLANNED)


class Exchange(BaseModel):
    """One message, and what came of it."""

    # Its place in the session, from 1.
    number: int
    kind: Kind
    text: str
    # The checkout when it was sent, and the session's files before and after it.
    checkout: str
    before: str
    after: str
    # What its proof compares with: `before`, less any earlier work that is not proven yet.
    against: str
    state: Literal["pending", "applied", "undone"] = "pending"

    # None for a command.
    outcome: Outcome | None = None
    reply: str = ""
    questions: list[str] = []
    plan: Plan | None = None
    failures: list[FailedAttempt] = []
    cost_usd: float = 0.0
    turns: int = 0
    seconds: float = 0.0

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def is_aside(self) -> bool:
        """A look around, after which the work can go on as if it had not happened."""
        return self.kind in ("question", "command") and not self.changed

    @property
    def can_go_on(self) -> bool:
        return self.state == "pending" and self.outcome in UNFINISHED


class Session(BaseModel):
    format: int = SESSION_FORMAT
    # The checkout as it was last seen, uncommitted work included, and the same with the session's change.
    checkout: str
    tree: str
    exchanges: list[Exchange] = []
    # Settings from flags and `/model`.
    overrides: dict[str, str] = {}

    @property
    def has_change(self) -> bool:
        return self.tree != self.checkout

    @property
    def cost_usd(self) -> float:
        return sum(each.cost_usd for each in self.exchanges)

    def latest_work(self) -> Exchange | None:
        """What `/continue` and a reply refer to."""
        if self.exchanges and self.exchanges[-1].can_go_on:
            return self.exchanges[-1]
        return next((each for each in reversed(self.exchanges) if not each.is_aside), None)

    def trees(self) -> set[str]:
        named = (tree for each in self.exchanges for tree in (each.checkout, each.before, each.after, each.against))
        return {self.checkout, self.tree, *named}

    def unproven(self) -> list[Exchange]:
        """Those that changed files since the last proof, which covered all before it."""
        found: list[Exchange] = []
        for each in self.exchanges:
            if each.state == "pending" and each.outcome is Outcome.PROVEN:
                found = []
            elif each.state == "pending" and each.changed:
                found.append(each)
        return found

    def standing(self) -> Literal["proven", "outdated", "unproven"]:
        """A proof is outdated once the files are no longer those that it tested."""
        if self.unproven():
            return "unproven"
        proofs = [each.after for each in self.exchanges if each.state == "pending" and each.outcome is Outcome.PROVEN]
        return "proven" if proofs[-1:] == [self.tree] else "outdated"
