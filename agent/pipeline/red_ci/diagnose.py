"""Triage of a red run: its reported tests, its test steps that left no report, and its other steps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial

from agent.ci.logs.compare import main_error, places_named
from agent.ci.logs.installs import says_lock_is_stale
from agent.domain.diagnosis import (
    Diagnosis,
    Failure,
    JobStep,
    Kind,
    OnBase,
    RedRun,
    RedStep,
    ReportedFailure,
    Reproduction,
)
from agent.domain.proof import Check
from agent.errors import BadSettings
from agent.install.environments import environments_of
from agent.pipeline.red_ci.fixers import fixers_for
from agent.pipeline.red_ci.suites import runs_tests, suite_of
from agent.pipeline.red_ci.versions import stale_lock
from agent.pipeline.run import TaskRun
from agent.project.trial import try_recipe
from agent.testing.report import Case
from agent.testing.suites import Suite
from agent.text import listed
from agent.triage.decision import Circumstances, weigh
from agent.triage.executor import OutOfTime, ProbeExecutor
from agent.triage.outage import find_outage
from agent.triage.packages import PackageSearch, clues_in, is_mentioned
from agent.triage.probes import CaseState, CheckProbe, Probe, SuiteProbe
from agent.triage.replay import after_steps, leg_differences, script_of, version_here, working_steps
from agent.triage.suspect import RUNS
from agent.triage.triage import TestsDoNotStart, Triage, diagnose_from_message
from gates.change import Change
from gates.commands.wrappers import expand
from gates.git import Git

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
    """Repeats each failed step as nearly as the sandbox can, and weighs what came of it."""

    def __init__(self, lab: ProbeExecutor, red: RedRun, trusted: str) -> None:
        repo, tree = lab.repo, red.tested
        self._lab = lab
        self._red = red
        self._trusted = trusted
        self._read = partial(repo.read, tree)
        self._version_here = cache(partial(version_here, lab, tree))
        self._triage = Triage(lab, red.base, tree)
        environments = environments_of(lab.workspace)
        self._packages = environments and PackageSearch(lab, environments, red.base, tree)
        complaining = (step for step in red.steps if says_lock_is_stale(step.log))
        locks = (stale_lock(environments, repo, red, step) for step in complaining) if environments else ()
        self._of_locks = {failure.step: failure for failure in locks if failure}
        self._test_steps = [
            step for step in red.steps if step.name not in self._of_locks and runs_tests(step, repo, tree)
        ]
        self._preparation = {step.name: working_steps(lab, tree, _preparing(step)) for step in red.steps if step.check}
        # CI's command may not start here, as tox does not with no network. Darner's own suites then take its place.
        self._steps = {suite: step for step in self._test_steps if (suite := self._suite_of(step))}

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
        return [self._on_the_branch(self._weighed(failure)) for failure in (*reported, *found)]

    def _suite_of(self, step: RedStep) -> Suite | None:
        suite = suite_of(step, self._lab.repo, self._red.tested, self._lab.settings)
        earlier = self._preparation.get(step.name)
        return replace(suite, build=script_of(earlier)) if suite and earlier else suite

    def _of_report(self) -> list[Failure]:
        cases = [_case(failure) for failure in self._red.failures]
        try:
            failures = self._triage.of_report([*self._steps, *self._own], cases)
        except TestsDoNotStart as error:
            failures = [diagnose_from_message(case, Kind.NOT_REPRODUCED, str(error)) for case in cases]
        return [self._placed(failure, next(iter(self._test_steps), None)) for failure in failures]

    def _of_tests(self, step: RedStep) -> list[Failure]:
        """With no report, the failures are those that show here and in the log."""
        outage = find_outage(step.log)
        found = [_by_log(step, Kind.NOT_REPRODUCED, step.obstacle or "Darner found no tests. Set `test_command`.")]
        if step.check is None and outage and outage.certain:
            return found
        cis = [suite for suite, one in self._steps.items() if one is step]
        for suites in filter(None, (cis, self._own)):
            try:
                here = [self._placed(one, step) for suite in suites for one in self._triage.of_suite(suite, step.log)]
            except TestsDoNotStart as error:
                found = [_by_log(step, Kind.NOT_REPRODUCED, str(error))]
                continue
            if not here:
                passed = _by_log(step, Kind.NOT_REPRODUCED, "Its tests pass here.", here=Reproduction.PASSED)
                return [passed.model_copy(update={"suite": suites[0].name})]
            found = here
            if any(failure.here is not Reproduction.CANNOT_RUN for failure in here):
                break
        return found

    def _of_check(self, step: RedStep) -> Failure:
        if step.name in self._of_locks:
            return self._of_locks[step.name]
        if step.check is None:
            return _by_log(step, Kind.NOT_REPRODUCED, step.obstacle)
        runs = _FORMATTER_RUNS if fixers_for(step.check, "", self._read) else RUNS
        failure = self._after(self._preparation[step.name], step, step.check, runs)
        # It may also read what the tests or another check left behind, as a floor on coverage does.
        if failure.kind is Kind.NOT_REPRODUCED and any(other.judges for other in step.before):
            every = working_steps(self._lab, self._red.tested, step.before)
            again = self._after(every, step, step.check, _FORMATTER_RUNS)
            failure = failure if again.kind is Kind.UNDETERMINED else again
        return failure.model_copy(update={"step": step.name})

    def _after(self, earlier: Sequence[JobStep], step: RedStep, check: Check, runs: int) -> Failure:
        whole = after_steps(earlier, check, expand(check.command, check.folder, self._read))
        return self._triage.of_check(step.name, whole, step.log, runs=runs)

    def _placed(self, failure: Failure, otherwise: RedStep | None) -> Failure:
        suite = next((suite for suite in self._steps if suite.name == failure.suite), None)
        if suite is None:
            return failure.model_copy(update={"step": otherwise.name if otherwise else ""})
        step = self._steps[suite]
        earlier = self._preparation[step.name]
        update: dict[str, object] = {"step": step.name, "check": step.check, "build": script_of(earlier)}
        if step.check and not failure.id:
            update |= {"name": step.name, "check": after_steps(earlier, step.check)}
        return failure.model_copy(update=update)

    def _weighed(self, failure: Failure) -> Failure:
        step = next((step for step in self._red.steps if step.name == failure.step), RedStep(name=""))
        if failure.stale_locks:
            return failure
        failure = weigh(failure, self._circumstances(failure, step))
        if self._packages and failure.on_base and not failure.packages and (probe := self._probe_for(failure)):
            return self._packages.explain(failure, probe, step.history.releases)
        return failure

    def _circumstances(self, failure: Failure, step: RedStep) -> Circumstances:
        red, is_unusable = self._red, failure.on_base is OnBase.UNUSABLE
        bumps = self._packages.bumps(red.base, red.tested) if self._packages and is_unusable else []
        return Circumstances(
            history=step.history,
            differences=self._differences(failure, step),
            bumps=sorted(bumps, key=lambda bump: not is_mentioned(bump, clues_in(failure))),
            base_lacks=self._lab.lacks(red.base) if is_unusable else (),
            hint=self._hint(failure.message if failure.id else step.log) if failure.kind is Kind.NOT_REPRODUCED else "",
        )

    def _differences(self, failure: Failure, step: RedStep) -> list[str]:
        if failure.here is Reproduction.CANNOT_RUN:
            return []
        differences = leg_differences(step.legs, self._version_here)
        differences += [why.rstrip(".") for why in self._lab.lacks(self._red.tested)[:1]]
        if step.missing_env:
            differences.append(f"only CI has the value of {listed(step.missing_env)}")
        if left_out := [one.name for one in _preparing(step) if one not in self._preparation.get(step.name, ())]:
            differences.append(f"of the job's earlier steps, {listed(left_out)} cannot run here")
        is_configured = self._lab.settings.test_command or self._lab.settings.suites
        if step.name and failure.suite and not is_configured and all(failure.suite != one.name for one in self._steps):
            differences.append("CI's own command does not run here, so the tests that Darner found took its place")
        return differences

    def _hint(self, log: str) -> str:
        """Say what the log's error is, and which of the new lines it points at."""
        if not (error := main_error(log)):
            return ""
        places = places_named(log, self._added_lines)
        return f'CI says "{error[:200]}"' + (f", which points at the new code in {listed(places)}." if places else ".")

    @cached_property
    def _added_lines(self) -> list[tuple[str, int, str]]:
        change = Change.between(Git(self._lab.repo.git), self._red.base, self._red.tested)
        return [(file.path, number, text) for file in change.files for number, text in file.added_lines]

    def _on_the_branch(self, failure: Failure) -> Failure:
        """A fix starts from the branch, where a failure of its merge with the base may not show."""
        red, repo = self._red, self._lab.repo
        if failure.kind is not Kind.REGRESSION or repo.tree_of(red.tested) == repo.tree_of(red.head):
            return failure
        test = Case(failure.id or failure.name, failure.name, failure.classname, file=failure.file)
        with suppress(OutOfTime):
            if probe := self._probe_for(failure):
                seen = self._lab.run(probe, red.head, [test])
                return failure.model_copy(
                    update={"only_merged": seen.state_of(test) in (CaseState.PASSED, CaseState.ABSENT)}
                )
        return failure

    def _probe_for(self, failure: Failure) -> Probe | None:
        if not failure.id:
            return CheckProbe(failure.name, failure.check) if failure.check else None
        is_cis = any(suite.name == failure.suite for suite in self._steps)
        suites = self._steps if is_cis else self._own
        return next((SuiteProbe(suite) for suite in suites if suite.name == failure.suite), None)


def _preparing(step: RedStep) -> list[JobStep]:
    return [other for other in step.before if not other.judges]


def _case(failure: ReportedFailure) -> Case:
    return Case(status="failed", **failure.model_dump())


def _by_log(step: RedStep, kind: Kind, why: str, here: Reproduction = Reproduction.CANNOT_RUN) -> Failure:
    if step.runner_lost:
        why = "The job failed with no failed step and no log, as one does that loses its runner."
    failure = diagnose_from_message(Case("", step.name, status="failed", message=step.log), kind, why)
    return failure.model_copy(update={"step": step.name, "here": here})
