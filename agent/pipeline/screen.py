"""A cheap look at an issue of only a few words, before the planner is paid to explore."""

from agent.domain.result import Outcome
from agent.pipeline.agent_loop.question import ask_helper
from agent.pipeline.briefing import describe_task, task_text
from agent.pipeline.ending import Ending
from agent.pipeline.run import Run
from agent.tools.tool import Tool

FEW_WORDS = 8


class Screen(Tool):
    """Say whether work on the issue can start."""

    name = "screen"

    questions: list[str]
    """Empty if it can."""


def screen(run: Run) -> None:
    task = run.task
    if task.origin not in ("issue", "jira") or task.comments or len(task_text(task).split()) >= FEW_WORDS:
        return
    verdict = ask_helper(run, "screen", "screen", describe_task(task), Screen)
    if verdict and verdict.questions:
        raise Ending(Outcome.NEEDS_ANSWERS, "The issue does not say enough to start from.", verdict.questions)
