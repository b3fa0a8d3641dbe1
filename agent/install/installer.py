"""What the installer of each ecosystem is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent.errors import BadInput
from agent.install.mirror_proxy import Link
from agent.tools.cutting import cut_middle
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace
from gates.license.dependency import Dependency

OUTPUT_CHARACTERS = 2000


class NotSupplied(BadInput):
    """Why the model does not get the package."""


@dataclass(frozen=True)
class Declared:
    """A dependency, and the manifest that asks for it."""

    dependency: Dependency
    manifest: str


@dataclass(frozen=True)
class InstallContext:
    """The sandbox in which one package is fetched."""

    workspace: Workspace
    copy: Copy
    index_url: str
    seconds_left: Callable[[], float]
    # Raises unless every one of these may be used.
    vet: Callable[[Sequence[Dependency]], None]

    def run(self, line: str, env: Mapping[str, str] = {}) -> str:
        done = self.copy.run(line, env=env, timeout=self.seconds_left())
        if done.limit:
            raise NotSupplied(f"The download was stopped at the {done.limit} limit.")
        if done.exit_code:
            said = done.output.strip().replace(self.index_url, "<mirror>/")
            raise NotSupplied(f"It could not be installed:\n{cut_middle(said, OUTPUT_CHARACTERS)}")
        return done.output


@dataclass(frozen=True)
class Fetched:
    """`folder`, `env` and `places` are as `Workspace.provide` takes them."""

    packages: Sequence[Dependency]
    folder: Path
    env: Mapping[str, str]
    places: Mapping[str, str] = field(default_factory=dict)


class Installer(Protocol):
    def listing(self, name: str, link: Link) -> tuple[str, bytes] | None:
        """Fetch a package's listing for the relay. This runs outside the sandbox."""

    def fetch(self, step: InstallContext, wanted: Declared, extras: Sequence[str]) -> Fetched | None:
        """Download a package and what it needs; None if the project has all of it already."""
