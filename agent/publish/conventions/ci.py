"""Getting the repository's CI to run. GitHub holds the runs of a workflow's pull request for approval."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent.ci.workflow.read import read_workflow, workflow_paths
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.client import GitHub, dispatch_workflow
from agent.workspace.repository import Repository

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


@dataclass(frozen=True)
class CiStatus:
    started: Sequence[str] = ()
    # Those that a person has to approve.
    waiting: Sequence[str] = ()
    problem: str = ""


def start_ci(github: GitHub, repo: Repository, commit: str, branch: str, chosen: Sequence[str] | None) -> CiStatus:
    listing = repo.git("ls-tree", "--name-only", commit, _FOLDER).decode(errors="replace").splitlines()
    paths = workflow_paths(listing)
    workflows = [assess_workflow(path.removeprefix(_FOLDER), repo.read(commit, path) or b"") for path in paths]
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
    return CiStatus(started, [each.name for each in checks if each.name not in started], problem)


def assess_workflow(name: str, content: bytes) -> CiWorkflow:
    """Decide whether a workflow checks pull requests, and whether it may be started unasked."""
    try:
        workflow = read_workflow(content, name, needs_jobs=False)
    except BadInput:
        return CiWorkflow(name, checks_pull_requests=False, safe_to_start=False)
    events = workflow.events
    work = json.dumps({key: value for key, value in workflow.raw.items() if key != "on"}, default=str)
    by_hand = "workflow_dispatch" in events and not _needs_inputs(events["workflow_dispatch"])
    return CiWorkflow(name, "pull_request" in events, by_hand and not _MORE_THAN_TESTS.search(work))


def _needs_inputs(trigger: Any) -> bool:
    inputs = trigger.get("inputs") if isinstance(trigger, Mapping) else None
    described = inputs.values() if isinstance(inputs, Mapping) else ()
    return any(isinstance(each, Mapping) and each.get("required") and "default" not in each for each in described)
