"""What a red run needs of the Action beyond what any task does. Other tasks pass through these unchanged."""

from contextlib import suppress

from agent.action.job import Job
from agent.action.outputs import Ending
from agent.config.settings import Settings
from agent.domain.diagnosis import Diagnosis, RedRun
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput, DarnerError, LimitReached
from agent.hosts.github.actions import Actions
from agent.publish.marker import Marker, own_comments
from agent.publish.spending import within_daily_cap
from agent.triggers.red_ci.commits import last_green
from agent.triggers.red_ci.guards import moved_on, over_cap
from agent.triggers.red_ci.tasks import on_base

_ADVICE = "Re-run the failed jobs."


def within_the_day(job: Job, task: Task, settings: Settings) -> tuple[Task, Settings]:
    """Applies the daily cap. Where that ends any other task, a red run still gets its diagnosis, which is free."""
    try:
        return task, within_daily_cap(job.github, settings, job.run.id)
    except LimitReached as reason:
        if task.red_run is None:
            raise
        return task.model_copy(update={"red_run": task.red_run.model_copy(update={"no_fix": str(reason)})}), settings


def follow_up(job: Job, task: Task) -> Task | None:
    """The task of fixing on the base branch what the folder's diagnosis found red there already."""
    diagnosis = job.folder.load().diagnosis if task.red_run else None
    if not (task.red_run and diagnosis and diagnosis.next_step == "fix_base"):
        return None
    try:
        return _on_base(job, task, task.red_run, diagnosis, None)
    except DarnerError as error:
        _warn(job, str(error))
        return None


def as_solved(job: Job, task: Task) -> Task:
    """The event's own task, or its follow-up if that is what the other job left in the folder."""
    if task.red_run is None:
        return task
    with suppress(BadInput):
        solved = job.folder.load().task
        if solved.red_run and solved.red_run.led_by and not task.red_run.no_fix:
            task = _on_base(job, task, task.red_run, solved.red_run.led_by, solved.start) or task
        # A later round on the pull request has to prove the same thing.
        return task.model_copy(update={"red_tests": solved.red_tests, "check": solved.check})
    return task


def before_publishing(job: Job) -> None:
    result = job.folder.load()
    task, red, diagnosis = result.task, result.task.red_run, result.diagnosis
    if red is None:
        return
    if result.outcome is Outcome.PROVEN:
        # A fix for the base is still wanted when the base has moved, which a busy one always has.
        if reason := red.no_fix or (None if red.led_by else moved_on(job.github, task.target, task.start)):
            job.folder.save(result.model_copy(update={"outcome": Outcome.SKIPPED, "message": reason}))
    elif result.outcome is Outcome.DIAGNOSED and diagnosis and diagnosis.next_step == "rerun":
        answered = diagnosis.model_copy(update={"next_step": None, "rerun": _rerun(job, task, red)})
        job.folder.save(result.model_copy(update={"diagnosis": answered}))


def after_publishing(job: Job, ending: Ending) -> Ending:
    """With no pull request to report on, the comment goes on the red commit."""
    result = job.folder.load()
    task, red = result.task, result.task.red_run
    if red and task.number is None and task.rollout != "shadow" and not red.from_fork:
        try:
            _comment(job, result, (red.led_by or red).head, ending.summary)
        except DarnerError as error:
            job.runner.announce("warning", str(error))
    return ending


def _on_base(job: Job, task: Task, red: RedRun, diagnosis: Diagnosis, head: str | None) -> Task | None:
    branch = red.base_branch
    head = branch and (head or job.github.git.head(branch))
    if not (branch and head):
        return None
    head = job.repo.resolve(head)
    base = last_green(Actions(job.github), job.repo, red.workflow_file, branch, head, [])
    capped = red.model_copy(update={"no_fix": over_cap(job.github, branch, job.settings())})
    return on_base(task, capped, diagnosis, branch=branch, head=head, base=base)


def _rerun(job: Job, task: Task, red: RedRun) -> str:
    if red.attempt > 1:
        return f"This was attempt {red.attempt} already, so Darner asks for no other."
    if not red.finished or red.from_fork or task.rollout != "pr" or not job.settings().rerun:
        return _ADVICE
    try:
        Actions(job.github).rerun_failed_jobs(red.id)
    except DarnerError as error:
        return f"{_ADVICE} {error}"
    return "Darner has started the failed jobs again, which it does once."


def _comment(job: Job, result: Result, commit: str, text: str) -> None:
    actions = Actions(job.github)
    earlier = own_comments(job.github, actions.commit_comments(commit))
    own = next((one.comment.id for one in earlier if one.marker.run == job.run.id), None)
    marker = Marker(run=job.run.id, outcome=result.outcome, cost_usd=result.cost_usd)
    actions.comment_on_commit(commit, marker.heading(text), replacing=own)


def _warn(job: Job, text: str) -> None:
    result = job.folder.load()
    job.folder.save(result.model_copy(update={"warnings": [*result.warnings, text]}))
