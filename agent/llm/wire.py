"""A request as the API takes it, and a reply put together from its stream."""

import base64
import json
from collections import defaultdict
from collections.abc import Sequence

from agent.config.models import Effort
from agent.domain.usage import Usage
from agent.llm.catalog import thinks_adaptively
from agent.llm.endpoint import Json, RequestFailed
from agent.llm.model import COMPLETE, Block, CacheLife, Message, ModelRequest, sendable
from agent.text import truncate

_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_USAGE_FIELDS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
}


def prompt_body(request: ModelRequest, model: str, cache: CacheLife) -> Json:
    """Build the part of a request's body that counts as its prompt."""
    body: Json = {"model": model, "messages": _with_breakpoints(_with_images(request), cache)}
    if request.system:
        body["system"] = _marked([{"type": "text", "text": request.system}], cache)
    if request.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
        ]
    if thinks_adaptively(model):
        body["thinking"] = {"type": "adaptive"}
    return body


def request_body(request: ModelRequest, model: str, cache: CacheLife, effort: Effort, max_tokens: int) -> Json:
    body = prompt_body(request, model, cache) | {"max_tokens": max_tokens, "stream": True}
    return body | {"output_config": {"effort": effort}} if thinks_adaptively(model) else body


def _with_images(request: ModelRequest) -> Sequence[Message]:
    """Put in the images' bytes. Only a conversation's first message has any."""
    images = {image.sha256: image for image in request.images}

    def filled(block: Block) -> Block:
        if block["type"] != "image":
            return block
        if (image := images.get(block["sha256"])) is None:
            return {"type": "text", "text": "(This image is no longer there.)"}
        data = base64.b64encode(image.data).decode()
        return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": data}}

    opening = [first | {"content": list(map(filled, first["content"]))} for first in request.messages[:1]]
    return [*opening, *request.messages[1:]]


def _with_breakpoints(messages: Sequence[Message], cache: CacheLife) -> list[Message]:
    """Mark this prompt's end and the last one's for the cache, which looks back only 20 blocks."""
    marked = list(messages)
    for index in range(len(marked) - 1, -1, -1)[:3]:
        if marked[index]["role"] == "user":
            marked[index] = marked[index] | {"content": _marked(marked[index]["content"], cache)}
    return marked


def _marked(blocks: list[Block], cache: CacheLife) -> list[Block]:
    if cache == "off" or not blocks:
        return blocks
    control = {"type": "ephemeral"} | ({"ttl": "1h"} if cache == "1h" else {})
    return [*blocks[:-1], blocks[-1] | {"cache_control": control}]


class StreamedReply:
    """What has come of a reply so far. If the stream breaks, this is the evidence of what it cost."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.stop_reason: str | None = None
        self.refusal = ""
        self.received_bytes = 0
        self._blocks: dict[int, Block] = {}
        self._deltas: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, event: Json) -> str:
        """Add one event of the stream, and return the visible text that it brings."""
        try:
            return self._add(event)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise RequestFailed(f"the stream held a malformed event ({error!r})", "passing", billable=True) from error

    def finish(self) -> tuple[list[Block], str]:
        """Return the content, fit to send back, and the stop reason."""
        if self.stop_reason is None:
            raise RequestFailed("the stream ended before the reply did", "passing", billable=True)
        stop_reason = self.stop_reason
        blocks = [self._block(index) for index in sorted(self._blocks)]
        if stop_reason in COMPLETE and any(b["type"] == "tool_use" and b["input"] is None for b in blocks):
            stop_reason = "schema_enforcement_failed"
        return sendable(blocks, stop_reason), stop_reason

    def _add(self, event: Json) -> str:
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = {k: v for k, v in event["content_block"].items() if v is not None}
            case "content_block_delta" if field := _DELTA_FIELDS.get(event["delta"]["type"]):
                piece: str = event["delta"][field]
                self._deltas[event["index"]][field].append(piece)
                self.received_bytes += len(piece.encode(errors="replace"))
                return piece if field == "text" else ""
            case "message_delta":
                self._count(event.get("usage"))
                self.stop_reason = event["delta"].get("stop_reason")
                if self.stop_reason == "refusal":
                    self.refusal = _reason(event["delta"].get("stop_details") or {})
        return ""

    def _count(self, reported: Json | None) -> None:
        """Update the usage. Counts are running totals, and one that is left out stays as it was."""
        counts = {ours: count for theirs, ours in _USAGE_FIELDS.items() if (count := (reported or {}).get(theirs))}
        self.usage = Usage(**self.usage.model_dump() | counts)

    def _block(self, index: int) -> Block:
        block = dict(self._blocks[index])
        for field, pieces in self._deltas[index].items():
            if field != "partial_json":
                block[field] = block.get(field, "") + "".join(pieces)
            elif text := "".join(pieces).strip():
                block["input"] = _arguments(text)
        return {"input": {}} | block if block["type"] == "tool_use" else block


def _reason(details: Json) -> str:
    said = ": ".join(str(details[field]) for field in ("category", "explanation") if details.get(field))
    return truncate(" ".join(said.split()), 300).rstrip(".") or "the service gave no reason"


def _arguments(text: str) -> Json | None:
    try:
        arguments = json.loads(text)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None
