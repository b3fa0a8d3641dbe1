"""Gathers all that a diagnosis needs from GitHub and the disk. Nothing of the repository's runs yet."""

from agent.domain.diagnosis import RedRun, RedStep
from agent.domain.task import Task
from agent.hosts.github.actions import Actions, JobRun
from agent.hosts.github.errors import NotFound, NotPermitted
from agent.publish.branch import moved_on
from agent.testing.report import Report
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.red_ci import reports
from agent.triggers.red_ci.guards import advice_on_secrets, over_cap, why_no_fix
from agent.triggers.red_ci.history import RunHistory
from agent.triggers.red_ci.source import EVENTS, Source, last_green, nothing_failed, source_of, tested_commit
from agent.triggers.red_ci.steps import Steps
from agent.triggers.red_ci.tasks import red_task


def applies(occasion: TriggerContext) -> bool:
    return occasion.event.name in ("workflow_run", *EVENTS)


def build(occasion: TriggerContext) -> Task:
    github, repo, source = occasion.github, occasion.repo, source_of(occasion)
    if not source.from_fork and (reason := moved_on(github, source.branch, source.head)):
        raise Ignored(reason)
    # A fork's commit is not even fetched.
    start = repo.resolve(github.git.head(occasion.default_branch) or "HEAD" if source.from_fork else source.head)
    tested = start if source.from_fork else tested_commit(source, repo)
    notes = advice_on_secrets(source, occasion.settings, occasion.environ)
    base_branch = source.pull.base.ref if source.pull else occasion.default_branch
    is_default = source.branch == occasion.default_branch and not source.from_fork
    if is_default:
        base = last_green(Actions(github), repo, source.file_name, source.branch, tested, notes)
    else:
        base = start if source.from_fork else repo.merge_base(github.git.head(base_branch) or tested, tested)
    steps, found = _evidence(occasion, source, Steps(source, repo, tested, notes, base), notes)
    history = RunHistory(Actions(github), source, base_branch, base)
    red = RedRun(
        id=source.id,
        attempt=source.attempt,
        workflow=source.name,
        workflow_file=source.file_name,
        url=f"{github.url}/actions/runs/{source.id}",
        finished=source.finished,
        branch=source.branch,
        head=source.head,
        tested=tested,
        base=base,
        base_branch=None if is_default else base_branch,
        from_fork=source.from_fork,
        steps=steps if source.from_fork else [history.added_to(step) for step in steps],
        failures=reports.failures_in(found, notes),
        notes=notes,
        no_fix=why_no_fix(source, github, occasion.settings) or over_cap(github, source.branch, occasion.settings),
    )
    target = occasion.default_branch if source.from_fork else source.branch
    return red_task(red, start=start, target=target, number=source.pull.number if source.pull else None)


def _evidence(
    occasion: TriggerContext, source: Source, steps: Steps, notes: list[str]
) -> tuple[list[RedStep], list[Report]]:
    actions, settings, environ = Actions(occasion.github), occasion.settings, occasion.environ
    try:
        jobs, refusal = actions.jobs(source.id, source.attempt), None
    except (NotFound, NotPermitted) as error:
        if source.finished:
            raise
        jobs, refusal = [], error
    own_id = None if source.finished else environ.get("GITHUB_JOB")
    own = next((job for job in jobs if _is_running_on(job, environ.get("RUNNER_NAME"))), None)
    failed = [] if own and own.failed_steps else steps.causes_among(jobs, own_id)
    if failed:
        since = min((job.started_at for job in failed if job.started_at), default=None)
        found = reports.from_artifacts(actions, source.id, settings.report_artifacts, since, notes)
        return steps.of_finished(failed, actions, [job for job in jobs if not job.failed]), found
    if source.finished:
        raise Ignored(f"No job of {source.name} failed: the run did not start. Look at its workflow file.")

    log = reports.log_on_disk(settings.log_file, occasion.repo.checkout, environ, notes) if settings.log_file else None
    own_steps = steps.of_this_job(own_id or "", own, log, settings.log_file)
    found = reports.from_disk(occasion.repo, own_steps, settings)
    if log or (own and own.failed_steps) or any(report.failures for report in found):
        return own_steps, found
    raise refusal if isinstance(refusal, NotPermitted) else nothing_failed(occasion)


def _is_running_on(job: JobRun, runner: str | None) -> bool:
    return job.status == "in_progress" and runner is not None and job.runner_name == runner
