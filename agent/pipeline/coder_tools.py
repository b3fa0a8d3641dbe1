"""The calls with which the coder speaks to its stage instead of the repository."""

from pydantic import Field

from agent.tools.tool import Tool, ToolContext, ToolError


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

    def run(self, context: ToolContext) -> str:
        if context.working_copy.untouched:
            raise ToolError(
                "no_change", "You have changed nothing. If nothing should change, call give_up and say why."
            )
        return "Handed in."


class GiveUp(Tool):
    """End the run without a pull request. Your best attempt is kept."""

    name = "give_up"
    ends_work = True

    reason: str = Field(min_length=1)
    """What you found, what you tried, and what a person would have to decide or provide."""
