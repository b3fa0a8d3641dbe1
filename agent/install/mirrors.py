"""The user's package mirrors: where they are, and their listings as the relay serves them."""

import base64
import html
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urldefrag, urljoin, urlsplit

import semantic_version
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from agent.config.text import decode
from agent.install.installer import NotSupplied, Release
from agent.install.mirror_proxy import Link, Mirror
from agent.registries.host_tools import HostTools, NoAnswer
from agent.registries.python import PythonRegistry
from gates.manifests import table_at

_SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
_BRIEF_LISTING = "application/vnd.npm.install-v1+json, application/json;q=0.8"
_HREF = r"""href\s*=\s*(["'])(.*?)\1"""


class PackageIndex(Protocol):
    def listing(self, name: str, link: Link, accept: str = "") -> tuple[str, bytes] | None:
        """Fetch a package's listing for the relay. This runs outside the sandbox."""

    def releases(self, name: str) -> list[Release]:
        """List the final releases that can be installed, lowest version first."""


class PythonIndex:
    def __init__(self, indexes: Sequence[str]) -> None:
        self._mirrors = [Mirror.at(index) for index in indexes if _is_web_address(index)]

    def listing(self, name: str, link: Link, accept: str = "") -> tuple[str, bytes] | None:
        """Only the JSON form has the sizes and dates that lock files hold. Only HTML can be joined across mirrors."""
        wants_json = _SIMPLE_JSON in accept and len(self._mirrors) == 1
        pages = []
        for mirror in self._mirrors:
            with mirror.get(f"{mirror.url}/{name}/", f"{_SIMPLE_JSON}, " * wants_json + "text/html;q=0.5") as response:
                if response is not None and _SIMPLE_JSON in response.headers.get("Content-Type", ""):
                    with _expecting_a_listing():
                        listing = response.json()
                        for file in listing["files"]:
                            file["url"] = link(mirror, urldefrag(urljoin(response.url, file["url"])).url)
                    return _SIMPLE_JSON, json.dumps(listing).encode()
                if response is not None:
                    pages.append(_relinked(response.text, response.url, mirror, link))
        return ("text/html; charset=utf-8", "\n".join(pages).encode()) if pages else None

    def releases(self, name: str) -> list[Release]:
        content_type, body = self.listing(name, lambda mirror, url, at="": url, _SIMPLE_JSON) or ("", b"")
        links = [{"url": urldefrag(found[1]).url} for found in re.findall(_HREF, body.decode())]
        found: dict[Version, datetime | None] = {}
        for file in json.loads(body)["files"] if content_type == _SIMPLE_JSON else links:
            with suppress(ValueError):  # It is not a wheel.
                version = parse_wheel_filename(file["url"].partition("?")[0].rpartition("/")[2])[1]
                if not (file.get("yanked") or version.is_prerelease):
                    found.setdefault(version, _moment(file.get("upload-time")))
        return [Release(str(version), found[version]) for version in sorted(found)]


class NpmIndex:
    def __init__(self, config: Mapping[str, str]) -> None:
        self._config = dict(config)

    def listing(self, name: str, link: Link, accept: str = "") -> tuple[str, bytes] | None:
        """Tarballs get their conventional address, which pnpm and Yarn work out for themselves and do not record."""
        mirror = mirror_for(name, self._config)
        form = _BRIEF_LISTING if "install-v1" in accept or not accept else "application/json"
        with mirror.get(f"{mirror.url}/{name.replace('/', '%2f')}", form) as response:
            if response is None:
                return None
            with _expecting_a_listing():
                listing = response.json()
                for version, release in listing.get("versions", {}).items():
                    url = urljoin(response.url, release["dist"]["tarball"])
                    link(mirror, url, f"{name}/-/{url.rpartition('/')[2]}")
                    release["dist"]["tarball"] = link(mirror, url, f"{name}/-/{name.rpartition('/')[2]}-{version}.tgz")
        return "application/json", json.dumps(listing).encode()

    def releases(self, name: str) -> list[Release]:
        _, body = self.listing(name, lambda mirror, url, at="": url, "application/json") or ("", b"{}")
        listing = json.loads(body)
        final = [version for version in listing.get("versions", {}) if re.fullmatch(r"\d+\.\d+\.\d+", version)]
        dates = table_at(listing, "time")
        return [Release(each, _moment(dates.get(each))) for each in sorted(final, key=semantic_version.Version.coerce)]


