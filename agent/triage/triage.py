"""From red tests or a red command to a verdict on each."""

from collections.abc import Sequence
from contextlib import suppress

from agent.ci.logs.compare import OutputText, main_error
from agent.domain.diagnosis import Failure, Kind
from agent.domain.proof import Check
from agent.errors import BadSettings
from agent.project.causes import StartCause, find_cause, start_failure_text
from agent.proof.names import without_parameters
from agent.testing.describe import group_by_cause
from agent.testing.report import Case
from agent.testing.suites import Suite, suites_for
from agent.triage.blame import explain_failing
from agent.triage.executor import OutOfTime, ProbeExecutor
from agent.triage.order import explain_passing
from agent.triage.probes import CheckProbe, ExitProbe, Probe, ProbeResult, SuiteProbe, evidence_in
from agent.triage.reproduce import HeadExperiments
from agent.triage.suspect import RUNS, FailureUnderTest

MOST_TESTS = 200
"""Of more failures than this, some of each cause are studied, and stand for the rest."""


class TestsDoNotStart(BadSettings):
    def __init__(self, seen: ProbeResult, cause: StartCause | None = None) -> None:
        super().__init__(start_failure_text(cause, " ".join(seen.report.problems), evidence_in(seen.completed)[-600:]))


class Triage:
    def __init__(self, lab: ProbeExecutor, base: str, head: str) -> None:
        self._lab = lab
        self._base = base
        self._head = head

    def of_report(self, suites: Sequence[Suite], cases: Sequence[Case]) -> list[Failure]:
        """A verdict on each failure among `cases`, which are in the order in which CI ran them."""
        suspects = [FailureUnderTest(case) for case in cases if case.broken]
        studied = _sample(suspects)
        presents = []
        with suppress(OutOfTime):
            for suite in suites:
                if unclaimed := [one for one in studied if one.test is None and _may_hold(suites, suite, one.reported)]:
                    presents.append(present := HeadExperiments(self._lab, SuiteProbe(suite), self._head))
                    present.reproduce(unclaimed)
            _explain_missing([one for one in studied if one.test is None], presents)
            for present in presents:
                self._study(present, cases)
        return _failures(suspects)

    def of_suite(self, suite: Suite, log: str | None = None) -> list[Failure]:
        """A verdict on each test that fails here, or on the suite's command if that fails with no test to show.

        With CI's `log`, a test that it does not show is left out, unless a commit broke it and the log shows another.
        """
        probe = SuiteProbe(suite)
        present = HeadExperiments(self._lab, probe, self._head)
        try:
            present.discover()
        except OutOfTime:
            return [_of_command(FailureUnderTest(Case(suite.command, suite.command)))]
        first, suspects = present.wholes[0], present.suspects
        if first.did_not_start or not (first.report.cases or first.completed.exit_code):
            raise _cannot_start(present, first)
        if not suspects and first.completed.exit_code:
            failure = self._of_exit_code(ExitProbe(probe), evidence_in(first.completed) if log is None else log, RUNS)
            if first.completed.timed_out and failure.kind is not Kind.REGRESSION:
                why = "The tests were cut off before any had failed. Raise `triage_minutes`."
                failure = failure.model_copy(update={"kind": Kind.UNDETERMINED, "why": why, "culprit": None})
            check = Check(command=suite.command, folder=suite.folder)
            return [failure.model_copy(update={"suite": suite.name, "check": check})]
        in_log = [suspect for suspect in suspects if not log or _is_shown(suspect.case, log)]
        for suspect in suspects:
            suspect.log = log
        present.suspects = _sample(suspects) if in_log else []
        with suppress(OutOfTime):
            self._study(present, ())
        if first.completed.timed_out:
            for suspect in suspects:
                if suspect.alone and not any(suspect.alone):
                    suspect.conclude(Kind.UNDETERMINED, "The time ran out during this test. Raise `triage_minutes`.")
        if suspects and not in_log:
            why = f"Other tests fail here than in CI, such as {suspects[0].case.id}."
            return [diagnose_from_message(Case("", suite.command, message=log or ""), Kind.NOT_REPRODUCED, why)]
        failures = zip(suspects, _failures(suspects), strict=True)
        return [failure for suspect, failure in failures if suspect in in_log or failure.kind is Kind.REGRESSION]

    def of_check(self, name: str, check: Check, log: str, *, runs: int = RUNS) -> Failure:
        return self._of_exit_code(CheckProbe(name, check), log, runs).model_copy(update={"check": check})

    def _of_exit_code(self, probe: Probe, log: str, runs: int) -> Failure:
        reported = Case(probe.name, probe.name, status="failed", message=log)
        suspect = FailureUnderTest(reported, selectable=False, is_command=True, log=log)
        present = HeadExperiments(self._lab, probe, self._head)
        with suppress(OutOfTime):
            present.reproduce([suspect])
            first = present.wholes[0]
            # CI may have failed for want of the very same thing.
            if first.did_not_start and not (main_error(log) and suspect.has_same_error):
                suspect.conclude_cannot_run(self._why_not_started(first))
            self._study(present, (), runs)
        return _of_command(suspect).model_copy(update={"rewrites": any(seen.rewrote for seen in present.wholes)})

    def _why_not_started(self, seen: ProbeResult) -> str:
        cause = find_cause(self._lab.workspace, self._head, seen.completed.output)
        last = seen.completed.output.strip().rpartition("\n")[2]
        return f"It does not start here. {cause.advice if cause else last[:200]}"

    def _study(self, present: HeadExperiments, reported_order: Sequence[Case], runs: int = RUNS) -> None:
        present.rule_out_surroundings()
        if present.open:
            self._lab.say(f"repeating {len(present.open)} of the failures of {present.probe.name}")
        present.isolate()
        present.repeat(present.open, runs)
        # Failures that a commit caused matter most, so they get the time first.
        explain_failing(present, self._base)
        explain_passing(present, reported_order)


