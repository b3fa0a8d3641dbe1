"""Getting the repository's CI to run. GitHub holds the runs of a workflow's pull request for approval."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent.ci.workflow.read import read_workflow, workflow_paths
from agent.domain.diagnosis import RedRun
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub, dispatch_workflow
from agent.workspace.repository import Repository

# The input of Darner's own workflow that has it wait for CI on a commit. `COMMIT:RUN` passes over earlier red runs.
WAIT_INPUT = "ci_commit"

_FOLDER = ".github/workflows/"
_WORKFLOW_TOKEN = "github-actions[bot]"
# Starting a workflow runs the change before a person has seen it. These are signs that it could do more than test:
# secrets, an environment, a token that writes, or steps that depend on the event, as a release's do.
_MORE_THAN_TESTS = re.compile(
    r'\bsecrets\b(?!\.GITHUB_TOKEN)|"environment":|"write(-all)?"|workflow_dispatch|event_name\s*!=|self-hosted'
)


@dataclass(frozen=True)
class CiWorkflow:
    """What starting CI needs to know of a workflow."""

    name: str
    checks_pull_requests: bool
    safe_to_start: bool
    waits_for_ci: bool = False


@dataclass(frozen=True)
class CiStatus:
    started: Sequence[str] = ()
    # Those that a person has to approve.
    waiting: Sequence[str] = ()
    problem: str = ""


def start_ci(github: GitHub, repo: Repository, commit: str, branch: str, chosen: Sequence[str] | None) -> CiStatus:
    workflows = _workflows(repo, commit)
    checks = [each for each in workflows if each.checks_pull_requests]
    if not (checks or chosen):
        return CiStatus()
    wanted = [each.name for each in checks if each.safe_to_start] if chosen is None else chosen
    if github.accounts.own_login != _WORKFLOW_TOKEN:
        # The pull request starts its own checks.
        wanted, checks = [name for name in wanted if name not in {each.name for each in checks}], []
    started, problem = [], ""
    for name in wanted:
        try:
            dispatch_workflow(github, name, branch)
            started.append(name)
        except ServiceFailed as error:
            problem = problem or str(error)
    not_followed = follow_ci(github, repo, commit, branch) if started else ""
    problem = problem or not_followed
    return CiStatus(started, [each.name for each in checks if each.name not in started], problem)


def follow_ci(github: GitHub, repo: Repository, commit: str, branch: str, first_run: int | None = None) -> str:
    """Have Darner's workflow wait for the runs that the job's token has started. Returns what went wrong, if any.

    It answers the oldest red one, but none that is older than `first_run`.
    """
    own = next((each.name for each in _workflows(repo, commit) if each.waits_for_ci), None)
    try:
        if own and github.accounts.own_login == _WORKFLOW_TOKEN and (head := github.git.head(branch)):
            awaited = f"{head}:{first_run}" if first_run else head
            dispatch_workflow(github, own, github.git.default_branch(), **{WAIT_INPUT: awaited})
    except ServiceFailed as error:
        return f"Darner may not learn how CI ends. {error}"
    return ""


def next_red_run(github: GitHub, red: RedRun) -> int | None:
    """Find the next red run of the same commit, of those that the job's token started and that send no event."""
    if github.accounts.own_login != _WORKFLOW_TOKEN or github.git.head(red.branch) != red.head:
        return None
    later = (run for run in Actions(github).runs_of_commit(red.head) if run.id > red.id and run.failed)
    return min((run.id for run in later if run.actor and run.actor.login == _WORKFLOW_TOKEN), default=None)


def _workflows(repo: Repository, commit: str) -> list[CiWorkflow]:
    listing = repo.git("ls-tree", "--name-only", commit, _FOLDER).decode(errors="replace").splitlines()
    paths = workflow_paths(listing)
    return [assess_workflow(path.removeprefix(_FOLDER), repo.read(commit, path) or b"") for path in paths]


def assess_workflow(name: str, content: bytes) -> CiWorkflow:
    """Decide whether a workflow checks pull requests, and whether it may be started unasked."""
    try:
        workflow = read_workflow(content, name, needs_jobs=False)
    except BadInput:
        return CiWorkflow(name, checks_pull_requests=False, safe_to_start=False)
    events = workflow.events
    work = json.dumps({key: value for key, value in workflow.raw.items() if key != "on"}, default=str)
    inputs = _inputs(events.get("workflow_dispatch"))
    needs_inputs = any(
        isinstance(each, Mapping) and each.get("required") and "default" not in each for each in inputs.values()
    )
    is_safe = "workflow_dispatch" in events and not needs_inputs and not _MORE_THAN_TESTS.search(work)
    return CiWorkflow(name, "pull_request" in events, is_safe, waits_for_ci=WAIT_INPUT in inputs)


def _inputs(trigger: Any) -> Mapping[str, Any]:
    inputs = trigger.get("inputs") if isinstance(trigger, Mapping) else None
    return inputs if isinstance(inputs, Mapping) else {}
