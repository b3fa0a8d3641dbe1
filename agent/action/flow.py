"""Takes an event to its pull request: find the task, solve it, and publish the result.

One job does all three, or two jobs share them. A `Result` is handed on in memory. It is read from the result folder
only where another job or an earlier attempt left it, and is then checked again.
"""

import json
import re

from agent.action.job import ActionJob
from agent.action.runner import Outputs, StepResult, outcome_of
from agent.action.stopping import StopWatcher
from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput, BadSettings, DarnerError, LimitReached, ServiceFailed
from agent.publish.branch import find_open_pull_request, require_start_on_target
from agent.publish.decision import already_proposed, decide, differences, gather_facts, recheck_stored
from agent.publish.publisher import Publisher, describe
from agent.publish.spending import within_daily_cap, within_task_cap
from agent.publish.status import StatusComment
from agent.triggers.ci_ended import report_ci
from agent.triggers.linked.gather import with_linked
from agent.triggers.past_fixes.search import with_past_fixes
from agent.triggers.red_ci.steps import versions_to_set_up
from agent.triggers.red_ci.tasks import task_on_base
from agent.triggers.unasked import conflicting_pulls
from agent.wiring.solve import DEFAULT_OPTIONS, Options, solve

_UNFINISHED = {Outcome.RUNNING, Outcome.CANCELLED, Outcome.FAILED}


def full_mode(job: ActionJob) -> StepResult:
    record_ci(job)
    task = job.task()
    status = StatusComment(job.github, task, job.run)
    result = solve_task(job, task, status)
    return publish_result(job, result, status)


def solve_mode(job: ActionJob) -> StepResult:
    """Solve the task in the job that has the model's key. It writes nothing to GitHub."""
    return hand_over(job, solve_task(job, job.task(), status=None))


def publish_mode(job: ActionJob) -> StepResult:
    """Publish another job's result. This job has no model, and runs none of the repository's code."""
    record_ci(job)
    task = job.task()
    try:
        if not job.folder.result_path.exists():
            raise BadInput(
                "There is no result to publish: the `solve` job left none, or its artifact was not downloaded "
                "into `result_folder`."
            )
        stored = job.folder.load()
        task = task_as_solved(job, task, stored.task)
        result = adopt(job, stored, task)
    except Exception as error:
        result = save_failure(job, task, job.runner.explain(error))
    return publish_result(job, result, StatusComment(job.github, task, job.run))


def route_mode(job: ActionJob) -> StepResult:
    """Say whether the event asks for work, and at which commit, before a job spends minutes on installing."""
    record_ci(job)
    task = job.task()
    ref, numbers = task.start, [task.number or 0]
    red = task.red_run
    # The job installs from this commit, beside the secrets, and no person need have read Darner's own branch.
    if task.merges:
        ref = task.base
    elif red and red.branch.startswith(job.settings().branch_prefix):
        ref = (red.base_branch and job.github.git.head(red.base_branch)) or job.trusted
    if task.round and task.round.unasked == "conflict":
        numbers = [own.pull.number for own in conflicting_pulls(job.trigger_context(job.settings()))]
    message = f"There is work to do on {task.key}, from the commit {ref[:12]}."
    versions = json.dumps(versions_to_set_up(red.steps) if red else {})
    outputs = Outputs(outcome=Outcome.RUNNING, ref=ref, numbers=json.dumps(numbers), versions=versions)
    return StepResult(outputs, 0, message, "")


def record_ci(job: ActionJob) -> None:
    """If CI has ended on Darner's pull request, say so there. A red run may still get its fix if that fails."""
    try:
        if job.event.name == "workflow_run" and (report := report_ci(job.trigger_context(job.settings()))):
            job.runner.announce("notice", f"The description now says of CI on {report.commit[:12]}: {report.state}.")
    except (ServiceFailed, BadSettings) as error:
        job.runner.announce("warning", f"The description does not say how CI ended. {error}")


def solve_task(job: ActionJob, task: Task, status: StatusComment | None, options: Options = DEFAULT_OPTIONS) -> Result:
    """Solve the task. If triage finds that CI was red on the base branch already, a second run fixes it there."""
    if task.applies:
        return Result(task=task, outcome=Outcome.SKIPPED, message="There is nothing to solve: the fix is made already.")
    result = _solve_or_reuse(job, task, status, options)
    if not (result.outcome is Outcome.DIAGNOSED and result.diagnosis and result.diagnosis.next_step == "fix_base"):
        return result
    if task.round:
        # One of Darner's pull requests must never give rise to another.
        return result
    try:
        on_base = task_on_base(task, result.diagnosis, job.github, job.repo, job.settings())
    except DarnerError as error:
        return result.model_copy(update={"warnings": [*result.warnings, str(error)]})
    return _solve_or_reuse(job, on_base, None, options) if on_base else result


