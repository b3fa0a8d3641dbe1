"""Checks the set-up in the very job that will do the work."""

from agent.action.job import Job
from agent.action.outputs import Ending, Outputs
from agent.domain.result import Outcome
from agent.publish.render import render
from agent.setup.doctor import examine


def run(job: Job) -> Ending:
    checks = []
    for check in examine(job.repo, job.settings, lambda: job.github, job.environ, trusted=job.trusted):
        job.runner.log(f"{check.name}: {check.status}. {check.message}")
        checks.append(check)
    failed = [check for check in checks if check.status == "failed"]
    message = " ".join(check.message for check in failed) or "No check of the set-up failed."
    outputs = Outputs(outcome=Outcome.FAILED if failed else Outcome.DIAGNOSED)
    return Ending(outputs, 1 if failed else 0, message, render("doctor", checks=checks))
