"""Released functions that passed the result to each other through its folder."""

from collections.abc import Mapping
from contextlib import suppress

from agent.action import flow
from agent.action.job import ActionJob
from agent.action.runner import StepResult
from agent.config.settings import Settings
from agent.domain.result import Result
from agent.domain.task import Task
from agent.errors import BadInput, DarnerError
from agent.hosts.github.client import GitHub
from agent.journal.folder import ResultFolder
from agent.publish.decision import ask_github, decide, gather_facts, recheck_stored
from agent.publish.publisher import Publisher
from agent.publish.status import StatusComment
from agent.safety.redaction import Redactor
from agent.triggers.red_ci.tasks import task_on_base
from agent.wiring.solve import DEFAULT_OPTIONS, Options
from agent.workspace.repository import Repository


def recheck(
    claimed: Result, patch: bytes, task: Task, repo: Repository, settings: Settings, redactor: Redactor
) -> Result:
    result = recheck_stored(claimed, patch, task, repo, settings, redactor)
    return decide(result, gather_facts(result, patch, repo))


def settle_rollout(repo: Repository, folder: ResultFolder) -> Result:
    result = folder.load()
    folder.save(decide(result, gather_facts(result, folder.patch(), repo)))
    return folder.load()


def report(
    github: GitHub,
    folder: ResultFolder,
    status: StatusComment,
    error: DarnerError | None = None,
    *,
    environ: Mapping[str, str] = {},
) -> Result:
    return Publisher(github, folder, folder.load(), status, environ).report(error)


def solve_into_folder(
    job: ActionJob, task: Task, status: StatusComment | None, options: Options = DEFAULT_OPTIONS
) -> None:
    flow.hand_over(job, flow.solve_task(job, task, status, options))


def recheck_folder(job: ActionJob, task: Task, settings: Settings) -> None:
    redactor = job.github.connection.redactor
    job.folder.save(recheck(job.folder.load(), job.folder.patch(), task, job.repo, settings, redactor))


def publish_folder(job: ActionJob, status: StatusComment) -> StepResult:
    return flow.publish_result(job, job.folder.load(), status)


def ending_of_folder(job: ActionJob, error: DarnerError | None = None) -> StepResult:
    return flow.step_result(job, job.folder.load(), error)


def follow_up(job: ActionJob, task: Task) -> Task | None:
    found = job.folder.load().diagnosis
    if found and found.next_step == "fix_base":
        return task_on_base(task, found, job.github, job.repo, job.settings())
    return None


def as_solved(job: ActionJob, task: Task) -> Task:
    with suppress(BadInput):
        return flow.task_as_solved(job, task, job.folder.load().task)
    return task


def before_publishing(job: ActionJob) -> None:
    if (result := job.folder.load()).task.red_run:
        facts = ask_github(gather_facts(result, job.folder.patch(), job.repo), result, job.github, job.settings())
        job.folder.save(decide(result, facts))
        _publisher(job).rerun_ci(job.settings())


def after_publishing(job: ActionJob, ending: StepResult) -> StepResult:
    _publisher(job).comment_on_red_commit(ending.summary)
    return ending


def _publisher(job: ActionJob) -> Publisher:
    result = job.folder.load()
    return Publisher(job.github, job.folder, result, StatusComment(job.github, result.task, job.run), job.environ)
