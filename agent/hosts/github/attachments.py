"""Downloads an issue's attachments. Only the server and its storage are asked, and only the server gets the token."""

import html
import re
import time
from functools import cache
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

import requests
from github.Repository import Repository as Remote

from agent.hosts.github.client import GitHub
from agent.hosts.github.connection import Action, paginate
from agent.hosts.github.errors import NotFound, Refused

_PUBLIC_SERVER = "https://github.com"
# Where the public server and those under ghe.com keep uploads. An Enterprise Server keeps them under its own name.
_PUBLIC_STORAGE = re.compile(r"[\w.-]+\.githubusercontent\.com|github-production-[\w-]+\.s3\.amazonaws\.com")
_SIGNED_IMAGES = "private-user-images.githubusercontent.com"
_OLD_IMAGE = re.compile(r"https://user-images\.githubusercontent\.com/\d+/[\w.-]+")
_FILE = r"files/\d+/(?!\.|%2[eE])(?:[\w.+~()-]|%(?!2[fF]|5[cC])[0-9a-fA-F]{2})+"
_IMAGE = re.compile(r'<img [^<>]*?\bsrc="([^"]+)"')
_MOST_REDIRECTS = 4
_MOST_SECONDS = 60
_AS_HTML = "application/vnd.github.html+json"


def is_attachment(url: str, server_url: str, repository: str) -> bool:
    uploads = rf"user-attachments/(?:assets/[\w-]+|{_FILE})|storage/user/\d+/files/[\w-]+"
    own = rf"{re.escape(repository)}/(?:assets/\d+/[\w-]+|{_FILE})"
    is_old_image = server_url == _PUBLIC_SERVER and _OLD_IMAGE.fullmatch(url)
    return bool(is_old_image or re.fullmatch(rf"{re.escape(server_url)}/(?:{uploads}|{own})", url, re.I | re.ASCII))


def is_storage(url: str, server_url: str) -> bool:
    """Tell whether the server may send a download there."""
    # An address that two parsers could read in two ways is refused.
    plain = re.match(r"(https?)://([a-z0-9.-]+)(?::\d+)?/", url.lower())
    server = urlsplit(server_url)
    if not plain or plain[1] not in ("https", server.scheme):
        return False
    is_hosted = server_url == _PUBLIC_SERVER or server_url.endswith(".ghe.com")
    return f".{plain[2]}".endswith(f".{server.hostname}") or bool(is_hosted and _PUBLIC_STORAGE.fullmatch(plain[2]))


def is_signed_copy(shown: str, url: str, server_url: str) -> bool:
    """Tell whether an image on a page is that very upload. Anyone can show one from a repository of their own."""
    if not is_storage(shown, server_url):
        return False
    address, name = urlsplit(shown), re.escape(url.rpartition("/")[2])
    holds_uploads = server_url != _PUBLIC_SERVER or address.hostname == _SIGNED_IMAGES
    return holds_uploads and "jwt=" in address.query and bool(re.fullmatch(rf"/\w+/\d+-{name}\.\w+", address.path))


class Attachments:
    def __init__(self, github: GitHub, *, issue: int | None = None, pull: int | None = None) -> None:
        """`issue` and `pull` are where they may have been attached."""
        self._connection = github.connection
        self._server_url = github.server_url
        of_pull = [f"pulls/{pull}/reviews", f"pulls/{pull}/comments", f"issues/{pull}/comments"] if pull else []
        self._pages = of_pull + ([f"issues/{issue}", f"issues/{issue}/comments"] if issue else [])
        self._shown = cache(self._images_on)

    def download(self, url: str, most_bytes: int) -> bytes:
        """Fetch an address for which `is_attachment` holds. Raises ServiceFailed, with the reason."""
        try:
            return self._fetch(url, most_bytes, with_token=url.lower().startswith(f"{self._server_url.lower()}/"))
        except NotFound:
            # A private repository's uploads are closed to a workflow's token, but its pages show signed addresses.
            shown = (each for page in self._pages for each in self._shown(page))
            signed = next((each for each in shown if is_signed_copy(each, url, self._server_url)), None)
            if signed is None:
                raise
            return self._fetch(signed, most_bytes, with_token=False)

    def _images_on(self, page: str) -> list[str]:
        """List the addresses of the images in an issue, or in a list of comments or reviews."""

        def read(remote: Remote) -> list[str]:
            if page[-1].isdigit():
                texts = [
                    remote.requester.requestJsonAndCheck("GET", f"{remote.url}/{page}", None, {"Accept": _AS_HTML})[1]
                ]
            else:
                texts = list(paginate(remote, page, _AS_HTML))
            return [html.unescape(url) for each in texts for url in _IMAGE.findall(each.get("body_html") or "")]

        permission = "pull-requests: read" if page.startswith("pulls") else "issues: read"
        return self._connection.call(Action(f"read {page}", permission), read)

    def _fetch(self, url: str, most_bytes: int, *, with_token: bool) -> bytes:
        def follow(_: Remote) -> bytes:
            address, authorization = url, _Authorization(self._connection.token if with_token else None)
            for _hop in range(_MOST_REDIRECTS):
                timeout = self._connection.patience.timeout
                with requests.get(
                    address, auth=authorization, allow_redirects=False, stream=True, timeout=timeout
                ) as reply:
                    if not reply.is_redirect:
                        return _content(reply, most_bytes)
                    address, authorization = urljoin(address, reply.headers["location"]), _Authorization(None)
                if not is_storage(address, self._server_url):
                    raise Refused("It leads to a host that is not the server's storage.")
            raise Refused("It is redirected too often.")

        return self._connection.call(Action("download an attachment", "issues: read"), follow)


class _Authorization(requests.auth.AuthBase):
    """Sends the token or nothing. Left to itself, `requests` would look for a login in `.netrc`."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"token {self._token}"
        return request


def _content(reply: requests.Response, most_bytes: int) -> bytes:
    if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise NotFound("It is gone, or the token may not read it.")
    reply.raise_for_status()
    content, deadline = bytearray(), time.monotonic() + _MOST_SECONDS
    for chunk in reply.iter_content(1 << 16):
        content += chunk
        if len(content) > most_bytes:
            raise Refused(f"It is over {most_bytes / 1e6:g} MB.")
        if time.monotonic() > deadline:
            raise Refused(f"It takes over {_MOST_SECONDS} seconds to download.")
    if "text/html" in reply.headers.get("content-type", "") and "attachment" not in reply.headers.get(
        "content-disposition", ""
    ):
        raise NotFound("The server answered with a page, such as that for signing in.")
    return bytes(content)
