"""The calls with which the coder speaks to its stage instead of the repository."""

from pydantic import Field

from agent.domain.task import Task
from agent.text import listed
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.workspace.merging import conflicting_lines


class UpdatePlan(Tool):
    """Tick off steps, or replace them if the code contradicts the plan. Send it along with other calls."""

    name = "update_plan"

    done: list[int] = []
    """The numbers of the steps that are done."""
    steps: list[str] | None = None
    """The whole new list, if it changes."""
    reason: str | None = None
    """What contradicted the plan."""


class Finish(Tool):
    """Hand in the change for proof, gates and review. The three texts open the pull request."""

    name = "finish"
    ends_work = True

    title: str = Field(min_length=1, max_length=120)
    """A commit subject, in the imperative."""
    cause: str = Field(min_length=1)
    """Why the code was wrong or what it lacked, in a sentence or two."""
    change: str = Field(min_length=1)
    """What you changed, in a sentence or two. Do not report on tests: the proof does."""
    answers: list[str] = []
    """Only if the task numbers reviewers' requests: your reply to each, in order."""
    keep: list[str] = []
    """New files that look like scratch files are left out of the change. Name any that belongs in it."""

    def run(self, context: ToolContext) -> str:
        if context.working_copy.has_stash:
            raise ToolError(
                "stashed", "What you stashed is not in the files. Run `git stash pop` or `git stash clear`."
            )
        if context.working_copy.untouched:
            raise ToolError(
                "no_change", "You have changed nothing. If nothing should change, call give_up and say why."
            )
        return "Handed in."


class FinishRound(Finish):
    """Hand in your work on the open pull request. Your texts replace its description, so they are about all of it."""

    title: str = Field(min_length=1, max_length=120)
    """Of the whole pull request as it now stands, in the imperative. Keep the present one if it is still true."""
    change: str = Field(min_length=1)
    """What the whole pull request now changes, in a sentence or two. Say nothing of its history or of tests."""
    risks: list[str] = []
    """All that still hold, the plan's included."""
    commit: str = Field(default="", max_length=120)
    """A commit subject for what you did just now."""


class FinishMerge(FinishRound):
    """Hand in the merge. Your texts replace the pull request's description, so they are about all of it."""

    def run(self, context: ToolContext) -> str:
        """Refuse while a conflict is marked. To change nothing is allowed: a deleted file's conflict has no marks."""
        copy = context.working_copy
        # A merge starts from a commit whose second parent is the target branch.
        paths = [change.path for change in copy.repo.changes(f"{copy.services.start}^2", copy.tree)]
        if marked := [path for path in paths if conflicting_lines(copy.repo.read(copy.tree, path) or b"")]:
            raise ToolError("conflict", f"Conflict markers are left in {listed(marked)}.")
        return "Handed in."


def finish_tool(task: Task) -> type[Finish]:
    return FinishMerge if task.merges else FinishRound if task.round else Finish


class GiveUp(Tool):
    """End the run without a pull request. Your best attempt is kept."""

    name = "give_up"
    ends_work = True

    reason: str = Field(min_length=1)
    """What you found, what you tried, and what a person would have to decide or provide."""
