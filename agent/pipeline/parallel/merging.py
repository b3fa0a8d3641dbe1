"""Joins the subtasks' changes. What conflicts or was not finished is left to the main coder."""

from collections.abc import Mapping

from agent.domain.plan import Plan
from agent.domain.result import Description
from agent.journal.events import Notice
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment
from agent.pipeline.parallel.roster import Part
from agent.pipeline.run import Run
from agent.pipeline.verdict import keep_attempt
from agent.safety.untrusted import as_data
from agent.tools.cutting import cut_middle
from agent.workspace.repository import Repository
from gates.git import GitFailed

CONFLICT_CHARACTERS = 6_000
TITLE_CHARACTERS = 120


def merge(run: Run, plan: Plan, reports: Mapping[Part, PartReport]) -> Assignment:
    start = run.task.start
    tree = run.repo.tree_of(start)
    left = []
    for part, report in reports.items():
        assert part.subtask
        heading = f"{part.name}, in {', '.join(part.subtask.paths)}: {part.subtask.goal}"
        patch = run.repo.patch(start, report.tree or start)
        if merged := _three_way(run.repo, tree, patch):
            tree = merged
            if not report.description:
                left.append(f"{heading}\nIt was not finished: {report.message}")
        else:
            run.journal.append(Notice(topic="conflict", text=f"{part.name} conflicts with an earlier subtask."))
            diff = cut_middle(patch.decode(errors="replace"), CONFLICT_CHARACTERS)
            left.append(f"{heading}\nIts change conflicts with another's, and is not applied:\n{diff}")
    with run.store.update() as checkpoint:
        keep_attempt(checkpoint, tree)
    note = "Other coders did the plan's subtasks, and their merged work is your change so far."
    if left:
        return Assignment(tree=tree, note=f"{note} These are left to you:\n" + as_data("subtasks", "\n\n".join(left)))
    return Assignment(tree=tree, note=note, description=_describe(run, plan))


def _three_way(repo: Repository, tree: str, patch: bytes) -> str | None:
    """None if there is a conflict."""
    if not patch:
        return tree
    with repo.index(tree) as index:
        try:
            index.git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            return index.write()
        except GitFailed:
            return None


def _describe(run: Run, plan: Plan) -> Description:
    """No worker saw the whole change, so the plan speaks for it."""
    return Description(title=run.task.title[:TITLE_CHARACTERS], cause=plan.understanding, change=plan.approach)
