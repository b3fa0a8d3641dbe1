"""Getting the repository's CI to run. GitHub holds the runs of a workflow's pull request for approval."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agent.config.yamlfile import plain, read_yaml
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
class Workflow:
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
    paths = [path for path in listing if path.endswith((".yml", ".yaml"))]
    workflows = [read_workflow(path.removeprefix(_FOLDER), repo.read(commit, path) or b"") for path in paths]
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


def read_workflow(name: str, content: bytes) -> Workflow:
    try:
        document = plain(read_yaml(content, name))
    except BadInput:
        document = None
    if not isinstance(document, Mapping):
        return Workflow(name, checks_pull_requests=False, safe_to_start=False)
    on = document.get("on")
    events = on if isinstance(on, Mapping) else dict.fromkeys(map(str, on if isinstance(on, list) else [on]))
    work = json.dumps({key: value for key, value in document.items() if key != "on"}, default=str, skipkeys=True)
    by_hand = "workflow_dispatch" in events and not _needs_inputs(events["workflow_dispatch"])
    return Workflow(name, "pull_request" in events, by_hand and not _MORE_THAN_TESTS.search(work))


def _needs_inputs(trigger: Any) -> bool:
    inputs = trigger.get("inputs") if isinstance(trigger, Mapping) else None
    described = inputs.values() if isinstance(inputs, Mapping) else ()
    return any(isinstance(each, Mapping) and each.get("required") and "default" not in each for each in described)
