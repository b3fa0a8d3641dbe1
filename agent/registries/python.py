"""Licences of Python packages."""

import html
import io
import re
import sys
import tarfile
import zipfile
from email.parser import HeaderParser
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from agent.registries.host_tools import HostTools, NoAnswer, fetch
from gates.license.dependency import Dependency, Facts
from gates.license.names import any_of, id_of_name

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA|[^/]+/PKG-INFO")
_MAX_METADATA = 200_000
# pip needs no network to name its index. A busy machine may be slow to start it, so this only ends one that hangs.
_SECONDS_FOR_PIP = 300


class PythonRegistry:
    def __init__(self, machine: HostTools) -> None:
        self._machine = machine

    def installed(self, dependency: Dependency) -> str | None:
        for version, folder in self._distributions.get(dependency.package[1], []):
            if _wanted(dependency).contains(version, prereleases=True):
                return license_in_metadata((folder / "METADATA").read_bytes())
        return None

    def published(self, dependency: Dependency) -> Facts:
        """Ask the simple API, which every index and mirror has. No source release is ever built."""
        urls = [f"{index.rstrip('/')}/{dependency.package[1]}/" for index in self.indexes]
        pages = {url: page for url in urls if (page := fetch(url, "text/html")) is not None}
        if not pages:
            return Facts(missing=True, source="the package index")
        links = [
            urldefrag(urljoin(url, html.unescape(link))).url
            for url, page in pages.items()
            for link in re.findall(r"""href=["']([^"']+)""", page.decode(errors="replace"))
        ]
        releases = [(version, link) for link in links if (version := _version_of(link))]
        fitting = set(_wanted(dependency).filter(version for version, _ in releases))
        if not fitting:
            raise NoAnswer("the package index has no such version")
        _, link = max(((version, link) for version, link in releases if version in fitting), key=_preference)
        return Facts(license_in_metadata(_metadata(link)), source="its metadata names none")

    @cached_property
    def _distributions(self) -> dict[str, list[tuple[str, Path]]]:
        machine = self._machine
        prefixes = [machine.checkout / ".venv", machine.checkout / "venv"]
        prefixes += [Path(python).parent.parent for python in (machine.which("python3"), sys.executable) if python]
        found: dict[str, list[tuple[str, Path]]] = {}
        for prefix in dict.fromkeys(prefixes):
            for folder in prefix.glob("lib/python*/site-packages/*.dist-info"):
                name, _, version = folder.stem.partition("-")
                found.setdefault(Dependency("python", name).package[1], []).append((version, folder))
        return found

    @cached_property
    def indexes(self) -> list[str]:
        environ = self._machine.environ
        extra = f"{environ.get('PIP_EXTRA_INDEX_URL', '')} {environ.get('UV_EXTRA_INDEX_URL', '')}".split()
        for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
            if environ.get(variable):
                return [environ[variable], *extra]
        settings = self._machine.run("pip", "config", "list", seconds=_SECONDS_FOR_PIP).stdout
        extra += re.split(r"\\n|\s", " ".join(re.findall(r"\.extra-index-url='(.*)'", settings)))
        main = re.findall(r"\.index-url='(.*)'", settings)[-1:] or self._default_index()
        return [index for index in (*main, *extra) if index]

    def _default_index(self) -> list[str]:
        described = self._machine.run("pip", "download", "--help", seconds=_SECONDS_FOR_PIP).stdout
        if found := re.search(r"--index-url.*?\(default\s+(http[^)]+)\)", described, re.DOTALL):
            return ["".join(found[1].split())]
        raise NoAnswer("pip names no package index")


def license_in_metadata(metadata: bytes) -> str | None:
    """Read the licence from metadata: the SPDX field, else classifiers, which are tidier than the free text."""
    fields = HeaderParser().parsestr(metadata.decode(errors="replace"))
    classifiers = [
        line.rpartition(" :: ")[2] for line in fields.get_all("Classifier", []) if line.startswith("License")
    ]
    free_text = fields.get("License", "").strip().removeprefix("UNKNOWN")
    return fields.get("License-Expression") or any_of(filter(id_of_name, classifiers)) or free_text or None


def _wanted(dependency: Dependency) -> SpecifierSet:
    try:
        return SpecifierSet(f"=={dependency.version}" if dependency.version else dependency.range)
    except InvalidSpecifier:  # Poetry's `^1.2`
        return SpecifierSet()


def _version_of(link: str) -> Version | None:
    name = unquote(urlsplit(link).path.rpartition("/")[2])
    try:
        return (parse_wheel_filename if name.endswith(".whl") else parse_sdist_filename)(name)[1]
    except ValueError:
        return None


def _preference(release: tuple[Version, str]) -> tuple[Version, bool]:
    return release[0], ".whl" in release[1]


def _metadata(link: str) -> bytes:
    """Fetch a release's metadata from beside its file, or else out of the archive."""
    if metadata := fetch(f"{link}.metadata"):
        return metadata
    archive = io.BytesIO(fetch(link) or b"")
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as wheel:
            name = next(filter(_METADATA.fullmatch, wheel.namelist()), "METADATA")
            return wheel.open(name).read(_MAX_METADATA)
    archive.seek(0)
    with tarfile.open(fileobj=archive) as source:
        member = next((member for member in source if _METADATA.fullmatch(member.name)), None)
        file = source.extractfile(member) if member else None
        return file.read(_MAX_METADATA) if file else b""
