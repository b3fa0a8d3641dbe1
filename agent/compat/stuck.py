"""Released stuck rules that runs no longer apply, since they flag good work as often as bad."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from agent.pipeline.agent_loop.stuck import AgentStep, Symptom

IDLE_TURNS = 12
IDLE_TOKENS = 60_000


def swinging(steps: Sequence[AgentStep]) -> Symptom | None:
    tests = [test for step in steps for test in step.tests]
    counts = [test.passed for test in tests if test.selection == tests[-1].selection][-5:]
    moves = [after - before for before, after in pairwise(counts)]
    alternates = len(moves) == 4 and all(first * second < 0 for first, second in pairwise(moves))
    if not alternates or max(counts[-2:]) > max(counts[:-2]):
        return None
    return Symptom(
        f"swung between more and fewer passing tests ({', '.join(map(str, counts))})", "Each fix undoes another."
    )


def idle(steps: Sequence[AgentStep]) -> Symptom | None:
    still = list(takewhile(lambda step: step.tree == steps[-1].tree, reversed(steps)))
    tokens = sum(step.tokens for step in still[:-1])
    if steps[-1].tree is None or (len(still) <= IDLE_TURNS and tokens < IDLE_TOKENS):
        return None
    return Symptom(f"spent {len(still)} turns and {tokens:,} tokens without changing anything", "Make a change.")
