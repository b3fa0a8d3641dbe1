"""Triage of a red run: its reported tests, its test steps that left no report, and its other steps."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

from agent.domain.diagnosis import Diagnosis, Failure, Kind, RedRun, RedStep, ReportedFailure
from agent.errors import BadSettings
from agent.pipeline.red_ci.fixers import fixers_for
from agent.pipeline.red_ci.suites import runs_tests, suite_of
from agent.pipeline.run import TaskRun
from agent.project.trial import try_recipe
from agent.proof.names import without_parameters
from agent.testing.report import Case
from agent.testing.suites import Suite
from agent.triage.executor import OutOfTime, ProbeExecutor
from agent.triage.outage import find_outage
from agent.triage.probes import CaseState, CheckProbe, Probe, SuiteProbe
from agent.triage.suspect import RUNS
from agent.triage.triage import TestsDoNotStart, Triage, diagnose_from_message

# The rest of the run's minutes are for the fix and its proof.
_TIME_SHARE = 0.5
# Of the time for triage, what may go into finding a command that runs the tests.
_TRIAL_SHARE = 0.25
# A formatter does not flake.
_FORMATTER_RUNS = 2


def diagnose(run: TaskRun, red: RedRun) -> Diagnosis:
    run.enter("triage")
    known = Diagnosis(base=red.base, head=red.head, failures=[], notes=red.notes)
    if red.from_fork:
        why = "It was not run."
        failures = [diagnose_from_message(_case(one), Kind.UNDETERMINED, why) for one in red.failures]
        failures = failures or [_by_log(step, Kind.UNDETERMINED, why) for step in red.steps]
        return known.model_copy(update={"failures": failures})
    seconds = min(run.settings.triage_minutes * 60, run.budget.seconds_left * _TIME_SHARE)
    with ProbeExecutor(run.services.workspace, run.settings, run.journal, seconds) as lab:
        failures = _Study(lab, red, run.task.trusted or red.base).failures()
    return known.model_copy(update={"failures": failures, "runs": lab.runs, "seconds": round(lab.elapsed, 1)})


class _Study:
    def __init__(self, lab: ProbeExecutor, red: RedRun, trusted: str) -> None:
        repo, tree = lab.repo, red.tested
        self._lab = lab
        self._red = red
        self._trusted = trusted
        self._triage = Triage(lab, red.base, tree)
        self._test_steps = [step for step in red.steps if runs_tests(step, repo, tree)]
        # CI's command may not start here, as tox does not with no network. Darner's own suites then stand in.
        self._steps = {suite: step for step in self._test_steps if (suite := suite_of(step, repo, tree, lab.settings))}

    @cached_property
    def _own(self) -> Sequence[Suite]:
        lab, tree = self._lab, self._red.tested
        with suppress(BadSettings):
            seconds = lab.seconds_left * _TRIAL_SHARE
            return try_recipe(lab.workspace, lab.settings, tree, trusted=self._trusted, seconds=seconds).suites
        return []

    def failures(self) -> list[Failure]:
        found = [self._of_check(step) for step in self._red.steps if step not in self._test_steps]
        reported = self._of_report() if self._red.failures else []
        explained = {failure.step for failure in reported}
        for step in self._test_steps:
            if step.name not in explained:
                seen = {failure.id for failure in (*reported, *found) if failure.id}
                found += [failure for failure in self._of_tests(step) if failure.id not in seen]
        return [self._on_the_branch(failure) for failure in (*reported, *found)]

    def _of_report(self) -> list[Failure]:
        cases = [_case(failure) for failure in self._red.failures]
        try:
            failures = self._triage.of_report([*self._steps, *self._own], cases)
        except TestsDoNotStart as error:
            failures = [diagnose_from_message(case, Kind.NOT_REPRODUCED, str(error)) for case in cases]
        return [self._placed(failure, next(iter(self._test_steps), None)) for failure in failures]

    def _of_tests(self, step: RedStep) -> list[Failure]:
        """With no report, the failures are those that show here. The log tells which of them were CI's."""
        why = step.obstacle or "Darner found no tests to run. Set `test_command`."
        outage = find_outage(step.log)
        if step.check is None and outage and outage.certain:
            return [_by_log(step, Kind.NOT_REPRODUCED, why)]
        for suites in filter(None, ([suite for suite, one in self._steps.items() if one is step], self._own)):
            try:
                here = [self._placed(failure, step) for suite in suites for failure in self._triage.of_suite(suite)]
            except TestsDoNotStart as error:
                why = str(error)
                continue
            in_log = [failure for failure in here if not failure.id or without_parameters(failure.name) in step.log]
            if in_log or (outage and outage.certain):
                here = [failure for failure in here if failure in in_log or failure.kind is Kind.REGRESSION]
            return here or [_by_log(step, Kind.NOT_REPRODUCED, "Its tests pass here.")]
        return [_by_log(step, Kind.NOT_REPRODUCED, why)]

    def _of_check(self, step: RedStep) -> Failure:
        if step.check is None:
            return _by_log(step, Kind.NOT_REPRODUCED, step.obstacle)
        is_formatter = fixers_for(step.check, "", partial(self._lab.repo.read, self._red.tested))
        failure = self._triage.of_check(step.name, step.check, step.log, runs=_FORMATTER_RUNS if is_formatter else RUNS)
        return failure.model_copy(update={"step": step.name})

    def _placed(self, failure: Failure, otherwise: RedStep | None) -> Failure:
        own = next((step for suite, step in self._steps.items() if suite.name == failure.suite), None)
        step = own or otherwise
        update = {"step": step.name if step else "", "check": own.check if own else failure.check}
        return failure.model_copy(update=update | ({"name": own.name} if own and not failure.id else {}))

    def _on_the_branch(self, failure: Failure) -> Failure:
        """A fix starts from the branch, where a failure of its merge with the base may not show."""
        red, repo = self._red, self._lab.repo
        if failure.kind is not Kind.REGRESSION or repo.tree_of(red.tested) == repo.tree_of(red.head):
            return failure
        test = Case(failure.id or failure.name, failure.name, failure.classname, file=failure.file)
        with suppress(OutOfTime):
            if probe := _probe_for(failure, [*self._steps, *self._own]):
                seen = self._lab.run(probe, red.head, [test])
                return failure.model_copy(
                    update={"only_merged": seen.state_of(test) in (CaseState.PASSED, CaseState.ABSENT)}
                )
        return failure


def _probe_for(failure: Failure, suites: Sequence[Suite]) -> Probe | None:
    if not failure.id:
        return CheckProbe(failure.name, failure.check) if failure.check else None
    return next((SuiteProbe(suite) for suite in suites if suite.name == failure.suite), None)


def _case(failure: ReportedFailure) -> Case:
    return Case(status="failed", **failure.model_dump())


def _by_log(step: RedStep, kind: Kind, why: str) -> Failure:
    failure = diagnose_from_message(Case("", step.name, status="failed", message=step.log), kind, why)
    return failure.model_copy(update={"step": step.name})
