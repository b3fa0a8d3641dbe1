"""A question to the people who asked for the run, and how the work survives until they answer."""

import base64
import zlib

from pydantic import Field

from agent.domain.result import Outcome
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import StopRun
from agent.safety.untrusted import as_data
from agent.tools.tool import Tool
from gates.git import GitFailed

# It travels in a comment's marker, beside the plan. This holds a patch of roughly 25 kB.
MAX_PACKED_CHARACTERS = 9_000
_MAX_PATCH_BYTES = 10_000_000


class Ask(Tool):
    """End the run with questions for the people who asked for it."""

    name = "ask"
    ends_work = True

    reason: str = Field(min_length=1)
    """Why the task cannot be planned as it stands."""
    questions: list[str] = Field(min_length=1, max_length=5)


class AskAndPause(Ask):
    """Pause with a question that only a maintainer can answer, such as which of two behaviours is wanted. It may take
    days. Your work is kept. Where one reading is plainly the sensible one, take it instead."""

    reason: str = Field(min_length=1)
    """What you found, and why it blocks you."""


def work_or_ask(run: TaskRun, agent: Agent) -> Tool:
    """Let the agent work. A question ends the run, unless the task has gained comments since it was asked."""
    while isinstance(call := agent.work(), Ask):
        replies = run.task.comments[agent.comments_seen :]
        if not replies:
            raise StopRun(Outcome.NEEDS_ANSWERS, call.reason, call.questions)
        agent.send_back("Your question has an answer.\n" + as_data("comments", briefing.describe_comments(replies)))
    return call


def keep_work(run: TaskRun, tree: str) -> None:
    """Put the work into the result, in a form that the run which an answer starts can take up."""
    patch = run.repo.patch(run.task.start, tree)
    packed = base64.b64encode(zlib.compress(patch, 9)).decode() if patch else ""
    if len(packed) > MAX_PACKED_CHARACTERS:
        packed = ""
        run.warn(
            "question", "The work so far is too large to keep in a comment. Only `darner resume` continues from it."
        )
    run.store.report(kept_work=packed)


def kept_tree(run: TaskRun) -> str | None:
    """Give the start with the work of the run that asked, if the task carries any and it still applies."""
    if not run.task.kept_work:
        return None
    try:
        patch = zlib.decompressobj().decompress(base64.b64decode(run.task.kept_work), _MAX_PATCH_BYTES)
        return run.repo.apply(run.task.start, patch)
    except (ValueError, zlib.error, GitFailed):
        run.warn("question", "The work from before the question no longer applies to the branch, and is done again.")
        return None
