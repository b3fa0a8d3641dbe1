"""Repeats each test whose outcome differs, on both trees, until luck is ruled out."""

from collections.abc import Callable, Mapping, Sequence

from agent.proof.evidence import Difference, Luck, Side, TreeRun

# Runs these tests on each side, alone or among all the others. None when there is no time left for that.
Rerun = Callable[[Mapping[Side, list[str]], bool], Mapping[Side, TreeRun] | None]


def settle(differences: Sequence[Difference], rerun: Rerun, repeats: int) -> Luck:
    """Find the differences that are down to luck.

    One holds if it is seen `repeats` times running; the first run of each tree counts as one.
    Tests are repeated alone, which is quick. One that then gives another answer may depend on the tests around it, so
    it starts again among them, and only a second contradiction makes it flaky.
    """
    _, doubted, unsettled = _repeat(differences, rerun, repeats - 1, alone=True)
    rounds, flaky, unfinished = _repeat(doubted, rerun, repeats, alone=False)
    if not rounds:
        flaky, unfinished = doubted, []
    return Luck(frozenset(flaky), frozenset([*unsettled, *unfinished]))


def steady_alone(differences: Sequence[Difference], rerun: Rerun, repeats: int) -> list[Difference]:
    """Find the differences that are seen `repeats` times running when their tests run alone."""
    _, doubted, unsettled = _repeat(differences, rerun, repeats - 1, alone=True)
    return [one for one in differences if one not in doubted and one not in unsettled]


def _repeat(
    differences: Sequence[Difference], rerun: Rerun, times: int, *, alone: bool
) -> tuple[int, list[Difference], list[Difference]]:
    """Repeat the tests. Returns the rounds run, the differences that were contradicted, and those left unsettled."""
    pending, contradicted = list(differences), list[Difference]()
    for done in range(times):
        runs = rerun(_by_side(pending), alone) if pending else None
        if runs is None:
            return done, contradicted, pending
        if not alone and any(_broke_down(one, runs) for one in pending):
            return done + 1, contradicted, pending  # A run that broke down contradicts nothing.
        contradicted += [one for one in pending if not _holds(one, runs)]
        pending = [one for one in pending if _holds(one, runs)]
    return times, contradicted, []


def _by_side(differences: Sequence[Difference]) -> dict[Side, list[str]]:
    tests: dict[Side, list[str]] = {}
    for one in differences:
        for side in filter(None, (one.green, one.red)):
            tests.setdefault(side, []).append(one.test)
    return tests


def _broke_down(one: Difference, runs: Mapping[Side, TreeRun]) -> bool:
    return bool((one.green and runs[one.green].problem) or (one.fails and runs[one.red].problem))


def _holds(one: Difference, runs: Mapping[Side, TreeRun]) -> bool:
    red = runs[one.red]
    # Skipping at random must not pass for failing, nor a selection that misses the test.
    is_red = red.failed(one.test) if one.fails else not red.passed(one.test)
    return is_red and (one.green is None or runs[one.green].passed(one.test))
