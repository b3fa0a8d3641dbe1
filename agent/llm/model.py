"""The one interface to a model. The caller owns the conversation, and only ever appends to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Protocol

from agent.domain.task import Image
from agent.domain.usage import Usage

Role = Literal["planner", "coder", "reviewer", "helper", "escalation", "tester"]
CacheLife = Literal["5m", "1h", "off"]

# Both in the API's wire form. A message's content is always a list of blocks.
Block = dict[str, Any]
Message = dict[str, Any]

CONTEXT_OVERFLOW = "model_context_window_exceeded"
THINKING = ("thinking", "redacted_thinking")

# Any other stop reason, a future one included, means that tool calls may be cut off or unsound.
COMPLETE = ("end_turn", "tool_use", "stop_sequence")


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: dict[str, Any]


@dataclass(frozen=True)
class ModelRequest:
    role: Role
    # Unique within a run. A new conversation needs a new name.
    conversation: str
    system: str
    tools: Sequence[ToolSpec]
    messages: Sequence[Message]
    # Those that the messages' image blocks may name.
    images: Sequence[Image] = ()

    @property
    def turn(self) -> int:
        """Count the replies that the conversation already has."""
        return sum(message["role"] == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Reply:
    content: list[Block]
    stop_reason: str
    usage: Usage
    model: str
    cost_usd: float = 0.0
    # The service's reason, if the reply is a refusal.
    refusal: str = ""

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def calls(self) -> list[ToolCall]:
        """Return the calls to run: none if the reply was cut off or refused, or failed its schema."""
        if self.stop_reason not in COMPLETE:
            return []
        return [ToolCall(b["id"], b["name"], b["input"]) for b in self.content if b["type"] == "tool_use"]


class Model(Protocol):
    def complete(self, request: ModelRequest) -> Reply:
        """Send the request and return the reply.

        Thread-safe. Raises LimitReached, Cancelled, ServiceFailed or BadSettings.

        The reply's content can always be appended to the conversation, followed by one result for each of its calls.
        """


def image_block(sha256: str) -> Block:
    """Name one of the request's images. Its bytes are put in only as the request is sent."""
    return {"type": "image", "sha256": sha256}


def sendable(content: Sequence[Block], stop_reason: str) -> list[Block]:
    """Keep what the API accepts back of a reply: no unanswered call, nothing empty, no thinking at the end."""
    blocks = [block for block in content if _is_whole(block)]
    if stop_reason not in COMPLETE:
        # All that follows a dropped call goes too, because a thinking block is bound to what precedes it.
        del blocks[next((i for i, block in enumerate(blocks) if block["type"] == "tool_use"), len(blocks)) :]
    if not blocks or blocks[-1]["type"] in THINKING:
        blocks.append({"type": "text", "text": "(no reply)"})
    return blocks


def _is_whole(block: Block) -> bool:
    if block["type"] == "text":
        return bool(block["text"].strip())
    return block["type"] != "thinking" or bool(block.get("signature"))


class Deferred:
    """Connects at the first request, so that work which needs no model needs no key."""

    def __init__(self, connect: Callable[[], Model]) -> None:
        self._connected = cache(connect)

    def complete(self, request: ModelRequest) -> Reply:
        return self._connected().complete(request)
