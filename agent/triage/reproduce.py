"""Runs failing tests again: on the red commit, alone and in their suite, and on earlier commits."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from agent.testing.describe import group_by_cause
from agent.testing.report import Case
from agent.triage.executor import ProbeExecutor
from agent.triage.probes import CaseState, Probe, ProbeResult, Selection
from agent.triage.suspect import RUNS, FailureUnderTest

# A suite this quick is repeated whole, which also finds the flakes that passed the first time.
_QUICK_SECONDS = 5
_MOST_SOLO_RUNS = 24
# Repeats stop when less than this share of the time is left for the base and the bisection.
_KEPT_SHARE = 0.4

# What runs with a test: only the others in question, its file, or the whole suite.
Company = Literal["none", "file", "all"]
# In these languages a test keeps its name when it moves to another file of its folder.
_NAMED_BY_PACKAGE = (".go", ".rs")


class HeadExperiments:
    """Whether each failure comes back on the red commit, whether it always does, and whether it needs other tests."""

    def __init__(self, lab: ProbeExecutor, probe: Probe, head: str) -> None:
        self.lab = lab
        self.probe = probe
        self.head = head
        self.suspects: list[FailureUnderTest] = []
        self.wholes: list[ProbeResult] = []
        self.last_seconds = 0.0

    @property
    def open(self) -> list[FailureUnderTest]:
        return [suspect for suspect in self.suspects if suspect.verdict is None]

    @property
    def shuffled(self) -> bool:
        orders = [list(seen.report.by_id) for seen in self.wholes]
        return any(order != orders[0] and set(order) == set(orders[0]) for order in orders)

    def run(self, select: Selection = ()) -> ProbeResult:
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
            self.suspects.append(suspect := FailureUnderTest(case, case, suite=self.probe.name))
            for seen in self.wholes:
                suspect.record(seen, alone=False)

    def reproduce(self, suspects: Sequence[FailureUnderTest]) -> None:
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
                suspect.conclude_cannot_run("It is skipped here.")
            elif all(suspect.outcomes) and (reason := suspect.other_reason):
                suspect.conclude_cannot_run(reason)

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

    def repeat(self, suspects: Sequence[FailureUnderTest], runs: int = RUNS) -> None:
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

    def _run_apart(self, suspects: Sequence[FailureUnderTest]) -> None:
        results = run_only(self.lab, self.probe, self.head, [suspect.case for suspect in suspects])
        for suspect in suspects:
            seen = results[suspect.case.id]
            self.last_seconds = seen.completed.seconds
            recorded = suspect.record(seen, alone=seen.narrowed)
            suspect.selectable = seen.narrowed and (recorded or bool(suspect.alone))

    def _run_solo(self, suspects: Sequence[FailureUnderTest]) -> None:
        def run(suspect: FailureUnderTest) -> None:
            if self.has_time_for(self.last_seconds):
                self._run_apart([suspect])
            if len(set(suspect.alone)) > 1:  # Flaky, or affected by the other failing tests: its next runs tell.
                suspect.alone, suspect.solitary = suspect.alone[-1:], True

        self.lab.in_parallel(self.probe, [partial(run, suspect) for suspect in suspects])

    def _settle_flaky(self) -> None:
        shuffled = self.shuffled
        for suspect in self.open:
            if suspect.is_flaky(shuffled=shuffled):
                suspect.conclude_flaky()


def _counterpart(reported: Case, seen: ProbeResult) -> Case | None:
    """Reporters name a file that does not load in many ways, and a compiler stops at the first."""
    found = seen.report.match(reported)
    if found or not reported.failed_to_load:
        return found
    unloaded = [case for case in seen.report.failures if case.failed_to_load]
    named = [case for case in unloaded if case.file == reported.file or case.id in reported.id]
    return next(iter(named or unloaded), None)


def run_only(
    lab: ProbeExecutor, probe: Probe, tree: str, tests: Sequence[Case], limit: float | None = None
) -> dict[str, ProbeResult]:
    """Runs just these tests. Those that a crash kept from running get a run of their own."""
    seen = lab.run(probe, tree, tests, limit=limit)
    missing = [test for test in tests if test.id not in seen.report.by_id]
    again = seen.narrowed and seen.cut_short and 0 < len(missing) < len(tests)
    return {test.id: seen for test in tests} | (run_only(lab, probe, tree, missing, limit) if again else {})


class HistoryRuns:
    """What the tests did in earlier commits. One run serves every test that is still in question."""

    def __init__(self, lab: ProbeExecutor, probe: Probe, head: str, tests: Sequence[Case], company: Company) -> None:
        self.tests = list(tests)
        """Those still in question."""
        self.limit: float | None = None
        """The seconds after which a run counts as hanging."""
        self.latest: list[ProbeResult] = []
        self.errors: frozenset[str] = frozenset()
        """For a command: the errors that it must show to count as failing."""
        self._lab = lab
        self._probe = probe
        self._head = head
        self._company = company
        self._states = {lab.repo.tree_of(head): dict.fromkeys((test.id for test in tests), CaseState.FAILED)}

    def state(self, test: Case, rev: str, *, any_failure: bool = False) -> CaseState:
        """Without `any_failure`, a tree that is broken in some other way says nothing about the test."""
        tree = self._lab.repo.tree_of(rev)
        if tree not in self._states:
            self._states[tree] = self._run(rev, any_failure)
        return self._states[tree][test.id]

    def _run(self, rev: str, any_failure: bool) -> dict[str, CaseState]:
        states = dict.fromkeys((test.id for test in self.tests), CaseState.ABSENT)
        then = self._as_they_were(rev)
        if not then:
            return states
        if self._company == "none":
            seen = run_only(self._lab, self._probe, rev, list(then.values()), self.limit)
        else:
            files: Selection = [*dict.fromkeys(test.file or test for test in then.values())]
            together = self._lab.run(self._probe, rev, files if self._company == "file" else (), limit=self.limit)
            seen = {test.id: together for test in then.values()}
        self.latest = list(seen.values())
        for name, test in then.items():
            says_nothing = not any_failure and seen[test.id].is_another_breakage(test)
            states[name] = CaseState.UNUSABLE if says_nothing else seen[test.id].state_in_the_past(test, self.errors)
            if states[name] in (CaseState.FAILED, CaseState.OTHER_ERRORS) and self._lab.lacks(rev):
                states[name] = CaseState.UNUSABLE
        return states

    def _as_they_were(self, rev: str) -> dict[str, Case]:
        """Each test under the name that its file had then. One whose file came later is left out."""
        repo = self._lab.repo
        came_later = {one.path: one.old_path for one in repo.changes(rev, self._head) if one.status != "modified"}
        then = {}
        for test in self.tests:
            if not test.file or test.file not in came_later:
                then[test.id] = test
            elif old := came_later[test.file]:
                then[test.id] = _moved(test, test.file, old)
            elif test.file.endswith(_NAMED_BY_PACKAGE) and repo.lookup(f"{rev}:{posixpath.dirname(test.file)}"):
                then[test.id] = replace(test, file=None)
        return then


def _moved(test: Case, new: str, old: str) -> Case:
    def renamed(text: str) -> str:
        if text.startswith(new):
            return old + text.removeprefix(new)
        # A module's dotted name starts somewhere along its path.
        before, after = (posixpath.splitext(path)[0].split("/") for path in (old, new))
        starts = (start for start in range(len(after)) if f"{text}.".startswith(".".join(after[start:]) + "."))
        start = next(starts, None)
        return text if start is None else ".".join(before[start:]) + text.removeprefix(".".join(after[start:]))

    return replace(test, id=renamed(test.id), classname=renamed(test.classname), file=old)
