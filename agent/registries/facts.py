"""Finds what a package declares, in the lock file, an installed copy or a registry. GitHub's scan is the fallback."""

import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tarfile import TarError
from typing import Protocol
from zipfile import BadZipFile

from agent.registries.cargo import CargoRegistry
from agent.registries.go import GoRegistry
from agent.registries.host_tools import HostTools, NoAnswer
from agent.registries.maven import MavenRegistry
from agent.registries.npm import NpmRegistry
from agent.registries.python import PythonRegistry
from gates.license.dependency import Dependency, Ecosystem, Facts
from gates.license.spdx import LicenseVerdict, judge
from gates.policy import LicensePolicy

SECONDS_FOR_REGISTRIES = 60
_WORKERS = 8
# Names and versions come from the change, and end up in paths, URLs and arguments.
_PLAIN_NAME = re.compile(r"(?!.*\.\.)@?\w[\w.~/:-]*", re.ASCII)
_PLAIN_VERSION = re.compile(r"(?!.*\.\.)[\w.+!<>=^~*|, -]*", re.ASCII)


class PackageRegistry(Protocol):
    def installed(self, dependency: Dependency) -> str | None:
        """Read the licence, as data, from a copy on this machine."""

    def published(self, dependency: Dependency) -> Facts:
        """Ask the configured registry. Raises `NoAnswer`."""


class Packages:
    def __init__(self, machine: HostTools, *, npmrc: bytes = b"", ask_registries: bool = True) -> None:
        self._ask_registries = ask_registries
        self._sources: dict[Ecosystem, PackageRegistry] = {
            "python": PythonRegistry(machine),
            "npm": NpmRegistry(machine, npmrc),
            "cargo": CargoRegistry(machine),
            "go": GoRegistry(machine),
            "maven": MavenRegistry(machine),
        }

    def look_up(
        self, dependencies: Sequence[Dependency], reported: Mapping[Dependency, Facts] = {}
    ) -> dict[Dependency, Facts]:
        """Find the facts about each dependency. `reported` is what the host already said about this change."""
        deadline = time.monotonic() + SECONDS_FOR_REGISTRIES

        def about(dependency: Dependency) -> Facts:
            known = _reported_about(dependency, reported)
            if dependency.license:
                return known
            declared = self._find(dependency, deadline)
            # The scan lists every licence that the package's files mention, such as those in a licence's own history.
            if known.license and judge(declared.license, LicensePolicy()) is LicenseVerdict.UNKNOWN:
                return known
            return replace(declared, advisories=known.advisories)

        with ThreadPoolExecutor(_WORKERS) as pool:
            return dict(zip(dependencies, pool.map(about, dependencies), strict=True))

    def _find(self, dependency: Dependency, deadline: float) -> Facts:
        wanted = dependency.version or dependency.range
        if not (_PLAIN_NAME.fullmatch(dependency.name) and _PLAIN_VERSION.fullmatch(wanted)):
            return Facts(source="its name or version is not a plain one")
        source = self._sources[dependency.ecosystem]
        try:
            if stated := source.installed(dependency):
                return Facts(stated)
            if not self._ask_registries:
                raise NoAnswer("it is not installed, and look-ups are off")
            if not dependency.from_registry:
                raise NoAnswer("it is not installed, and does not come from the usual registry")
            if time.monotonic() > deadline:
                raise NoAnswer(f"the {SECONDS_FOR_REGISTRIES} s for look-ups were used up")
            return source.published(dependency)
        except NoAnswer as why:
            return Facts(source=str(why))
        except (OSError, ValueError, LookupError, SyntaxError, BadZipFile, TarError):
            return Facts(source="its metadata cannot be read")


def _reported_about(dependency: Dependency, reported: Mapping[Dependency, Facts]) -> Facts:
    for other, facts in reported.items():
        if other.package == dependency.package and dependency.version in (None, other.version):
            return facts
    return Facts()
