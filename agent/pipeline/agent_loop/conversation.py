"""Holds a conversation with a model, and summarises one that is full for the next.

A conversation only grows: the API binds thinking to what came before it, and the cache needs the same prefix. The task,
the plan, failed attempts and objections do not depend on a summary: every briefing has them in full.
"""

import json
import posixpath
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import ValidationError

from agent.errors import BadInput, BadSettings, ServiceFailed
from agent.journal.events import Notice
from agent.llm.model import Block, Message, ModelRequest, Reply, Role, ToolSpec
from agent.pipeline.prompts import prompt
from agent.pipeline.run import TaskRun
from agent.safety.untrusted import as_data
from agent.tools.cutting import cut_middle
from agent.tools.tool import Tool

TRANSCRIPT_CHARACTERS = 200_000
BLOCK_CHARACTERS = 2_000
SUMMARY_CHARACTERS = 8_000
LATEST_MESSAGES = 6

Wanted = TypeVar("Wanted", bound=Tool)


class Conversation:
    def __init__(
        self, run: TaskRun, name: str, role: Role, system: str, tools: Sequence[ToolSpec], *, turns_done: int = 0
    ) -> None:
        self.name = name
        self.messages: list[Message] = []
        self._model = run.model
        self.role = role
        self._system = system
        self._tools = tools
        self._images = run.task.images
        self._recorded = run.recorded.of(name)
        if len(self._recorded) < turns_done:
            raise BadInput(f"The journal lacks turns of the conversation '{name}', so this run cannot be resumed.")
        for _ in range(turns_done):
            self.send([])

    def send(self, content: list[Block]) -> Reply:
        """Send a message and get its reply. One that was paid for before an interruption is used again."""
        turn = len(self.messages) // 2
        if turn < len(self._recorded):
            paid = self._recorded[turn]
            content, reply = paid.sent, Reply(paid.reply, paid.stop_reason, paid.usage, paid.model)
        else:
            messages = [*self.messages, {"role": "user", "content": content}]
            request = ModelRequest(self.role, self.name, self._system, self._tools, messages, self._images)
            reply = self._model.complete(request)
        self.messages += [{"role": "user", "content": content}, {"role": "assistant", "content": reply.content}]
        return reply


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def ask_helper(run: TaskRun, conversation: str, prompt_name: str, text: str, answer: type[Wanted]) -> Wanted | None:
    """Make one request to the cheap model, for an answer that the run can do without."""
    try:
        reply = Conversation(run, conversation, "helper", prompt(prompt_name), [answer.spec()]).send([text_block(text)])
        return next((answer.model_validate(call.input) for call in reply.calls if call.name == answer.name), None)
    except ValidationError:
        return None
    except (ServiceFailed, BadSettings) as error:
        run.journal.append(Notice(topic="helper", text=f"Continuing without the helper model: {error}"))
        return None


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


def carry_over(run: TaskRun, conversation: str, messages: Sequence[Message], changed: Sequence[str]) -> str:
    """Give a checked summary, or else the latest turns, marked as untrusted text."""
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
