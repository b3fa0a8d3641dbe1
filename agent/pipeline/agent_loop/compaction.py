"""What a new conversation is told of the one that it replaces.

The task, the plan, failed attempts and objections do not depend on this: every briefing has them in full.
"""

import json
import posixpath
from collections.abc import Iterable, Sequence

from agent.journal.events import Notice
from agent.llm.model import Block, Message
from agent.pipeline.agent_loop.question import ask_helper
from agent.pipeline.run import Run
from agent.safety.untrusted import as_data
from agent.tools.cutting import cut_middle
from agent.tools.tool import Tool

TRANSCRIPT_CHARACTERS = 200_000
BLOCK_CHARACTERS = 2_000
SUMMARY_CHARACTERS = 8_000
LATEST_MESSAGES = 6


class SubmitSummary(Tool):
    """Hand in the summary."""

    name = "submit_summary"

    goal: str
    done: list[str]
    """What was changed or found out. Name every file that was changed."""
    decisions: list[str]
    """Key decisions, each with its reason."""
    todo: list[str]
    dropped: list[str]
    """Details that are left out here, and where to find them again."""

    def render(self) -> str:
        parts = {"Done": self.done, "Key decisions": self.decisions, "To do": self.todo, "Dropped": self.dropped}
        lists = (f"{title}:\n" + "\n".join(f"- {item}" for item in items) for title, items in parts.items() if items)
        return "\n".join([f"Goal: {self.goal}", *lists])


def carry_over(run: Run, conversation: str, messages: Sequence[Message], changed: Sequence[str]) -> str:
    """A checked summary, or else the latest turns. Either is made from untrusted text, and is marked as such."""
    turns = messages[1:]  # The first message is the briefing.
    summary = None
    if len(turns) > LATEST_MESSAGES:
        transcript = as_data("transcript", cut_middle(_transcript(turns), TRANSCRIPT_CHARACTERS))
        summary = ask_helper(run, f"{conversation}/summary", "summary", transcript, SubmitSummary)
    if summary and is_sound(summary, changed):
        run.journal.append(Notice(topic="compaction", text="Started a new conversation from a summary."))
        return as_data("summary of your work so far", summary.render())
    run.journal.append(Notice(topic="compaction", text="Started a new conversation from the latest turns."))
    return as_data("your latest turns", cut_middle(_transcript(turns[-LATEST_MESSAGES:]), SUMMARY_CHARACTERS))


def is_sound(summary: SubmitSummary, changed: Sequence[str]) -> bool:
    text = summary.render()
    knows_the_work = not changed or any(posixpath.basename(path) in text for path in changed)
    complete = all((summary.goal.strip(), summary.done, summary.todo))
    return complete and knows_the_work and len(text) <= SUMMARY_CHARACTERS


def _transcript(messages: Iterable[Message]) -> str:
    lines = (_line(message["role"], block) for message in messages for block in message["content"])
    return "\n".join(cut_middle(line, BLOCK_CHARACTERS) for line in lines if line)


def _line(role: str, block: Block) -> str:
    match block["type"]:
        case "text":
            return f"{role}: {block['text']}"
        case "tool_use":
            return f"call {block['name']}: {json.dumps(block['input'], ensure_ascii=False)}"
        case "tool_result":
            return f"result: {block['content']}"
    return ""
