"""A workflow has ended on Darner's pull request, and its description is to say how CI stands. No model takes part."""

from collections.abc import Sequence
from dataclasses import replace

from agent.hosts.github.actions import Actions, JobRun, WorkflowRun
from agent.publish.ci_report import CiReport, RunSummary, is_partial, not_shown_to_pass, unpack_files, with_ci_report
from agent.publish.marker import read_marker
from agent.testing.report import Report
from agent.triggers.event import TriggerContext
from agent.triggers.red_ci.reports import from_artifacts
from agent.triggers.review.open_pull import OpenPull

CI_EVENTS = ("pull_request", "push", "workflow_dispatch")


def report_ci(context: TriggerContext) -> CiReport | None:
    """Write how CI stands into the description, if this event ends a run on the head of a pull request of Darner's.

    All runs of the commit are read anew, so it does not matter in which order their events come, or how often.
    """
    github, settings = context.github, context.settings
    if settings.rollout == "shadow":
        return None
    run = context.event.part("workflow_run", WorkflowRun)
    is_own = run.head_repository and run.head_repository.id == run.repository.id
    if not (is_own and run.head_branch and run.head_branch.startswith(settings.branch_prefix)):
        return None
    pull = github.pulls.open_from(run.head_branch)
    own = pull and pull.head.sha == run.head_sha and OpenPull(context, pull)
    if not (own and own.marker) or "shadow" in own.labelled_rollouts():
        return None
    report = _read_report(own, run)
    # Read again, since a person or a round may have written meanwhile.
    now = github.pulls.get(own.pull.number)
    if not report.runs or now.head.sha != run.head_sha or read_marker(now.body or "") != own.marker:
        return None
    if (body := with_ci_report(now.body or "", report)).split() != (now.body or "").split():
        github.pulls.set_body(now.number, body)
    return report


def _read_report(own: OpenPull, ended: WorkflowRun) -> CiReport:
    context, actions = own.context, Actions(own.context.github)
    runs = _latest(
        [ended, *actions.runs_of_commit(ended.head_sha)], ended, context.environ.get("GITHUB_WORKFLOW_REF", "")
    )
    jobs = {run.id: actions.jobs(run.id, run.run_attempt) if run.conclusion else [] for run in runs}
    tree = context.github.git.commit(ended.head_sha).tree
    report = CiReport(
        commit=ended.head_sha,
        runs=[_summary(run, jobs[run.id], context.github.url) for run in runs],
        is_proven_tree=bool(own.marker and own.marker.tree == tree),
        is_partial=is_partial(own.pull.body or ""),
    )
    if not (
        report.is_partial and report.is_proven_tree and report.state == "passed" and own.marker and own.marker.left_out
    ):
        return report
    files = sorted(context.repo.list_files(own.head))
    if (wanted := unpack_files(own.marker.left_out, files)) is None:
        return report
    found: list[Report] = []
    for run in runs:
        # A skipped job uploads nothing, and what an earlier attempt uploaded is older than the jobs that passed.
        starts = [job.started_at for job in jobs[run.id] if job.started_at and job.conclusion == "success"]
        pattern = context.settings.report_artifacts
        found += from_artifacts(actions, run.id, pattern, min(starts), [], keep_passed=True) if starts else []
    return replace(report, not_shown=not_shown_to_pass(wanted, files, found))


def _latest(runs: Sequence[WorkflowRun], ended: WorkflowRun, own_workflow: str) -> list[WorkflowRun]:
    """Pick the newest run of each workflow and event. One that waits for approval gives way to one that ran."""
    newest: dict[tuple[str, str], WorkflowRun] = {}
    for run in sorted(runs, key=lambda run: (run.id, run.run_attempt, run.conclusion is not None)):
        is_darners = f"/{run.path.partition('@')[0]}@" in own_workflow
        if run.event in CI_EVENTS and run.head_branch == ended.head_branch and not is_darners:
            newest[run.path, run.event] = run
    ran = {run.path for run in newest.values() if run.conclusion != "action_required"}
    return [run for run in newest.values() if run.conclusion != "action_required" or run.path not in ran]


def _summary(run: WorkflowRun, jobs: Sequence[JobRun], repository_url: str) -> RunSummary:
    passed = [job.name for job in jobs if job.conclusion == "success"]
    skipped = [job.name for job in jobs if job.conclusion in ("skipped", "neutral")]
    failed = [job.name for job in jobs if job.conclusion not in ("success", "skipped", "neutral")]
    url = f"{repository_url}/actions/runs/{run.id}"
    return RunSummary(run.name or run.path, url, run.conclusion, passed, failed, skipped)
