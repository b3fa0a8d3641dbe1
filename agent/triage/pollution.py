"""Finds the test after which another fails."""

from collections.abc import Callable, Sequence
from functools import cache

from agent.testing.report import Case

# Runs these tests and then the victim, and says whether the victim failed.
FailsAfter = Callable[[Sequence[Case]], bool]


def likely_polluters(victim: Case, order: Sequence[Case], known: Sequence[Case] = ()) -> list[list[Case]]:
    """Sets to try, cheapest first. Tests that come later count last: their file can pollute as it is imported."""
    ran = [case for case in order if case.status != "skipped" and not case.failed_to_load]
    others = [case for case in ran if case.id != victim.id]
    before = ran[: next((index for index, case in enumerate(ran) if case.id == victim.id), len(ran))]
    sets = [list(known), [case for case in before if case.file == victim.file], before, others]
    return [one for index, one in enumerate(sets) if one and one not in sets[:index]]


def find_polluter(sets: Sequence[Sequence[Case]], fails_after: FailsAfter) -> list[Case] | None:
    """The fewest tests that were seen to make the victim fail; the last of them is needed. None if no set does."""
    fails = cache(fails_after)
    tests = next((tuple(one) for one in sets if fails(tuple(one))), None)
    if tests is None:
        return None
    halved = tests
    while len(halved) > 1:
        first, second = halved[: len(halved) // 2], halved[len(halved) // 2 :]
        halved = second if fails(second) else first
    if fails(halved):
        return list(halved)
    # It takes several tests together. The shortest start of the order that does it ends in one of them.
    clean, dirty = 0, len(tests)
    while dirty - clean > 1:
        middle = (clean + dirty) // 2
        clean, dirty = (clean, middle) if fails(tests[:middle]) else (middle, dirty)
    return list(tests[:dirty])
