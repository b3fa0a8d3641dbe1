"""Three modes that spread one run over runners. Only the last writes to GitHub."""

import json
from dataclasses import replace

from agent.action.job import Job
from agent.action.outputs import Ending
from agent.action.solving import ending_of_folder, publish_folder, recheck_folder, save_failure, solve_into_folder
from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput
from agent.pipeline.orchestrator import plan_only
from agent.pipeline.planner import stops_at
from agent.publish.recheck import differences
from agent.publish.spending import within_daily_cap
from agent.publish.status import StatusComment
from agent.wiring.matrix import gather, part_names, result_folders, start_part
from agent.wiring.solve import DEFAULT_OPTIONS, Options, solve


def plan(job: Job) -> Ending:
    task = job.task()
    solve_into_folder(job, task, None, Options(work=plan_only))
    result, ending = job.folder.load(), ending_of_folder(job)
    parts = part_names(result, job.settings()) if _goes_on(task, result) else []
    return replace(ending, outputs=ending.outputs.model_copy(update={"parts": json.dumps(parts)}))


def part(job: Job) -> Ending:
    task = job.task()
    _require_plan_of(job, task)
    settings, options = start_part(job.folder, job.inputs.own.part, job.folder, _capped(job))
    _resume(job, task, settings, options)
    return ending_of_folder(job)


def combine(job: Job) -> Ending:
    """Whatever became of the jobs before it, this one says so on the issue."""
    task = job.task()
    status = StatusComment(job.github, task, job.run)
    try:
        if _goes_on(task, _require_plan_of(job, task)):
            parts = result_folders([job.folder.path / "parts"])
            _resume(job, task, gather(job.folder, parts, job.folder, _capped(job), job.repo), DEFAULT_OPTIONS)
        else:
            recheck_folder(job, task, job.settings())
    except Exception as error:
        save_failure(job, task, job.runner.explain(error))
    return publish_folder(job, status)


def _goes_on(task: Task, planned: Result) -> bool:
    return planned.outcome is Outcome.PLANNED and planned.plan is not None and not stops_at(task, planned.plan)


def _require_plan_of(job: Job, task: Task) -> Result:
    if not job.folder.result_path.exists():
        raise BadInput("There is no plan: the `plan` job left none, or its artifact is not in `result_folder`.")
    planned = job.folder.load()
    if differences(planned.task, task, job.github.connection.redactor):
        raise BadInput("The plan in `result_folder` was made for another task or commit.")
    return planned


def _capped(job: Job) -> Settings:
    return within_daily_cap(job.github, job.settings(), job.run.id)


def _resume(job: Job, task: Task, settings: Settings, options: Options) -> None:
    listeners = [job.runner.listen]
    solve(task, settings, job.repo, job.folder, environ=job.environ, listeners=listeners, resume=True, options=options)
