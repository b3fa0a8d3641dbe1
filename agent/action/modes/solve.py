"""The job that has the model's key. It writes the result folder, and nothing to GitHub."""

from agent.action.job import Job
from agent.action.outputs import Ending
from agent.action.solving import ending_of_folder, solve_into_folder


def run(job: Job) -> Ending:
    solve_into_folder(job, job.task(), status=None)
    return ending_of_folder(job)
