"""In a review round the whole pull request is judged, but people's commits are theirs to answer for."""

from dataclasses import replace

from agent.domain.task import Task
from agent.workspace.repository import Repository
from gates.finding import Finding


def own_findings(findings: list[Finding], task: Task, repo: Repository, tree: str) -> list[Finding]:
    """A finding in a file that this round did not touch is shown, and does not block."""
    if task.round is None:
        return findings
    touched = {path for change in repo.changes(task.start, tree) for path in (change.path, change.old_path)}
    return [each if not each.path or each.path in touched else replace(each, blocking=False) for each in findings]
