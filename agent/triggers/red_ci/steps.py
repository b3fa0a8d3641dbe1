"""The steps that failed, each with its command from the workflow file and the evidence from its log."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agent.ci.logs.digest import Digest, digest_log
from agent.ci.workflow.expressions import Partial
from agent.ci.workflow.matrix import legs
from agent.ci.workflow.naming import Located, locate_job
from agent.ci.workflow.read import Workflow, read_workflow
from agent.ci.workflow.resolve import ResolvedStep
from agent.ci.workflow.script import SANDBOX_CONTEXTS, NotRunnable, as_check
from agent.domain.diagnosis import RedStep
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions, JobRun
from agent.testing.runners.registry import recognise
from agent.triggers.red_ci.source import Source
from agent.workspace.repository import Repository

MOST_STEPS = 8


@dataclass(frozen=True)
class _Failed:
    job: JobRun
    name: str
    step: ResolvedStep | None


class Steps:
    """What could not be learned goes into `notes`."""

    def __init__(self, source: Source, repo: Repository, commit: str, notes: list[str]) -> None:
        self._notes = notes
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

    def of_finished(self, jobs: Sequence[JobRun], actions: Actions) -> list[RedStep]:
        """List the failed steps of finished jobs: one for each command, however many legs of a matrix it failed in."""
        alike: dict[object, list[_Failed]] = {}
        for failed in (failed for job in jobs for failed in self._failed_in(job)):
            step = failed.step
            alike.setdefault((step.run or step.uses, step.folder) if step else failed.name, []).append(failed)
        if len(alike) > MOST_STEPS:
            self._notes.append(f"{len(alike)} different steps failed, and the first {MOST_STEPS} were studied.")
        steps = []
        for group in list(alike.values())[:MOST_STEPS]:
            first = min(group, key=lambda one: not one.step or one.step.system not in (None, "Linux"))
            names = [one.job.name for one in group]
            steps.append(self._red(first.name, names, first.step, self._log_of(first.job, actions)))
        return steps

    def of_this_job(self, job_id: str, own: JobRun | None, log: Digest | None, log_file: str | None) -> list[RedStep]:
        """List the failed steps of the job that Darner runs in.

        Where GitHub does not say which step failed, it is the one that writes the log, or else runs the tests.
        """
        if own and own.failed_steps:
            return [self._red(one.name, [own.name], one.step, log) for one in self._failed_in(own)]
        located = self._locate(own) if own else None
        if located is None and self._workflow and (job := self._workflow.jobs.get(job_id)):
            first, *others = legs(job)
            located = Located(job_id, job, Partial() if others else first, self._contexts)
        runs = [(step, step.run) for step in (located.steps if located else ()) if step.run]
        logging = [step for step, run in runs if log_file and log_file.rpartition("/")[2] in run]
        testing = [step for step, run in runs if recognise(run, step.folder, self._read)[1]]
        found = logging or testing[:1]
        return [self._red(step.name, [job_id], step, log) for step in found] or [
            self._red("tests", [job_id], None, log)
        ]

    def _locate(self, job: JobRun) -> Located | None:
        return locate_job(self._workflow, job.name, self._read, self._contexts) if self._workflow else None

    def _failed_in(self, job: JobRun) -> Iterator[_Failed]:
        located = self._locate(job)
        for step in job.failed_steps:
            yield _Failed(job, step.name, located.step(step.name, step.number) if located else None)
        if not job.failed_steps:
            yield _Failed(job, job.name, None)

    def _log_of(self, job: JobRun, actions: Actions) -> Digest | None:
        try:
            with actions.log(job.id) as stream:
                return digest_log(stream)
        except ServiceFailed as error:
            self._notes.append(str(error))
            return None

    def _red(self, name: str, jobs: list[str], step: ResolvedStep | None, log: Digest | None) -> RedStep:
        red = RedStep(name=name, jobs=jobs, log=log.text if log else "")
        if step and step.system not in (None, "Linux"):
            self._notes.append(f"{name} failed on {step.system}, and was repeated on Linux.")
        if step and step.unresolved_env:
            self._notes.append(f"{name} was repeated without {', '.join(step.unresolved_env)}: only CI has the value.")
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


def _echoed_script(log: Digest) -> str | None:
    """Return the failed step's script as the log echoes it.

    None for an action, for a script with a masked secret, and where the log marks no step as failed.
    """
    command = log.command or ""
    first_word = next(iter(command.split()), "@")
    is_action = "@" in first_word or "\nwith:" in command or first_word.startswith("./.github/")
    return None if is_action or "***" in command or "Failed step:" not in log.text else command
