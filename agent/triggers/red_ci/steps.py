"""The steps that failed, each with its command from the workflow file and the evidence from its log."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agent.ci.logs.digest import Digest, digest_log
from agent.ci.logs.installs import says_install_failed
from agent.ci.workflow.expressions import Partial
from agent.ci.workflow.job_legs import plainness
from agent.ci.workflow.matrix import legs
from agent.ci.workflow.naming import LocatedJob, locate_job
from agent.ci.workflow.read import Workflow, read_workflow
from agent.ci.workflow.resolve import ResolvedStep
from agent.ci.workflow.script import SANDBOX_CONTEXTS, NotRunnable, as_check
from agent.ci.workflow.versions import versions_of
from agent.domain.diagnosis import FailedLeg, RedStep, StepHistory
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions, JobRun
from agent.testing.runners.registry import recognise
from agent.triggers.red_ci.job_steps import as_job_steps, steps_that_run
from agent.triggers.red_ci.source import Source
from agent.workspace.repository import Repository
from gates.commands.programs import Purpose
from gates.commands.wrappers import Read, follow

MOST_STEPS = 8


@dataclass(frozen=True)
class _Failed:
    """One failed step of one job."""

    job: JobRun
    name: str
    step: ResolvedStep | None
    located: LocatedJob | None


class Steps:
    """Looks a run's failed steps up in its workflow. What could not be learned goes into `notes`."""

    def __init__(
        self, source: Source, repo: Repository, commit: str, notes: list[str], base: str | None = None
    ) -> None:
        self._notes = notes
        self._on_base = Steps(source, repo, base, []) if base else None
        self._read = partial(repo.read, commit)
        github = Partial(SANDBOX_CONTEXTS["github"], event_name=source.event, sha=commit)
        self._contexts = {**SANDBOX_CONTEXTS, "github": github}
        self._workflow: Workflow | None = None
        try:
            self._workflow = read_workflow(self._read(source.path) or b"", source.path or "The workflow's file")
        except BadInput as error:
            notes.append(f"{error} Commands were taken from the logs.")

    def causes_among(self, jobs: Sequence[JobRun], waiting: str | None) -> list[JobRun]:
        """List the failed jobs that the job `waiting` needs, without those that only pass on another's failure."""
        workflow = self._workflow
        tops = {job.id: found.top for job in jobs if job.failed and (found := self._locate(job))}
        needed = workflow.needed_by(waiting) if workflow and waiting else None

        def is_cause(top: str) -> bool:
            follows = workflow and workflow.needed_by(top) & set(tops.values())
            return not follows and (not needed or top in needed)

        return [job for job in jobs if job.failed and (job.id not in tops or is_cause(tops[job.id]))]

    def of_finished(self, jobs: Sequence[JobRun], actions: Actions, others: Sequence[JobRun] = ()) -> list[RedStep]:
        """List the failed steps of finished jobs: one for each command, however many legs of a matrix it failed in.

        `others` are the run's jobs that did not fail.
        """
        alike: dict[object, list[_Failed]] = {}
        for failed in (failed for job in jobs for failed in self._failed_in(job)):
            step = failed.step
            alike.setdefault((step.run or step.uses, step.folder) if step else failed.name, []).append(failed)
        if len(alike) > MOST_STEPS:
            self._notes.append(f"{len(alike)} different steps failed, and the first {MOST_STEPS} were studied.")
        steps = []
        for group in list(alike.values())[:MOST_STEPS]:
            group.sort(key=lambda one: not one.step or one.step.system not in (None, "Linux"))
            steps.append(self._red(group, self._log_of(group[0].job, actions), others))
        return steps

    def of_this_job(self, job_id: str, own: JobRun | None, log: Digest | None, log_file: str | None) -> list[RedStep]:
        """List the failed steps of the job that Darner runs in.

        Where GitHub does not say which step failed, it is the one that writes the log, or else runs the tests.
        """
        if own and own.failed_steps:
            return [self._red([one], log) for one in self._failed_in(own)]
        located = self._locate(own) if own else None
        if located is None and self._workflow and (job := self._workflow.jobs.get(job_id)):
            first, *others = legs(job)
            located = LocatedJob(job_id, job, Partial() if others else first, self._contexts)
        runs = [(step, step.run) for step in (located.steps if located else ()) if step.run]
        logging = [step for step, run in runs if log_file and log_file.rpartition("/")[2] in run]
        testing = [step for step, run in runs if recognise(run, step.folder, self._read)[1]]
        found = logging or testing[:1]
        job_run = own or JobRun(id=0, name=job_id, status="in_progress")
        failed = [_Failed(job_run, step.name, step, located) for step in found]
        return [self._red([one], log) for one in failed or [_Failed(job_run, "tests", None, None)]]

    def _locate(self, job: JobRun) -> LocatedJob | None:
        return locate_job(self._workflow, job.name, self._read, self._contexts) if self._workflow else None

    def _failed_in(self, job: JobRun) -> Iterator[_Failed]:
        located = self._locate(job)
        for step in job.failed_steps:
            yield _Failed(job, step.name, located.step(step.name, step.number) if located else None, located)
        if not job.failed_steps:
            yield _Failed(job, job.name, None, None)

    def _log_of(self, job: JobRun, actions: Actions) -> Digest | None:
        try:
            with actions.log(job.id) as stream:
                return digest_log(stream)
        except ServiceFailed as error:
            self._notes.append(str(error))
            return None

    def _red(self, group: Sequence[_Failed], log: Digest | None, others: Sequence[JobRun] = ()) -> RedStep:
        """Describe the step that failed in these jobs, as the first of them ran it."""
        first = group[0]
        before, after = self._around(first)
        red = RedStep(
            name=first.name,
            jobs=[one.job.name for one in group],
            log=log.text if log else "",
            legs=[self._leg(one) for one in group],
            missing_env=list(first.step.unresolved_env) if first.step else [],
            before=list(as_job_steps(before, self._read)),
            after=list(as_job_steps(after, self._read)),
            history=StepHistory(is_new=self._is_new(first), passed_in=self._passed_legs(first, others)),
            runner_lost=first.job.conclusion == "failure" and not (first.job.failed_steps or log),
        )
        return self._with_command(red, first.step, log)

    def _around(self, failed: _Failed) -> tuple[list[ResolvedStep], list[ResolvedStep]]:
        """Split the job's other steps into those before the failed one and those after it."""
        if not (self._workflow and failed.located and failed.step):
            return [], []
        every = failed.located.steps
        place = every.index(failed.step)
        running = steps_that_run(self._workflow, failed.located)
        # GitHub has decided the conditions of the earlier steps. It skips the later ones because of the failure.
        skipped = {step.name for step in failed.job.steps if step.conclusion == "skipped"}
        before = [step for step in every[:place] if step in running and step.name not in skipped]
        return before, [step for step in every[place + 1 :] if step in running]

    def _leg(self, failed: _Failed) -> FailedLeg:
        system = failed.step.system if failed.step else None
        return FailedLeg(job=failed.job.name, system=system, versions=versions_of(self._around(failed)[0]))

    def _is_new(self, failed: _Failed) -> bool:
        """Tell whether the base's workflow lacks the step, or differs in the steps that lead to it."""
        base, step = self._on_base, failed.step
        if not (base and step and failed.located):
            return False
        located = locate_job(base._workflow, failed.job.name, base._read, self._contexts) if base._workflow else None
        now = failed.located.steps[: failed.located.steps.index(step) + 1]
        then = located.steps[: len(now)] if located else []
        return list(map(_doing, now)) != list(map(_doing, then)) or then[-1].uses != step.uses

    def _passed_legs(self, failed: _Failed, others: Sequence[JobRun]) -> list[str]:
        found = ((job.name, self._locate(job)) for job in others if job.conclusion == "success")
        return [name for name, other in found if other and failed.located and other.job == failed.located.job]

    def _with_command(self, red: RedStep, step: ResolvedStep | None, log: Digest | None) -> RedStep:
        name = red.name
        if says_install_failed(red.log) and step and _installs(step, self._read):
            return red.model_copy(update={"obstacle": "It failed as it installed, and the sandbox has no network."})
        try:
            return red.model_copy(update={"check": as_check(step or ResolvedStep(name))})
        except NotRunnable as reason:
            obstacle = str(reason) if step else "It is not a step of the workflow's file."
        # The runner echoes a script with its expressions filled in, also one inside a composite action.
        with suppress(NotRunnable):
            if log and (script := _echoed_script(log)) and not (step and "${{" in step.folder):
                check = as_check(replace(step or ResolvedStep(name), run=script, unresolved=()))
                self._notes.append(f"{name}: {obstacle} Its command was taken from the log.")
                return red.model_copy(update={"check": check})
        return red.model_copy(update={"obstacle": obstacle})