def find_index(
    ecosystem: str, checkout: Path, npmrc: bytes, environ: Mapping[str, str], ask_npm: Callable[[], str]
) -> PackageIndex:
    """Find the mirrors that the machine is set up with.

    `npmrc` is the default branch's. `ask_npm` returns npm's default registry: Darner's own image has no npm.
    """
    # Darner's own pip can say which index is configured, where the machine has no other.
    path = os.pathsep.join([environ.get("PATH", ""), str(Path(sys.executable).parent)])
    machine = HostTools(checkout, {**environ, "PATH": path})
    if ecosystem == "python":
        try:
            indexes = PythonRegistry(machine).indexes
        except NoAnswer as why:
            raise NotSupplied(f"No package index is known: {why}. The job must set PIP_INDEX_URL.") from why
        if not any(map(_is_web_address, indexes)):
            raise NotSupplied("The package index is not an http or https address. Check PIP_INDEX_URL.")
        return PythonIndex(indexes)
    if ecosystem != "npm":
        raise NotSupplied("Darner fetches only Python and npm packages.")
    users = Path(environ.get("NPM_CONFIG_USERCONFIG") or machine.home / ".npmrc")
    config = read_config([decode(users.read_bytes() if users.is_file() else b""), decode(npmrc)], environ)
    return NpmIndex(config | {"registry": config.get("registry") or ask_npm()})


def read_config(files: Sequence[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Merge what `.npmrc` files say, later ones winning, and then the environment."""
    config = {}
    for key, value in re.findall(r"(?m)^[ \t]*([^\s#;=]+)[ \t]*=(.*)", "\n".join(files)):
        quoted = re.match(r"""\s*(["'])(.*)\1""", value)
        written = quoted[2] if quoted else re.split("[#;]", value)[0].strip()
        config[key] = re.sub(r"\$\{(\w+)\??\}", lambda found: environ.get(found[1], ""), written)
    if registry := environ.get("npm_config_registry") or environ.get("NPM_CONFIG_REGISTRY"):
        config["registry"] = registry
    return config


def mirror_for(name: str, config: Mapping[str, str]) -> Mirror:
    url = config.get(f"{name.partition('/')[0]}:registry") or config["registry"]
    if not _is_web_address(url):
        raise NotSupplied(f"The registry for {name} is not an http or https address. Check `.npmrc`.")
    # A credential is filed under the address without its scheme, or under a start of that.
    address = f"{url.partition(':')[2].rstrip('/')}/"
    for start in (address[: slash.end()] for slash in reversed(list(re.finditer("/", address)))):
        token, login, user, password = (
            config.get(f"{start}:{key}") or config.get(f"{start[:-1]}:{key}")
            for key in ("_authToken", "_auth", "username", "_password")
        )
        if user and password and not login:
            try:
                login = base64.b64encode(f"{user}:".encode() + base64.b64decode(f"{password}==")).decode()
            except ValueError as error:
                raise NotSupplied("The `_password` in `.npmrc` is not in base64, as npm wants it.") from error
        if token or login:
            return Mirror.at(url, f"Bearer {token}" if token else f"Basic {login}")
    return Mirror.at(url)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


@contextmanager
def _expecting_a_listing() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a listing of versions") from error


def _relinked(page: str, page_url: str, mirror: Mirror, link: Link) -> str:
    def replace(found: re.Match[str]) -> str:
        address = urldefrag(urljoin(page_url, html.unescape(found[2])))
        digest = f"#{address.fragment}" if address.fragment else ""
        return f'href="{html.escape(link(mirror, address.url) + digest)}"'

    return re.sub(_HREF, replace, page)


def _moment(text: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