def publish_result(job: ActionJob, result: Result, status: StatusComment) -> StepResult:
    job.runner.group("publish")
    publisher = Publisher(job.github, job.folder, result, status, job.environ)
    # Other outcomes are only reported, and a mistake in the settings may be the very thing to report.
    needs_settings = result.outcome.is_accepted or result.outcome is Outcome.DIAGNOSED
    try:
        publisher.publish(job.repo, job.settings() if needs_settings else Settings())
    except DarnerError as error:
        return step_result(job, publisher.result, error)
    return step_result(job, publisher.result)


def hand_over(job: ActionJob, result: Result) -> StepResult:
    """Leave the result to a later job, as far as it can be decided without GitHub."""
    decided = decide(result, gather_facts(result, job.folder.patch(), job.repo))
    job.folder.save(decided)
    return step_result(job, job.folder.redacted(decided))


def step_result(job: ActionJob, result: Result, error: DarnerError | None = None) -> StepResult:
    for warning in result.warnings:
        job.runner.announce("warning", warning)
    return StepResult.of_result(result, describe(job.github, result, job.folder.patch(), job.run, error), error)


def adopt(job: ActionJob, stored: Result, task: Task) -> Result:
    """Take on a result that this process did not make."""
    job.runner.group("check the result")
    return recheck_stored(stored, job.folder.patch(), task, job.repo, job.settings(), job.github.connection.redactor)


def save_failure(job: ActionJob, task: Task, error: DarnerError) -> Result:
    """Record the error. The patch and the cost of a run of this task are kept, but none of its claims."""
    earlier = _stored_result(job, task)
    ended = {"task": task, "outcome": outcome_of(error), "message": str(error), "error_code": error.exit_code}
    unchecked = dict.fromkeys(["proof", "review", "branch", "pull_request", "offer"])
    result = (earlier or Result(task=task)).model_copy(update=ended | unchecked)
    job.folder.save(result, None if earlier else b"")
    return result


def task_as_solved(job: ActionJob, task: Task, solved: Task) -> Task:
    """Give the task what the other job found: the commit that it merged, the base branch, or what was red."""
    if task.merges and solved.merges and solved.base != task.base:
        # The target has moved on since. The merge is still good if it was with an earlier commit of that branch.
        is_earlier = re.fullmatch(r"[0-9a-f]{40,64}", solved.base) and job.github.git.contains(task.target, solved.base)
        return task.model_copy(update={"base": job.repo.resolve(solved.base)}) if is_earlier else task
    if task.red_run is None:
        return task
    if solved.red_run and solved.red_run.led_by and not (task.red_run.no_fix or task.round):
        task = task_on_base(task, solved.red_run.led_by, job.github, job.repo, job.settings(), solved.start) or task
    # A later round on the pull request has to prove the same thing.
    return task.model_copy(update={"red_tests": solved.red_tests, "check": solved.check})


def apply_daily_cap(job: ActionJob, task: Task, settings: Settings) -> tuple[Task, Settings]:
    """Lower the run's cap to what the day and the task have left. With nothing left, a red run is still diagnosed."""
    try:
        return task, within_daily_cap(job.github, within_task_cap(task, settings), job.run.id)
    except LimitReached as reason:
        if task.red_run is None:
            raise
        return task.model_copy(update={"red_run": task.red_run.model_copy(update={"no_fix": str(reason)})}), settings


def _solve_or_reuse(job: ActionJob, task: Task, status: StatusComment | None, options: Options) -> Result:
    """Pay for a run only if the task has neither an open pull request nor a proven change from an earlier attempt."""
    earlier = _stored_result(job, task)
    try:
        proposes = task.round is None and task.rollout != "explain"
        if proposes and (pull := find_open_pull_request(job.github, task, job.settings())):
            skipped = already_proposed(Result(task=task), pull)
            job.folder.save(skipped, b"")
            return skipped
        if earlier and earlier.outcome.is_accepted:
            job.runner.log("The result folder holds a proven change for this task, so no model is needed.")
            return adopt(job, earlier, task)
        return _solve(job, task, status, earlier if earlier and earlier.outcome in _UNFINISHED else None, options)
    except Exception as error:
        return save_failure(job, task, job.runner.explain(error))


def _solve(
    job: ActionJob, task: Task, status: StatusComment | None, resumed: Result | None, options: Options
) -> Result:
    settings = job.settings()
    if task.round is None:
        require_start_on_target(job.github, task)
    stops = StopWatcher(job.github, task, settings, is_rerun=job.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1")
    listeners = [job.runner.listen]
    with stops.obeyed():
        if status:
            status.start(settings.max_cost_usd, resumed=resumed)
            listeners.append(status.listen)
        task, settings = apply_daily_cap(job, task, settings)
        result = solve(
            with_past_fixes(with_linked(task, job.github, job.repo), job.github, job.repo, settings),
            settings,
            job.repo,
            job.folder,
            environ=job.environ,
            listeners=listeners,
            resume=resumed is not None,
            options=options,
        )
    if result.outcome.is_accepted:
        stops.check()
    return result


def _stored_result(job: ActionJob, task: Task) -> Result | None:
    try:
        stored = job.folder.load()
    except BadInput:
        return None
    return None if differences(stored.task, task, job.github.connection.redactor) else stored
