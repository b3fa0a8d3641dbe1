"""An HTTP proxy to the mirror: the only address that the sandbox which fetches a package can reach."""

import base64
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol, Self
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16
# More than a package manager has requests in flight.
_MOST_OPEN_CONNECTIONS = 64
_RETRY = Retry(total=2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
_PACKAGE = r"(?:@\w[\w.~-]*/)?\w[\w.~-]*"


@dataclass(frozen=True)
class Mirror:
    url: str
    authorization: str | None = field(default=None, repr=False)

    @classmethod
    def at(cls, url: str, authorization: str | None = None) -> Self:
        """Make a mirror of an address. A name and password in it move to the header."""
        parts = urlsplit(url)
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        return cls(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/"), authorization)

    @contextmanager
    def get(self, url: str, accept: str = "*/*") -> Iterator[requests.Response | None]:
        """Open a download; None if there is no such file. Files on another host get no password."""
        headers = {"Accept": accept}
        if self.authorization and urlsplit(url)[:2] == urlsplit(self.url)[:2]:
            headers["Authorization"] = self.authorization
        # A session is not safe across threads, and closing it would close the connections that all of them share.
        session = requests.Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, _connections())
        with session.get(url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
            missing = response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
            if not missing:
                response.raise_for_status()
            yield None if missing else response


@cache
def _connections() -> HTTPAdapter:
    """Keep connections open. An install makes hundreds of requests, and TLS costs more to set up than most of them."""
    return HTTPAdapter(max_retries=_RETRY, pool_maxsize=_MOST_OPEN_CONNECTIONS)


class Link(Protocol):
    def __call__(self, mirror: Mirror, url: str, at: str = "") -> str:
        """Let one of a mirror's files through, and return its address in the sandbox: `at` below the index, or any."""


Listing = Callable[[str, Link, str], tuple[str, bytes] | None]
"""Returns the content type and body of a package's listing, given its name and the client's Accept header."""


class Relay(ThreadingHTTPServer):
    def __init__(self, listing: Listing) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, self))
        # Other users of the machine can reach the port, but cannot guess this.
        self.prefix = f"/{secrets.token_hex(16)}"
        self.listing = listing
        self.files: dict[str, tuple[Mirror, str]] = {}
        self.trouble = ""
        """Why the mirror did not answer, if it did not."""
        self.root = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        self.url = f"{self.root}/index/"

    def link(self, mirror: Mirror, url: str, at: str = "") -> str:
        key = at or secrets.token_hex(8)
        self.files[key] = (mirror, url)
        return self.url + at if at else f"{self.root}/file/{key}/{urlsplit(url).path.rpartition('/')[2]}"

    def original(self, address: str) -> str | None:
        """Return the mirror's address for one that `link` gave out."""
        key = address.removeprefix(self.url) if address.startswith(self.url) else address.split("/")[-2]
        return self.files[key][1] if key in self.files else None


@contextmanager
def open_relay(listing: Listing) -> Iterator[Relay]:
    with Relay(listing) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), name="package-relay", daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, relay: Relay, *args: Any) -> None:
        self._relay = relay
        super().__init__(*args)

    def do_GET(self) -> None:
        with suppress(ConnectionError):
            try:
                if not self._serve(unquote(self.path)):
                    self.send_error(HTTPStatus.NOT_FOUND)
            except (requests.RequestException, ValueError) as error:
                self._relay.trouble = _trouble(error)
                self.send_error(HTTPStatus.BAD_GATEWAY)

    def do_HEAD(self) -> None:
        """uv asks whether it can read part of a wheel. With this answer it reads the whole."""
        self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def _serve(self, path: str) -> bool:
        relay = self._relay
        if asked := re.fullmatch(rf"{relay.prefix}/index/({_PACKAGE})/?", path, re.ASCII):
            if listing := relay.listing(asked[1], relay.link, self.headers.get("Accept", "")):
                self._begin(listing[0])
                self.wfile.write(listing[1])
            return bool(listing)
        if asked := re.fullmatch(rf"{relay.prefix}/index/(({_PACKAGE})/-/[^/]+)", path, re.ASCII):
            if asked[1] not in relay.files:  # A lock file names a tarball, so its listing was never asked for.
                relay.listing(asked[2], relay.link, "")
            return self._serve_file(asked[1], "")
        # Of Python's files, only wheels and metadata pass: a source release runs its code to be read or built.
        asked = re.fullmatch(rf"{relay.prefix}/file/(\w+)/[^/]*?(?:\.whl|(\.metadata))", path)
        return bool(asked and self._serve_file(asked[1], asked[2] or ""))

    def _serve_file(self, key: str, suffix: str) -> bool:
        if key not in self._relay.files:
            return False
        mirror, url = self._relay.files[key]
        parts = urlsplit(url)
        with mirror.get(parts._replace(path=parts.path + suffix).geturl()) as response:
            if response is not None:
                self._begin("application/octet-stream")
                self.wfile.writelines(response.iter_content(CHUNK_BYTES))
            return response is not None

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.end_headers()


def _trouble(error: Exception) -> str:
    """Describe a failed download without its address, since the model reads this."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"The mirror answered {error.response.status_code}."
    return "The mirror's answer cannot be read." if isinstance(error, ValueError) else "The mirror cannot be reached."
