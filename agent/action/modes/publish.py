"""The job that may write. It has no model, runs none of the repository's code, and checks the folder it is given."""

from agent.action import red_ci
from agent.action.job import Job
from agent.action.outputs import Ending
from agent.action.solving import publish_folder, recheck_folder, save_failure
from agent.errors import BadInput
from agent.publish.status import StatusComment


def run(job: Job) -> Ending:
    task = red_ci.as_solved(job, job.task())
    try:
        if not job.folder.result_path.exists():
            raise BadInput(
                "There is no result to publish: the `solve` job left none, or its artifact was not downloaded "
                "into `result_folder`."
            )
        recheck_folder(job, task, job.settings())
    except Exception as error:
        save_failure(job, task, job.runner.explain(error))
    return publish_folder(job, StatusComment(job.github, task, job.run))
