"""A cheap, read-only agent that answers one question, so that its reading does not fill the coder's conversation."""

import hashlib
from collections.abc import Sequence
from itertools import count

from pydantic import Field

from agent.pipeline.agent_loop.agent import Agent, AgentSpec, TurnFeedback
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import StopRun
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING
from agent.tools.cutting import cut_middle
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.toolbox import Answer
from agent.tools.working_copy import WorkingCopy

MAX_TURNS = 6


class Explore(Tool):
    """Have a read-only helper answer a question that would take you many reads, such as how two parts connect.
    It sees only the question, and its turns count against yours."""

    name = "explore"
    tier = "read"

    question: str = Field(min_length=1)

    def run(self, context: ToolContext) -> str:
        if context.explore is None:
            raise ToolError("not_configured", "There is no explorer here.")
        return context.explore(self.question)


class GiveAnswer(Tool):
    """Hand in your answer."""

    name = "answer"
    ends_work = True

    text: str = Field(min_length=1)


TOOLS: tuple[type[Tool], ...] = (*READING, GiveAnswer)


def ask_explorer(run: TaskRun, asker: str, working_copy: WorkingCopy, question: str) -> str:
    turns = count(1)

    def watch(answers: Sequence[Answer]) -> TurnFeedback:
        turn = next(turns)
        if turn >= MAX_TURNS and not any(isinstance(each.tool, GiveAnswer) for each in answers):
            raise ToolError("no_answer", f"The explorer found no answer in {MAX_TURNS} turns.")
        return TurnFeedback(["Answer now, with what you have."] if turn >= MAX_TURNS - 1 else [])

    spec = AgentSpec("helper", "explorer", TOOLS, lambda _: question, watch)
    name = f"{asker}/explorer-{hashlib.sha256(ascii((working_copy.tree, question)).encode()).hexdigest()[:8]}"
    try:
        answer = Agent(run, name, spec, working_copy).work()
    except StopRun as stop:
        raise ToolError("no_answer", stop.message) from stop
    assert isinstance(answer, GiveAnswer)
    return as_data("the explorer's answer", cut_middle(answer.text))