def diagnose_from_message(case: Case, otherwise: Kind, why: str) -> Failure:
    """The verdict on what cannot be run."""
    suspect = FailureUnderTest(case)
    suspect.conclude(otherwise, why)
    if (outage := suspect.outage) and outage.certain:
        suspect.conclude_outage(outage)
    return suspect.failure()


def _is_shown(test: Case, log: str) -> bool:
    """Runners print a test's name in many ways, so its words or its error will do."""
    name, there = without_parameters(test.name), OutputText(log)
    error = main_error(test.message)
    return name in log or there.shows(name) or (len(error.split()) > 3 and there.shows(error))


def _sample(suspects: Sequence[FailureUnderTest]) -> list[FailureUnderTest]:
    rank = {case.id: place for group in _causes(suspects) for place, case in enumerate(group)}
    chosen = set(sorted(suspects, key=lambda suspect: rank[suspect.reported.id])[:MOST_TESTS])
    return [suspect for suspect in suspects if suspect in chosen]


def _failures(suspects: Sequence[FailureUnderTest]) -> list[Failure]:
    by_id = {suspect.reported.id: suspect for suspect in suspects}
    for first, *rest in _causes(suspects):
        verdict = by_id[first.id].verdict
        for suspect in (by_id[case.id] for case in rest):
            if verdict and suspect.verdict is None:
                suspect.verdict = verdict | {"why": f"It fails in the same way as {first.id}, which stands for it."}
    for suspect in suspects:
        if suspect.verdict is None and (outage := suspect.outage) and outage.certain:
            suspect.conclude_outage(outage)
    return [suspect.failure() for suspect in suspects]


def _causes(suspects: Sequence[FailureUnderTest]) -> list[list[Case]]:
    return group_by_cause(suspect.reported for suspect in suspects)


def _of_command(suspect: FailureUnderTest) -> Failure:
    return suspect.failure().model_copy(update={"id": ""})


def _may_hold(suites: Sequence[Suite], suite: Suite, case: Case) -> bool:
    """A report's paths may be relative to any suite's folder, so only a path inside one rules out the others."""
    placed = case.file and any(other.folder != "." and other.contains(case.file) for other in suites)
    return not (case.file and placed) or suite in suites_for(suites, [case.file])


def _explain_missing(suspects: Sequence[FailureUnderTest], presents: Sequence[HeadExperiments]) -> None:
    wholes = [present.wholes[-1] for present in presents if present.wholes]
    obstacles = [case.message for seen in wholes for case in seen.report.failures if case.failed_to_load]
    obstacles += [problem for seen in wholes for problem in seen.report.problems]
    why = f"It did not run here. {obstacles[0][:300]}" if obstacles else "No such test fails or runs here."
    for suspect in suspects:
        suspect.conclude_cannot_run(why)
    unexplained = any(suspect.outage is None for suspect in suspects)
    if unexplained and wholes and len(wholes) == len(presents) and not any(seen.report.cases for seen in wholes):
        raise _cannot_start(presents[0], wholes[0])


def _cannot_start(present: HeadExperiments, seen: ProbeResult) -> TestsDoNotStart:
    return TestsDoNotStart(seen, find_cause(present.lab.workspace, present.head, seen.completed.output))
