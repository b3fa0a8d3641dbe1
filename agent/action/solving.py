"""The two halves of a run, which one job does in turn or two jobs share."""

from agent.action import red_ci
from agent.action.job import Job
from agent.action.outputs import Ending, outcome_of
from agent.action.stopping import StopOrders
from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput, DarnerError
from agent.publish.branch import open_pull_request, require_start_on_target
from agent.publish.publisher import already_proposed, describe, publish, report
from agent.publish.recheck import differences, recheck
from agent.publish.rollout import settle_rollout
from agent.publish.status import StatusComment
from agent.triggers.past_fixes.search import with_past_fixes
from agent.wiring.solve import DEFAULT_OPTIONS, Options, solve

_UNFINISHED = {Outcome.RUNNING, Outcome.CANCELLED, Outcome.FAILED}


def solve_into_folder(job: Job, task: Task, status: StatusComment | None, options: Options = DEFAULT_OPTIONS) -> None:
    """However it ends, the folder says so. With no `status`, nothing is written to GitHub."""
    earlier = _earlier_run(job, task)
    try:
        settings = job.settings()
        proposes = task.round is None and task.rollout != "explain"
        if proposes and (pull := open_pull_request(job.github, task, settings)):
            job.folder.save(already_proposed(Result(task=task), pull), b"")
        elif earlier and earlier.outcome is Outcome.PROVEN:
            job.runner.log("The result folder holds a proven change for this task, so no model is needed.")
            recheck_folder(job, task, settings)
        else:
            _solve(
                job, task, settings, status, earlier if earlier and earlier.outcome in _UNFINISHED else None, options
            )
        settle_rollout(job.repo, job.folder)
    except Exception as error:
        save_failure(job, task, job.runner.explain(error))
    if on_base := red_ci.follow_up(job, task):
        solve_into_folder(job, on_base, None, options)


def recheck_folder(job: Job, task: Task, settings: Settings) -> None:
    job.runner.group("check the result")
    redactor = job.github.connection.redactor
    job.folder.save(recheck(job.folder.load(), job.folder.patch(), task, job.repo, settings, redactor))


def save_failure(job: Job, task: Task, error: DarnerError) -> None:
    """Keeps the patch and the cost of a run of this task, but none of its claims, and nothing of another task's."""
    earlier = _earlier_run(job, task)
    ended = {"task": task, "outcome": outcome_of(error), "message": str(error), "error_code": error.exit_code}
    unchecked = dict.fromkeys(["proof", "review", "branch", "pull_request"])
    result = (earlier or Result(task=task)).model_copy(update=ended | unchecked)
    job.folder.save(result, None if earlier else b"")


def publish_folder(job: Job, status: StatusComment) -> Ending:
    job.runner.group("publish")
    try:
        red_ci.before_publishing(job)
        # Only a proven change needs the settings, and a mistake in them may be the very thing to report.
        if job.folder.load().outcome is Outcome.PROVEN:
            publish(job.github, job.repo, job.folder, job.settings(), status=status, environ=job.environ)
        else:
            settle_rollout(job.repo, job.folder)
            report(job.github, job.folder, status, environ=job.environ)
    except DarnerError as error:
        return red_ci.after_publishing(job, ending_of_folder(job, error))
    return red_ci.after_publishing(job, ending_of_folder(job))


def ending_of_folder(job: Job, error: DarnerError | None = None) -> Ending:
    result = job.folder.load()
    for warning in result.warnings:
        job.runner.announce("warning", warning)
    return Ending.of_result(result, describe(job.github, result, job.folder.patch(), job.run, error), error)


def _solve(
    job: Job, task: Task, settings: Settings, status: StatusComment | None, resumed: Result | None, options: Options
) -> None:
    if task.round is None:
        require_start_on_target(job.github, task)
    stops = StopOrders(job.github, task, settings, is_rerun=job.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1")
    listeners = [job.runner.listen]
    with stops.obeyed():
        if status:
            status.start(settings.max_cost_usd, resumed=resumed)
            listeners.append(status.listen)
        task, settings = red_ci.within_the_day(job, task, settings)
        result = solve(
            with_past_fixes(task, job.github, job.repo, settings),
            settings,
            job.repo,
            job.folder,
            environ=job.environ,
            listeners=listeners,
            resume=resumed is not None,
            options=options,
        )
    if result.outcome is Outcome.PROVEN:
        stops.check()


def _earlier_run(job: Job, task: Task) -> Result | None:
    try:
        stored = job.folder.load()
    except BadInput:
        return None
    return None if differences(stored.task, task, job.github.connection.redactor) else stored
