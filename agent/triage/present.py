"""The experiments on the red commit: does the failure come back, does it always, and does it need other tests?"""

from collections.abc import Callable, Sequence
from functools import partial

from agent.testing.describe import group_by_cause
from agent.testing.report import Case
from agent.triage.executor import ProbeExecutor
from agent.triage.past import sight
from agent.triage.probes import Probe, Selection
from agent.triage.sighting import Sighting
from agent.triage.suspect import RUNS, Suspect

# A suite this quick is repeated whole, which also finds the flakes that passed the first time.
_QUICK_SECONDS = 5
_MOST_SOLO_RUNS = 24
# Repeats stop when less than this share of the time is left for the base and the bisection.
_KEPT_SHARE = 0.4


class Present:
    def __init__(self, lab: ProbeExecutor, probe: Probe, head: str) -> None:
        self.lab = lab
        self.probe = probe
        self.head = head
        self.suspects: list[Suspect] = []
        self.wholes: list[Sighting] = []
        self.last_seconds = 0.0

    @property
    def open(self) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.verdict is None]

    @property
    def shuffled(self) -> bool:
        orders = [list(seen.report.by_id) for seen in self.wholes]
        return any(order != orders[0] and set(order) == set(orders[0]) for order in orders)

    def run(self, select: Selection = ()) -> Sighting:
        seen = self.lab.run(self.probe, self.head, select)
        self.last_seconds = seen.completed.seconds
        if not select or not seen.narrowed:
            self.wholes.append(seen)
        return seen

    def discover(self) -> None:
        """With no report to go by, the suspects are the tests that fail here."""
        first = self.run()
        if first.report.cases and first.completed.seconds < min(_QUICK_SECONDS, self.lab.seconds / (4 * RUNS)):
            self.lab.in_parallel(self.probe, [self.run] * (RUNS - 1))
        failed = {case.id: case for seen in self.wholes for case in seen.report.failures}
        for case in failed.values():
            self.suspects.append(suspect := Suspect(case, case, suite=self.probe.name))
            for seen in self.wholes:
                suspect.record(seen, alone=False)

    def reproduce(self, suspects: Sequence[Suspect]) -> None:
        """Takes on the suspects that this suite has, running as little as will find them."""
        for select in ([suspect.reported for suspect in suspects if suspect.selectable], []):
            if self.wholes or all(suspect.test for suspect in suspects):
                return
            seen = self.run(select)
            for suspect in suspects:
                if suspect.test is None and (test := _counterpart(suspect.reported, seen)):
                    suspect.test, suspect.suite = test, self.probe.name
                    self.suspects.append(suspect)
                if suspect.test:
                    suspect.record(seen, alone=bool(select) and seen.narrowed)
                    suspect.selectable &= seen.narrowed

    def rule_out_surroundings(self) -> None:
        """Settles the failures that say more about a machine than about the code."""
        for suspect in self.open:
            there, here = suspect.outage, suspect.outage_here
            if there and there.certain and (not all(suspect.outcomes) or (here and here.finds_no_network)):
                suspect.conclude_outage(there)
            elif here and here.finds_no_network:
                suspect.conclude_unreachable(here)
            elif not suspect.outcomes:
                suspect.conclude_not_reproduced("It is skipped here.")

    def isolate(self) -> None:
        """Runs each suspect apart from the suite, and then apart from the other suspects."""
        self._settle_flaky()
        if untried := [suspect for suspect in self.open if suspect.selectable and not suspect.alone]:
            self._run_apart(untried)
        together = {suspect.case.id: suspect for suspect in self.open if suspect.selectable}
        if len(together) < 2:
            return
        groups = group_by_cause(suspect.case for suspect in together.values() if suspect.alone[0])
        self._run_solo([together[group[0].id] for group in groups[:_MOST_SOLO_RUNS]])
        # Where one test of a cause turns out to be another's victim, the rest may well be too.
        rest = sorted(groups, key=lambda group: not together[group[0].id].solitary)
        self._run_solo([together[case.id] for group in rest for case in group[1:]][: _MOST_SOLO_RUNS // 2])

    def repeat(self, suspects: Sequence[Suspect], runs: int = RUNS) -> None:
        """Until each has shown both outcomes, or the same one `runs` times, or its share of the time is gone."""
        for _ in range(runs):
            self._settle_flaky()
            pending = [suspect for suspect in suspects if suspect.verdict is None and suspect.runs_wanted(runs)]
            batch = [suspect for suspect in pending if suspect.selectable and not suspect.solitary]
            tasks: list[Callable[[], None]] = [partial(self._run_apart, [one]) for one in pending if one.solitary]
            tasks += [partial(self._run_apart, batch)] if batch else []
            tasks += [self.run_whole] if not all(suspect.selectable for suspect in pending) else []
            if not tasks or not self.has_time_for(len(tasks) * self.last_seconds):
                break
            rounds = min(self.lab.workers(self.probe), *(suspect.runs_wanted(runs) for suspect in pending))
            self.lab.in_parallel(self.probe, tasks * rounds)
        self._settle_flaky()

    def run_whole(self) -> None:
        seen = self.run()
        for suspect in self.open:
            suspect.record(seen, alone=False)

    def has_time_for(self, seconds: float) -> bool:
        return self.lab.seconds_left - seconds > _KEPT_SHARE * self.lab.seconds

    def _run_apart(self, suspects: Sequence[Suspect]) -> None:
        sightings = sight(self.lab, self.probe, self.head, [suspect.case for suspect in suspects])
        for suspect in suspects:
            seen = sightings[suspect.case.id]
            self.last_seconds = seen.completed.seconds
            recorded = suspect.record(seen, alone=seen.narrowed)
            suspect.selectable = seen.narrowed and (recorded or bool(suspect.alone))

    def _run_solo(self, suspects: Sequence[Suspect]) -> None:
        def run(suspect: Suspect) -> None:
            if self.has_time_for(self.last_seconds):
                self._run_apart([suspect])
            if len(set(suspect.alone)) > 1:  # Luck, or the company of the others. Its next runs will tell.
                suspect.alone, suspect.solitary = suspect.alone[-1:], True

        self.lab.in_parallel(self.probe, [partial(run, suspect) for suspect in suspects])

    def _settle_flaky(self) -> None:
        shuffled = self.shuffled
        for suspect in self.open:
            if suspect.is_flaky(shuffled=shuffled):
                suspect.conclude_flaky()


def _counterpart(reported: Case, seen: Sighting) -> Case | None:
    """Reporters name a file that does not load in many ways, and a compiler stops at the first."""
    found = seen.report.match(reported)
    if found or not reported.failed_to_load:
        return found
    unloaded = [case for case in seen.report.failures if case.failed_to_load]
    named = [case for case in unloaded if case.file == reported.file or case.id in reported.id]
    return next(iter(named or unloaded), None)
