"""An HTTP proxy to the mirror: the only address that the sandbox which fetches a package can reach."""

import base64
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16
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
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            with session.get(url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
                missing = response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
                if not missing:
                    response.raise_for_status()
                yield None if missing else response


Link = Callable[[Mirror, str], str]
"""Lets one of a mirror's files through, and gives its address in the sandbox."""

Listing = Callable[[str, Link], tuple[str, bytes] | None]
"""The content type and body of a package's listing, by the package's name."""


class Relay(ThreadingHTTPServer):
    def __init__(self, listing: Listing) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, self))
        # Other users of the machine can reach the port, but cannot guess this.
        self.prefix = f"/{secrets.token_hex(16)}"
        self.listing = listing
        self.files: dict[str, tuple[Mirror, str]] = {}
        self.trouble = ""
        """Why the mirror did not answer, if it did not."""
        self._root = f"http://127.0.0.1:{self.server_port}{self.prefix}"
        self.url = f"{self._root}/index/"

    def link(self, mirror: Mirror, url: str) -> str:
        key = secrets.token_hex(8)
        self.files[key] = (mirror, url)
        return f"{self._root}/file/{key}/{urlsplit(url).path.rpartition('/')[2]}"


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

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def _serve(self, path: str) -> bool:
        relay = self._relay
        if asked := re.fullmatch(rf"{relay.prefix}/index/({_PACKAGE})/?", path, re.ASCII):
            if listing := relay.listing(asked[1], relay.link):
                self._begin(listing[0])
                self.wfile.write(listing[1])
            return bool(listing)
        asked = re.fullmatch(rf"{relay.prefix}/file/(\w+)/[^/]*?(\.metadata)?", path)
        if not asked or asked[1] not in relay.files:
            return False
        mirror, url = relay.files[asked[1]]
        parts = urlsplit(url)
        with mirror.get(parts._replace(path=parts.path + (asked[2] or "")).geturl()) as response:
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
