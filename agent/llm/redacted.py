"""Redacts every request. A message is redacted once and then reused, so a turn pays only for what is new."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from agent.llm.model import THINKING, Block, Message, Model, ModelRequest, Reply, ToolSpec
from agent.safety.redaction import Redactor

# These hold names and ids that must keep matching each other.
_STRUCTURE = ("type", "id", "tool_use_id")


@dataclass
class _Sent:
    system: str
    tools: list[ToolSpec]
    redacted: ModelRequest
    originals: list[Message] = field(default_factory=list)


@dataclass
class Redacted:
    model: Model
    redactor: Redactor
    _sent: dict[str, _Sent] = field(default_factory=dict)

    def complete(self, request: ModelRequest) -> Reply:
        sent = self._sent.get(request.conversation)
        if sent is None or not _continues(request, sent):
            sent = self._sent[request.conversation] = self._opening(request)
        new = request.messages[len(sent.originals) :]
        messages = [*sent.redacted.messages, *map(self._message, new)]
        sent.originals += deepcopy(new)
        sent.redacted = replace(sent.redacted, role=request.role, messages=messages)
        return self.model.complete(sent.redacted)

    def _opening(self, request: ModelRequest) -> _Sent:
        tools = [ToolSpec(t.name, self._clean(t.description), self._clean(t.schema)) for t in request.tools]
        redacted = replace(request, system=self._clean(request.system), tools=tools, messages=[])
        return _Sent(request.system, list(request.tools), redacted)

    def _message(self, message: Message) -> Message:
        # A made-up token in the model's own words is no secret, and changing its earlier turn would be refused.
        shapes = message["role"] != "assistant"
        return message | {"content": [self._block(block, shapes) for block in message["content"]]}

    def _block(self, block: Block, shapes: bool) -> Block:
        if block["type"] in THINKING:
            return block
        return {key: value if key in _STRUCTURE else self._clean(value, shapes) for key, value in block.items()}

    def _clean(self, value: Any, shapes: bool = True) -> Any:
        return _encodable(self.redactor.data(value, shapes=shapes))


def _continues(request: ModelRequest, sent: _Sent) -> bool:
    same_opening = (request.system, list(request.tools)) == (sent.system, sent.tools)
    return same_opening and list(request.messages[: len(sent.originals)]) == sent.originals


def _encodable(value: Any) -> Any:
    """Replace lone surrogates, which come from names or output that are not UTF-8 and which no request can carry."""
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
