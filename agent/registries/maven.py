"""Licences of Maven artifacts."""

import re
import zipfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from agent.registries.host_tools import HostTools, NoAnswer, fetch
from gates.license.dependency import Dependency, Facts
from gates.license.ecosystems.maven import read_license

_MAX_PARENTS = 8


class MavenRegistry:
    """Reads POMs. Maven itself is never started: it would download and run plug-ins."""

    def __init__(self, machine: HostTools) -> None:
        self._machine = machine

    def installed(self, dependency: Dependency) -> str | None:
        def read(path: str) -> bytes | None:
            file = self._machine.home / ".m2/repository" / path
            return file.read_bytes() if file.is_file() else None

        return _inherited_license(dependency, read)

    def published(self, dependency: Dependency) -> Facts:
        def read(path: str) -> bytes | None:
            return next(filter(None, (fetch(f"{url.rstrip('/')}/{path}") for url in self._repositories)), None)

        if stated := _inherited_license(dependency, read):
            return Facts(stated)
        listing = read(f"{_folder(dependency)}/maven-metadata.xml")
        if listing is None and not (dependency.version and read(_pom(dependency))):
            return Facts(missing=True, source="the Maven repository")
        if listing and not dependency.version:  # A parent or a bill of materials sets it.
            latest = ElementTree.fromstring(listing).findtext(".//{*}release")
            stated = _inherited_license(Dependency("maven", dependency.name, latest), read)
        return Facts(stated, source="no POM of that version names one")

    @cached_property
    def _repositories(self) -> list[str]:
        """List the repositories of the user's settings, and Maven's built-in one unless a mirror replaces it."""
        file = self._machine.home / ".m2/settings.xml"
        settings = ElementTree.fromstring(file.read_bytes() if file.is_file() else "<settings/>")
        mirrors = settings.findall("{*}mirrors/{*}mirror")
        urls = [entry.findtext("{*}url", "").strip() for entry in (*mirrors, *settings.iterfind(".//{*}repository"))]
        if any(re.search(r"central|\*", mirror.findtext("{*}mirrorOf", "")) for mirror in mirrors):
            return urls
        return [*urls, self._built_in_repository()]

    def _built_in_repository(self) -> str:
        if program := self._machine.which("mvn"):
            for jar in Path(program).resolve().parents[1].glob("lib/maven-model-builder*.jar"):
                with zipfile.ZipFile(jar) as archive:
                    defaults = ElementTree.fromstring(archive.read("org/apache/maven/model/pom-4.0.0.xml"))
                if url := defaults.findtext(".//{*}repository/{*}url"):
                    return url
        raise NoAnswer("no Maven repository is configured")


def _inherited_license(dependency: Dependency, read: Callable[[str], bytes | None]) -> str | None:
    for _ in range(_MAX_PARENTS):
        if not dependency.version or not (document := read(_pom(dependency))):
            break
        stated, parent = read_license(document)
        if stated or not parent:
            return stated
        dependency = parent
    return None


def _folder(dependency: Dependency) -> str:
    group, _, artifact = dependency.name.partition(":")
    return f"{group.replace('.', '/')}/{artifact}"


def _pom(dependency: Dependency) -> str:
    artifact = dependency.name.partition(":")[2]
    return f"{_folder(dependency)}/{dependency.version}/{artifact}-{dependency.version}.pom"
