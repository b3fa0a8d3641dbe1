"""Says whether the event asks for work, and at which commit, before a job spends minutes on installing dependencies."""

from agent.action.job import Job
from agent.action.outputs import Ending, Outputs
from agent.domain.result import Outcome


def run(job: Job) -> Ending:
    task = job.task()
    message = f"There is work to do on {task.key}, from the commit {task.start[:12]}."
    return Ending(Outputs(outcome=Outcome.RUNNING, ref=task.start), 0, message, "")
