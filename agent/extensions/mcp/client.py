"""The part of the Model Context Protocol that tools need: shake hands, list and call.

The official SDK starts servers itself, outside any sandbox, and reads replies of any size.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

from pydantic import BaseModel, Field, ValidationError

from agent import __version__

PROTOCOL_VERSION = "2025-11-25"
MAX_MESSAGE_BYTES = 8_000_000
MAX_PAGES = 20
_NO_SUCH_METHOD = -32601

Json = dict[str, Any]


class ServerFailed(Exception):
    """The server cannot be reached, has died, or does not keep to the protocol."""


class RequestRefused(ServerFailed):
    """The server is well, and answered with an error."""


class Transport(Protocol):
    def send(self, message: Json, deadline: float) -> Iterator[bytes]:
        """Send a message at once, and return an iterator over the server's messages until the deadline."""

    def agree_on(self, version: str) -> None: ...


class RemoteTool(BaseModel):
    """A tool as its server describes it."""

    name: str
    description: str | None = None
    input_schema: Json = Field(default={}, alias="inputSchema")


class _Listing(BaseModel):
    tools: list[RemoteTool]
    next_cursor: str | None = Field(default=None, alias="nextCursor")


class Client:
    """One request at a time."""

    def __init__(self, transport: Transport, seconds: float) -> None:
        self._transport = transport
        self._ids = count(1)
        client = {"name": "darner", "version": __version__}
        hello = {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client}
        transport.agree_on(str(self._request("initialize", hello, seconds).get("protocolVersion", PROTOCOL_VERSION)))
        self._send({"method": "notifications/initialized"}, time.monotonic() + seconds)

    def offers(self, seconds: float) -> list[RemoteTool]:
        offers: list[RemoteTool] = []
        cursor = None
        for _ in range(MAX_PAGES):
            try:
                page = _Listing.model_validate(
                    self._request("tools/list", {"cursor": cursor} if cursor else {}, seconds)
                )
            except ValidationError as error:
                raise ServerFailed(f"its list of tools is malformed: {error.errors()[0]['msg']}") from error
            offers += page.tools
            if not (cursor := page.next_cursor):
                return offers
        raise ServerFailed(f"its list of tools has more than {MAX_PAGES} pages")

    def call(self, tool: str, arguments: Json, seconds: float) -> str:
        result = self._request("tools/call", {"name": tool, "arguments": arguments}, seconds)
        if result.get("isError"):
            raise RequestRefused(text_of(result))
        return text_of(result)

    def _request(self, method: str, params: Json, seconds: float) -> Json:
        number, deadline = next(self._ids), time.monotonic() + seconds
        for message in map(_parsed, self._send({"id": number, "method": method, "params": params}, deadline)):
            if "method" in message:
                self._answer(message, deadline)
            elif message.get("id") == number:
                if isinstance(result := message.get("result"), dict):
                    return result
                error = message.get("error")
                raise RequestRefused(str(error.get("message") if isinstance(error, dict) else "it sent no result"))
        raise ServerFailed(f"it did not answer `{method}` within {seconds:g} s")

    def _answer(self, message: Json, deadline: float) -> None:
        """Answer a server's request: a ping succeeds, and anything else is refused."""
        if "id" in message:
            refusal = {"error": {"code": _NO_SUCH_METHOD, "message": "Darner does not offer this."}}
            self._send({"id": message["id"]} | ({"result": {}} if message["method"] == "ping" else refusal), deadline)

    def _send(self, message: Json, deadline: float) -> Iterator[bytes]:
        return self._transport.send({"jsonrpc": "2.0"} | message, deadline)


def text_of(result: Json) -> str:
    content = result.get("content")
    parts = [_part(block) for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    structured = result.get("structuredContent")
    return "\n".join(parts) or (json.dumps(structured, ensure_ascii=False) if structured else "")


def _part(block: Json) -> str:
    resource = block.get("resource")
    holder = resource if isinstance(resource, dict) else block
    return str(holder.get("text", holder.get("uri", f"[{block.get('type')} content left out]")))


def _parsed(data: bytes) -> Json:
    """Parse a message, or return nothing for the banners that servers print between messages."""
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(data), dict):
            return message
    return {}
