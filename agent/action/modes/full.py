"""One job solves the task and publishes the result."""

from agent.action.job import Job
from agent.action.outputs import Ending
from agent.action.solving import publish_folder, solve_into_folder
from agent.publish.status import StatusComment


def run(job: Job) -> Ending:
    task = job.task()
    status = StatusComment(job.github, task, job.run)
    solve_into_folder(job, task, status)
    return publish_folder(job, status)
