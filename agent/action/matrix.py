"""Three modes that spread one run over runners. Only the last writes to GitHub."""

import json
from dataclasses import replace

from agent.action.flow import (
    adopt,
    hand_over,
    publish_result,
    save_failure,
    solve_task,
    step_result,
)
from agent.action.job import ActionJob
from agent.action.runner import StepResult
from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput
from agent.pipeline.orchestrator import plan_only
from agent.pipeline.planner import stops_at
from agent.publish.decision import differences
from agent.publish.spending import within_daily_cap
from agent.publish.status import StatusComment
from agent.triggers.linked.gather import with_linked
from agent.wiring.matrix import gather, part_names, result_folders, start_part
from agent.wiring.solve import DEFAULT_OPTIONS, Options, solve


def plan_mode(job: ActionJob) -> StepResult:
    task = job.task()
    result = solve_task(job, task, None, Options(work=plan_only))
    parts = part_names(result, job.settings()) if _goes_on(task, result) else []
    step = hand_over(job, result)
    return replace(step, outputs=step.outputs.model_copy(update={"parts": json.dumps(parts)}))


def part_mode(job: ActionJob) -> StepResult:
    task = job.task()
    _require_plan_of(job, task)
    settings, options = start_part(job.folder, job.inputs.own.part, job.folder, _capped(job))
    return step_result(job, _resume(job, task, settings, options))


def combine_mode(job: ActionJob) -> StepResult:
    """Finish the run and publish it. Whatever became of the jobs before it, this one says so on the issue."""
    task = job.task()
    try:
        planned = _require_plan_of(job, task)
        if _goes_on(task, planned):
            parts = result_folders([job.folder.path / "parts"])
            result = _resume(job, task, gather(job.folder, parts, job.folder, _capped(job), job.repo), DEFAULT_OPTIONS)
        else:
            result = adopt(job, planned, task)
    except Exception as error:
        result = save_failure(job, task, job.runner.explain(error))
    return publish_result(job, result, StatusComment(job.github, task, job.run))


def _goes_on(task: Task, planned: Result) -> bool:
    return planned.outcome is Outcome.PLANNED and planned.plan is not None and not stops_at(task, planned.plan)


def _require_plan_of(job: ActionJob, task: Task) -> Result:
    if not job.folder.result_path.exists():
        raise BadInput("There is no plan: the `plan` job left none, or its artifact is not in `result_folder`.")
    planned = job.folder.load()
    if differences(planned.task, task, job.github.connection.redactor):
        raise BadInput("The plan in `result_folder` was made for another task or commit.")
    return planned


def _capped(job: ActionJob) -> Settings:
    return within_daily_cap(job.github, job.settings(), job.run.id)


def _resume(job: ActionJob, task: Task, settings: Settings, options: Options) -> Result:
    log, task = [job.runner.listen], with_linked(task, job.github, job.repo)
    return solve(task, settings, job.repo, job.folder, environ=job.environ, listeners=log, resume=True, options=options)
