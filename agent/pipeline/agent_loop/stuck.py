"""Whether an agent is going in circles. Pure rules over its latest steps.

A rule belongs here only if it all but never fires on a run that ends well: `benchmarks/real_runs.py` measures that.
Long stretches of reading or checking are no sign of trouble, so no rule counts them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent.domain.record import Record

# The first strike brings advice, the second a fresh start, and this one the end.
LAST_STRIKE = 3
# So a model that makes no valid call gets nine requests.
PATIENCE = 3
REPEATS = 4
# So many turns with no symptom are progress, even for a role that changes no file.
CLEAN_TURNS = 12
# No rule looks further back.
WINDOW = 24


class TestResult(Record):
    tree: str
    selection: str
    passed: int
    error: str


class AgentStep(Record):
    """One reply and what came of it."""

    # A fingerprint of each call that named a tool, had valid arguments and was allowed.
    calls: list[str] = []
    # The tree after it, for an agent that edits.
    tree: str | None = None
    # How much it added to the conversation.
    tokens: int = 0
    tests: list[TestResult] = []


class Strike(Record):
    """Where an agent stood when it was found stuck."""

    tree: str | None = None
    # That of its latest test run, if that failed.
    error: str = ""

    @classmethod
    def after(cls, steps: Sequence[AgentStep]) -> "Strike":
        errors = [test.error for step in steps for test in step.tests]
        return cls(tree=steps[-1].tree, error=errors[-1] if errors else "")

    def is_cleared_by(self, steps: Sequence[AgentStep]) -> bool:
        """Tell whether the steps since then are progress. While a test fails, only another result is."""
        if self.error:
            return any(test.error != self.error for step in steps for test in step.tests)
        return len(steps) > CLEAN_TURNS or any(step.tree != self.tree for step in steps)


@dataclass(frozen=True)
class Symptom:
    # Completes "The agent ...", and is shown to people.
    what: str
    advice: str


def diagnose(steps: Sequence[AgentStep]) -> Symptom | None:
    return next(filter(None, (rule(steps) for rule in RULES)), None) if steps else None


def no_valid_call(steps: Sequence[AgentStep]) -> Symptom | None:
    if len(steps) < PATIENCE or any(step.calls for step in steps[-PATIENCE:]):
        return None
    return Symptom(
        f"made no valid tool call in {PATIENCE} turns",
        "Only tool calls have any effect. Call one of your tools, with the arguments that its schema asks for.",
    )


def repeated_call(steps: Sequence[AgentStep]) -> Symptom | None:
    """A turn counts only if all of its calls repeat: one that also tries something new is no loop."""
    counts = Counter(frozenset(step.calls) for step in _since_last_change(steps) if step.calls)
    if max(counts.values(), default=0) < REPEATS:
        return None
    return Symptom(
        f"made the same call {REPEATS} times with nothing changed",
        "The answer will not change. Act on what you have, or look somewhere else.",
    )


def same_error(steps: Sequence[AgentStep]) -> Symptom | None:
    latest = list({test.tree: test.error for step in steps for test in step.tests}.values())[-PATIENCE:]
    if len(latest) < PATIENCE or len(set(latest)) > 1 or not latest[0]:
        return None
    return Symptom(
        f"got the same error from {PATIENCE} different attempts",
        "Your edits do not reach the cause, so it is probably in other files. Stop editing. Follow the failing value "
        "back through its callers, and confirm the cause by running something before you change more.",
    )


RULES = (no_valid_call, repeated_call, same_error)


def _since_last_change(steps: Sequence[AgentStep]) -> Sequence[AgentStep]:
    first = len(steps) - 1
    while first and steps[first - 1].tree == steps[-1].tree:
        first -= 1
    return steps[first:]
