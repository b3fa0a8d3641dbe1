"""The last word on how far a task goes. A plan only says which files a change may touch; the change itself knows."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

from agent.domain.plan import Plan, PlannedFile
from agent.domain.result import Outcome, Result
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.text import listed
from agent.workspace.repository import Repository


def settle_rollout(repo: Repository, folder: ResultFolder) -> Result:
    """Records in the folder which rollout applies, and holds back a proven change that went beyond it."""
    result = folder.load()
    task, proven = result.task, result.outcome is Outcome.PROVEN
    paths = [file.path for file in result.plan.files] if result.plan and not proven else []
    if task.path_rules.paths:
        # An attempt counts too, since its patch would be shown. One that does not apply must still be reported.
        with nullcontext() if proven else suppress(BadInput):
            paths += changed_paths(repo, task.start, repo.apply(repo.tree_of(task.start), folder.patch()))
    if (settled := within_rollout(result, paths)) != result:
        folder.save(settled)
    return settled


def changed_paths(repo: Repository, old: str, new: str) -> list[str]:
    """A rename counts with both of its names."""
    return [path for change in repo.changes(old, new) for path in (change.old_path, change.path) if path]


def within_rollout(result: Result, paths: Sequence[str]) -> Result:
    task = result.task
    rollout = task.rollout_for(paths)
    result = result.model_copy(update={"task": task.model_copy(update={"rollout": rollout})})
    if result.outcome is not Outcome.PROVEN or rollout in ("pr", "shadow"):
        return result
    held = [path for path in paths if task.path_rules.for_paths([path]) == rollout]
    if rollout == "explain":
        message = f"The fix would change {_named(held)}, where Darner only explains."
        return result.model_copy(update={"outcome": Outcome.EXPLAINED, "message": message})
    if task.plan:
        approved = {file.path for file in task.plan.files}
        held = [path for path in held if path not in approved and task.path_rules.named_for(path)]
        if not held:
            return result
    message = f"The fix needs to change {_named(held)}, which takes an approved plan. Nothing was pushed."
    plan = result.plan and _with_files(result.plan, held)
    return result.model_copy(update={"outcome": Outcome.PLANNED, "message": message, "plan": plan})


def _with_files(plan: Plan, paths: Sequence[str]) -> Plan:
    named = {file.path for file in plan.files}
    added = [PlannedFile(path=path, why="The fix turned out to need it.") for path in paths if path not in named]
    return plan.model_copy(update={"files": [*added, *plan.files]})


def _named(paths: Sequence[str]) -> str:
    return listed([f"`{path}`" for path in paths]) or "files"
