"""Whether an agent is going round in circles. Pure rules over its latest steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent.domain.record import Record

# With two escalations before the stop, a model that makes no valid call gets nine requests.
PATIENCE = 3
IDLE_TURNS = 12
IDLE_TOKENS = 60_000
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
    counts = Counter(call for step in _since_last_change(steps) for call in set(step.calls))
    if max(counts.values(), default=0) < PATIENCE:
        return None
    return Symptom(
        f"made the same call {PATIENCE} times with nothing changed",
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


def swinging(steps: Sequence[AgentStep]) -> Symptom | None:
    tests = [test for step in steps for test in step.tests]
    counts = [test.passed for test in tests if test.selection == tests[-1].selection][-5:]
    moves = [after - before for before, after in pairwise(counts)]
    alternates = len(moves) == 4 and all(first * second < 0 for first, second in pairwise(moves))
    if not alternates or max(counts[-2:]) > max(counts[:-2]):
        return None
    return Symptom(
        f"swung between more and fewer passing tests ({', '.join(map(str, counts))})",
        "Each fix undoes another. Read the tests on both sides together, and find the rule that satisfies all of them.",
    )


def idle(steps: Sequence[AgentStep]) -> Symptom | None:
    still = _since_last_change(steps)
    # The first of them made the last change, or paid for the briefing.
    tokens = sum(step.tokens for step in still[1:])
    if steps[-1].tree is None or (len(still) <= IDLE_TURNS and tokens < IDLE_TOKENS):
        return None
    return Symptom(
        f"spent {len(still)} turns and {tokens:,} tokens without changing anything",
        "Make the change that your best hypothesis calls for and test it, or give up and say what is missing.",
    )


RULES = (no_valid_call, repeated_call, same_error, swinging, idle)


def _since_last_change(steps: Sequence[AgentStep]) -> Sequence[AgentStep]:
    first = len(steps) - 1
    while first and steps[first - 1].tree == steps[-1].tree:
        first -= 1
    return steps[first:]
