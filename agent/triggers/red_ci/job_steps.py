"""The steps of a failed job that the sandbox can run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from agent.ci.workflow.expressions import Partial
from agent.ci.workflow.job_legs import JobLeg
from agent.ci.workflow.naming import LocatedJob
from agent.ci.workflow.read import Workflow
from agent.ci.workflow.resolve import ResolvedStep
from agent.ci.workflow.script import NotRunnable, as_check
from agent.domain.diagnosis import JobStep
from gates.commands.programs import Purpose
from gates.commands.wrappers import Read, purposes


def steps_that_run(workflow: Workflow, located: LocatedJob) -> list[ResolvedStep]:
    """List the steps that this leg runs while all goes well, and whose failure would fail it."""
    leg = JobLeg(workflow, located.job, located.leg, Partial(located.contexts.get("inputs", {})))
    return [
        step
        for written, step in zip(located.job.steps, located.steps, strict=True)
        if leg.open_terms(written) is not None
        if written.raw.get("continue-on-error") is not True or step.uses
    ]


def as_job_steps(steps: Sequence[ResolvedStep], read: Read) -> Iterator[JobStep]:
    """Turn steps into commands. What installs is the job's set-up, and what publishes must never run."""
    for step in steps:
        with suppress(NotRunnable):
            check = as_check(step)
            does = purposes(check.command, check.folder, read)
            judges = bool(does & {Purpose.TEST, Purpose.CHECK})
            sets_up = Purpose.INSTALL in purposes(step.run or "", step.folder, read)
            if Purpose.PUBLISH not in does and (judges or Purpose.BUILD in does or not sets_up):
                yield JobStep(name=step.name, check=check, judges=judges)
