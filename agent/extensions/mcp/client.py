"""The part of the Model Context Protocol that tools need: agree on a version, list and call.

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

# The last revision with a handshake, and the first in which each request stands alone.
PROTOCOL_VERSION = "2025-11-25"
STATELESS_VERSION = "2026-07-28"
MAX_MESSAGE_BYTES = 8_000_000
MAX_PAGES = 20
MAX_CONTINUATIONS = 20
_NO_SUCH_METHOD = -32601
_CLIENT = {"name": "darner", "version": __version__}
_STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}

Json = dict[str, Any]


class ServerFailed(Exception):
    """The server cannot be reached, has died, or does not keep to the protocol."""


class RequestRefused(ServerFailed):
    """The server is well, and answered with an error."""


class Transport(Protocol):
    def send(self, message: Json, deadline: float) -> Iterator[bytes]:
        """Send a message at once, and return an iterator over the server's messages until the deadline."""

    def agree_on(self, version: str) -> None: ...

    def admit(self, tool: str, input_schema: Json) -> bool:
        """Learn a tool's schema, and tell whether its calls can be sent this way."""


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
        self._meta: Json = {}
        # The handshake is tried first: a stateless server must refuse it, while an older one may ignore a probe.
        hello = {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": _CLIENT}
        try:
            version = self._request("initialize", hello, seconds).get("protocolVersion", PROTOCOL_VERSION)
        except RequestRefused as refusal:
            self._discover(refusal, seconds)
        else:
            transport.agree_on(str(version))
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
            offers += (tool for tool in page.tools if self._transport.admit(tool.name, tool.input_schema))
            if not (cursor := page.next_cursor):
                return offers
        raise ServerFailed(f"its list of tools has more than {MAX_PAGES} pages")

    def call(self, tool: str, arguments: Json, seconds: float) -> str:
        state: Json = {}
        deadline = time.monotonic() + seconds
        for _ in range(MAX_CONTINUATIONS):
            result = self._request("tools/call", {"name": tool, "arguments": arguments, **state}, seconds)
            if result.get("isError"):
                raise RequestRefused(text_of(result))
            if result.get("resultType", "complete") == "complete":
                return text_of(result)
            # A result that only holds a state asks for the same call again. Any other wants a person or a model.
            if result.get("inputRequests") or "requestState" not in result:
                raise RequestRefused("It asks for more input, which Darner cannot give.")
            state, seconds = {"requestState": result["requestState"]}, deadline - time.monotonic()
        raise RequestRefused(f"It had not finished after {MAX_CONTINUATIONS} requests.")

    def _discover(self, refusal: RequestRefused, seconds: float) -> None:
        self._meta = {"_meta": _STATELESS_META}
        self._transport.agree_on(STATELESS_VERSION)
        try:
            versions = self._request("server/discover", {}, seconds).get("supportedVersions")
        except RequestRefused as error:
            raise ServerFailed(str(refusal)) from error
        if not isinstance(versions, list) or STATELESS_VERSION not in versions:
            raise ServerFailed(f"it speaks {versions!r:.100}, and Darner {PROTOCOL_VERSION} and {STATELESS_VERSION}")

    def _request(self, method: str, params: Json, seconds: float) -> Json:
        number, deadline = next(self._ids), time.monotonic() + seconds
        request = {"id": number, "method": method, "params": params | self._meta}
        for message in map(_parsed, self._send(request, deadline)):
            if "method" in message:
                self._answer(message, deadline)
            # An error has no id if the server could not read the request.
            elif message.get("id") == number or (message.get("id") is None and "error" in message):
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
    return "\n".join(parts) or (json.dumps(structured, ensure_ascii=False) if structured is not None else "")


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