def _doing(step: ResolvedStep) -> object:
    """What a step does, whatever its name and its action's version."""
    return step.run, (step.uses or "").partition("@")[0], step.inputs, step.folder, step.env, step.system


def _installs(step: ResolvedStep, read: Read) -> bool:
    leaves = follow(step.run or "", step.folder, read)
    return any(leaf.purpose is Purpose.INSTALL or leaf.program.fetches for leaf in leaves)


def _echoed_script(log: Digest) -> str | None:
    """Return the failed step's script as the log echoes it.

    None for an action, for a script with a masked secret, and where the log marks no step as failed.
    """
    command = log.command or ""
    first_word = next(iter(command.split()), "@")
    is_action = "@" in first_word or "\nwith:" in command or first_word.startswith("./.github/")
    return None if is_action or "***" in command or "Failed step:" not in log.text else command


def versions_to_set_up(steps: Sequence[RedStep]) -> dict[str, str]:
    """Pick the versions of one failed Linux leg: of a step that passed in other legs if there is one, the plainest."""
    failed = [(step, leg) for step in steps for leg in step.legs if leg.versions and leg.system in (None, "Linux")]
    ranked = (((bool(step.history.passed_in), "(" in leg.job, plainness(leg.versions)), leg) for step, leg in failed)
    best = max(ranked, key=lambda pair: pair[0], default=None)
    return {tool.split()[-1]: version for tool, version in best[1].versions.items()} if best else {}
