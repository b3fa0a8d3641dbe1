"""Finds the test that makes another fail, where that one passes apart from its suite."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from agent.domain.diagnosis import Kind
from agent.testing.report import Case
from agent.triage.probes import CaseState, Selection
from agent.triage.reproduce import HeadExperiments
from agent.triage.suspect import RUNS, FailureUnderTest

_CONFIRMATIONS = 3
# Past this many tests, whole files are selected, to keep the command line short.
_MOST_NAMED = 200
# A rarer flake gets more runs before it is called not reproduced, where those are cheap.
_PATIENT_RUNS = 20
_PATIENT_SECONDS = 2
_QUICK_SECONDS = 30

# Runs these tests and then the victim, and says whether the victim failed.
FailsAfter = Callable[[Sequence[Case]], bool]


def explain_passing(present: HeadExperiments, reported_order: Sequence[Case]) -> None:
    """`reported_order` is the tests as CI ran them, which may differ from the order here."""
    passing = [suspect for suspect in present.open if not all(suspect.alone or suspect.among)]
    if passing and not present.wholes:
        present.run_whole()
    polluters: list[Case] = []
    for suspect in passing:
        if suspect.selectable:
            _seek_polluter(present, suspect, _order_to_try(present, suspect, reported_order), polluters)
    _repeat_in_suite(present, [suspect for suspect in passing if suspect.verdict is None and any(suspect.among)])
    if present.last_seconds < _PATIENT_SECONDS:
        present.repeat(passing, _PATIENT_RUNS)
    for suspect in passing:
        if suspect.verdict is None:
            suspect.conclude_not_reproduced(f"It passed all {len(suspect.outcomes)} runs here.")


def _order_to_try(
    present: HeadExperiments, suspect: FailureUnderTest, reported_order: Sequence[Case]
) -> Sequence[Case]:
    victim = suspect.case
    for seen in present.wholes:
        if seen.state_of(victim) is CaseState.FAILED:
            return seen.report.cases
    here = present.wholes[0].report.cases
    by_name = {(case.classname, case.name): case for case in here}
    in_ci = [by_name[key] for case in reported_order if (key := (case.classname, case.name)) in by_name]
    before_in_ci, before_here = (_before(victim, order) for order in (in_ci, here))
    if before_in_ci and before_in_ci != before_here:
        return [*before_in_ci, victim]
    if not before_in_ci and present.wholes[0].completed.seconds < _QUICK_SECONDS:  # CI's order may have been any.
        return [*(case for case in here if case.id != victim.id), victim]
    return [other.case for other in present.suspects] if suspect.solitary else []


def _before(victim: Case, order: Sequence[Case]) -> Sequence[Case]:
    return order[: next((index for index, case in enumerate(order) if case.id == victim.id), 0)]


def _seek_polluter(
    present: HeadExperiments, suspect: FailureUnderTest, order: Sequence[Case], polluters: list[Case]
) -> None:
    victim = suspect.case

    def fails_after(tests: Sequence[Case]) -> bool:
        return present.run(_selection(tests, victim)).state_of(victim) is CaseState.FAILED

    found = find_polluter(likely_polluters(victim, order, polluters if order else ()), fails_after)
    if found is None:
        return
    again = present.lab.in_parallel(present.probe, [partial(fails_after, found)] * _CONFIRMATIONS)
    suspect.among += [True, *again]
    if not all(again):
        suspect.conclude_flaky()
        return
    polluters[:] = found[-1:]
    others = ", with other tests before that" if len(found) > 1 else ""
    why = f"It passes alone, and fails after {found[-1].id}{others}."
    suspect.conclude(Kind.ORDER_DEPENDENT, why, polluter=found[-1].id)


def _repeat_in_suite(present: HeadExperiments, suspects: Sequence[FailureUnderTest]) -> None:
    """These failed in the whole suite, and no part of it makes them fail."""
    for _ in range(RUNS):
        wanted = any(all(suspect.among) and len(suspect.among) < RUNS for suspect in suspects)
        if not (wanted and present.has_time_for(present.wholes[0].completed.seconds)):
            break
        present.run_whole()
    for suspect in suspects:
        if all(suspect.among) and len(suspect.among) > 1:
            why = "It passes alone and fails in the whole suite, but no single test before it is to blame."
            suspect.conclude(Kind.ORDER_DEPENDENT, why)
        else:
            suspect.conclude_flaky()


def _selection(tests: Sequence[Case], victim: Case) -> Selection:
    if len(tests) <= _MOST_NAMED:
        return [*tests, victim]
    return [*dict.fromkeys(test.file if test.file and test.file != victim.file else test for test in tests), victim]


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
