"""The experiments for a test that passes apart from its suite: is it another test's victim?"""

from collections.abc import Sequence
from functools import partial

from agent.domain.diagnosis import Kind
from agent.testing.report import Case
from agent.triage.pollution import find_polluter, likely_polluters
from agent.triage.present import Present
from agent.triage.probes import Selection
from agent.triage.sighting import State
from agent.triage.suspect import RUNS, Suspect

_CONFIRMATIONS = 3
# Past this many tests, whole files are selected, to keep the command line short.
_MOST_NAMED = 200
# A rarer flake gets more runs before it is called not reproduced, where those are cheap.
_PATIENT_RUNS = 20
_PATIENT_SECONDS = 2
_QUICK_SECONDS = 30


def explain_passing(present: Present, reported_order: Sequence[Case]) -> None:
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


def _order_to_try(present: Present, suspect: Suspect, reported_order: Sequence[Case]) -> Sequence[Case]:
    victim = suspect.case
    for seen in present.wholes:
        if seen.state_of(victim) is State.FAILED:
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


def _seek_polluter(present: Present, suspect: Suspect, order: Sequence[Case], polluters: list[Case]) -> None:
    victim = suspect.case

    def fails_after(tests: Sequence[Case]) -> bool:
        return present.run(_selection(tests, victim)).state_of(victim) is State.FAILED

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


def _repeat_in_suite(present: Present, suspects: Sequence[Suspect]) -> None:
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
