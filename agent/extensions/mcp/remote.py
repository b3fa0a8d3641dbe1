"""A server elsewhere, over Streamable HTTP. Darner's own process calls it, so its token stays out of the sandbox."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import requests
from urllib3.exceptions import HTTPError

from agent.extensions.mcp.client import MAX_MESSAGE_BYTES, STATELESS_VERSION, Json, RequestRefused, ServerFailed
from agent.extensions.mcp.headers import has_valid_marks, request_headers

CHUNK_BYTES = 1 << 16
GOODBYE_SECONDS = 2
_SESSION = "Mcp-Session-Id"
_VERSION = "MCP-Protocol-Version"


class HttpTransport:
    def __init__(self, url: str, token: str | None, schemas: dict[str, Json] | None = None) -> None:
        """`schemas` keeps what `admit` learns, for a later connection to the same server."""
        self._url = url
        self._schemas = {} if schemas is None else schemas
        self._http = requests.Session()
        self._http.headers["Accept"] = "application/json, text/event-stream"
        # With no `auth` at all, requests would send what it finds in ~/.netrc.
        self._http.auth = lambda request: request
        if token:
            self._http.headers["Authorization"] = f"Bearer {token}"

    def send(self, message: Json, deadline: float) -> Iterator[bytes]:
        seconds = max(deadline - time.monotonic(), 0.1)
        headers = {}
        if self._is_stateless and "method" in message:
            headers = request_headers(message, self._schemas.get(message["params"].get("name"), {}))
        try:
            response = self._http.post(
                self._url, json=message, headers=headers, timeout=seconds, stream=True, allow_redirects=False
            )
        except (requests.RequestException, ValueError) as error:
            raise ServerFailed(f"it cannot be reached ({type(error).__name__})") from error
        if session := response.headers.get(_SESSION):
            self._http.headers[_SESSION] = session
        if response.status_code >= 300:
            raise self._failure(response, deadline)
        chunks = _body(response, deadline)
        return events(chunks) if "text/event-stream" in response.headers.get("Content-Type", "") else _whole(chunks)

    def agree_on(self, version: str) -> None:
        self._http.headers[_VERSION] = version

    def admit(self, tool: str, input_schema: Json) -> bool:
        self._schemas[tool] = input_schema
        return not self._is_stateless or has_valid_marks(input_schema)

    def close(self) -> None:
        if _SESSION in self._http.headers:
            with suppress(requests.RequestException, ValueError):
                self._http.delete(self._url, timeout=GOODBYE_SECONDS, stream=True, allow_redirects=False).close()
        self._http.close()

    @property
    def _is_stateless(self) -> bool:
        return self._http.headers.get(_VERSION) == STATELESS_VERSION and _SESSION not in self._http.headers

    def _failure(self, response: requests.Response, deadline: float) -> ServerFailed:
        """A stateless server refuses a request with 400 or 404. In a session, those mean that the session is over."""
        said = f"it answered HTTP {response.status_code}"
        with response, suppress(ValueError, LookupError, TypeError, RecursionError):
            said += f": {json.loads(b''.join(_body(response, deadline)))['error']['message']!s:.500}"
        is_refusal = response.status_code in (400, 404) and _SESSION not in self._http.headers
        return (RequestRefused if is_refusal else ServerFailed)(said)


def events(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the data of each server-sent event."""
    partial, data = b"", []
    for chunk in chunks:
        *lines, partial = (partial + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line.removeprefix(b"data:").strip())
            elif data and not line.strip():
                yield b"\n".join(data)
                data = []


def _whole(chunks: Iterable[bytes]) -> Iterator[bytes]:
    yield b"".join(chunks)


def _body(response: requests.Response, deadline: float) -> Iterator[bytes]:
    size = 0
    try:
        with response:
            while time.monotonic() < deadline and (chunk := response.raw.read1(CHUNK_BYTES, decode_content=True)):
                if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                    raise ServerFailed(f"its reply is larger than {MAX_MESSAGE_BYTES // 1_000_000} MB")
                yield chunk
    except (HTTPError, OSError) as error:
        raise ServerFailed(f"its reply broke off ({type(error).__name__})") from error
