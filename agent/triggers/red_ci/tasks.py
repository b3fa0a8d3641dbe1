"""A red run as a `Task`."""

import hashlib
import re

from agent.config.settings import Settings
from agent.domain.diagnosis import OF_THE_BASE, Diagnosis, RedRun, StepHistory
from agent.domain.task import Task
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.triggers.red_ci.guards import KEY_PREFIX, over_cap
from agent.triggers.red_ci.source import last_green
from agent.workspace.repository import Repository


def red_task(red: RedRun, *, start: str, target: str, number: int | None) -> Task:
    """Make the task of a red run. A fix answers for its own edits, so its proof compares with the red commit."""
    return Task(
        key=_key(red),
        origin="red_ci",
        title=f"{red.workflow} is red on {red.branch}",
        start=start,
        base=start,
        target=target,
        red_run=red,
        number=number,
        url=red.url,
    )


def task_on_base(
    task: Task, diagnosis: Diagnosis, github: GitHub, repo: Repository, settings: Settings, head: str | None = None
) -> Task | None:
    """Make the task of fixing the base branch, at `head` or as it is now. There is none if that branch is gone."""
    red = task.red_run
    if not (red and red.base_branch and (head := head or github.git.head(red.base_branch))):
        return None
    branch, head = red.base_branch, repo.resolve(head)
    base = last_green(Actions(github), repo, red.workflow_file, branch, head, [])
    capped = red.model_copy(update={"no_fix": over_cap(github, branch, settings)})
    return on_base(task, capped, diagnosis, branch=branch, head=head, base=base)


def on_base(task: Task, red: RedRun, diagnosis: Diagnosis, *, branch: str, head: str, base: str) -> Task:
    """Make the task of fixing what was already red on `branch`, at `head`. It reports where `task` does."""
    old = [failure for failure in diagnosis.failures if failure.kind in OF_THE_BASE]
    tests = {(failure.classname, failure.name) for failure in old}
    steps = [step for step in red.steps if any(failure.step == step.name for failure in old)]
    if base != red.base:  # What GitHub said was of the other base.
        steps = [step.model_copy(update={"history": StepHistory()}) for step in steps]
    there = red.model_copy(
        update={
            "branch": branch,
            "base_branch": None,
            "head": head,
            "tested": head,
            "base": base,
            "steps": steps,
            "failures": [failure for failure in red.failures if (failure.classname, failure.name) in tests],
            "notes": [],
            "led_by": diagnosis,
        }
    )
    moved = red_task(there, start=head, target=branch, number=task.number)
    return task.model_copy(update={name: getattr(moved, name) for name in _MOVED_FIELDS})


_MOVED_FIELDS = ("key", "title", "start", "base", "target", "red_run")


def _key(red: RedRun) -> str:
    """Name the failures on a branch, so that they get one pull request whichever commit or run shows them."""
    what = sorted(failure.id for failure in red.failures) or sorted(step.name for step in red.steps)
    digest = hashlib.sha256(repr((red.from_fork, red.branch, what)).encode()).hexdigest()[:8]
    return KEY_PREFIX + "-".join([*re.findall(r"[a-z0-9]{1,16}", red.branch.lower())[:4], digest])
