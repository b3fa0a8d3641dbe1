"""What GitHub knows of a failed step: from the base's own run, the other legs, and the previous attempt."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal

from agent.ci.logs.installs import installed_in, releases_between
from agent.ci.logs.lines import clean_lines
from agent.domain.diagnosis import PackageChange, RedStep
from agent.errors import ServiceFailed
from agent.hosts.github.actions import Actions, JobRun, WorkflowRun
from agent.triggers.red_ci.source import Source

_MOST_RUNS = 3


class RunHistory:
    """Asks GitHub once for each fact. A token that may not read runs simply learns nothing."""

    def __init__(self, actions: Actions, source: Source, base_branch: str, base: str) -> None:
        self._actions = actions
        self._source = source
        self._base_branch = base_branch
        self._base = base

    def added_to(self, step: RedStep) -> RedStep:
        on_base, job = self._on_base(step)
        failed = next((each for each in self._jobs if job and each.name == job.name), None)
        facts = {
            "on_base": on_base,
            "failed_before": any(_failed_in(step, each) for each in self._previous_jobs),
            "releases": self._releases(job, failed) if on_base == "green" and job and failed else [],
        }
        return step.model_copy(update={"history": step.history.model_copy(update=facts)})

    def _on_base(self, step: RedStep) -> tuple[Literal["green", "red"] | None, JobRun | None]:
        """Find how the step ended on the base, and in which job. One green run shows that the commit could pass."""
        for run, jobs in self._base_runs:
            own = [job for job in jobs if job.name in step.jobs]
            if green := next((job for job in own if _passed_in(step, job)), None):
                return "green", green
            if run.conclusion == "success" and not jobs:
                return "green", None
        is_red = any(_failed_in(step, job) for _, jobs in self._base_runs for job in jobs)
        return "red" if is_red else None, None

    @cached_property
    def _base_runs(self) -> list[tuple[WorkflowRun, Sequence[JobRun]]]:
        with suppress(ServiceFailed):
            if name := self._source.file_name:
                runs = self._actions.runs_on(name, self._base_branch, self._base)
                others = [run for run in runs if run.id != self._source.id]
                others.sort(key=lambda run: run.conclusion != "success")
                return [(run, self._actions.jobs(run.id, run.run_attempt)) for run in others[:_MOST_RUNS]]
        return []

    @cached_property
    def _jobs(self) -> Sequence[JobRun]:
        return self._jobs_of(self._source.attempt)

    @cached_property
    def _previous_jobs(self) -> Sequence[JobRun]:
        return self._jobs_of(self._source.attempt - 1) if self._source.attempt > 1 else []

    def _jobs_of(self, attempt: int) -> Sequence[JobRun]:
        with suppress(ServiceFailed):
            return self._actions.jobs(self._source.id, attempt)
        return []

    def _releases(self, green: JobRun, red: JobRun) -> list[PackageChange]:
        with suppress(ServiceFailed), self._actions.log(green.id) as before, self._actions.log(red.id) as after:
            return releases_between(installed_in(clean_lines(before)), installed_in(clean_lines(after)))
        return []


def _failed_in(step: RedStep, job: JobRun) -> bool:
    return job.name in step.jobs and any(each.name == step.name for each in job.failed_steps)


def _passed_in(step: RedStep, job: JobRun) -> bool:
    """A step may pass in a job that fails later, and be skipped in one that succeeds."""
    own = [each.conclusion for each in job.steps if each.name == step.name]
    return "success" in own if own else job.conclusion == "success"
