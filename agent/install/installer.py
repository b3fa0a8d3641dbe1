"""The sandbox in which packages are fetched, and what comes out of it."""

import re
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agent.errors import BadInput
from agent.install.declarations import Declared
from agent.install.mirror_proxy import Relay
from agent.sandbox.base import Completed
from agent.text import listed, shorten, strip_ansi
from agent.workspace.copy import Copy
from agent.workspace.layout import Layer
from agent.workspace.workspace import Workspace
from gates.license.dependency import Dependency

OUTPUT_CHARACTERS = 2000
# How long a tool waits for a slow mirror. When pip gives up, it says that the version does not exist.
MAX_SECONDS = 300
# pip lists every release of a package for which it finds no match. The last three stay.
_PIPS_LISTS = re.compile(r"ERROR: Ignored the following yanked .*\n|(?<=from versions: ).*, (?=\S+, \S+, \S+\))")

Vet = Callable[[Sequence[Dependency]], None]
"""Raises NotSupplied unless every one of these packages may be used."""


class NotSupplied(BadInput):
    """Why a package or a lock file cannot be had."""


class Release(NamedTuple):
    version: str
    published: datetime | None


@dataclass(frozen=True)
class TreeEnvironment:
    """What the copies of one tree get, beyond what the job installed."""

    layers: tuple[Layer, ...] = ()
    missing: list[str] = field(default_factory=list)
    """Why the tree does not get what it declares, and what to do. If there is any, its results show nothing."""
    versions: list[str] = field(default_factory=list)
    """Each package or submodule whose declaration differs, with the version that copies see."""
    fetched: tuple[Dependency, ...] = ()
    """What came from the mirror, each with its licence."""

    def __add__(self, other: "TreeEnvironment") -> "TreeEnvironment":
        return TreeEnvironment(
            self.layers + other.layers,
            self.missing + other.missing,
            list(dict.fromkeys(self.versions + other.versions)),
            self.fetched + other.fetched,
        )


@dataclass(frozen=True)
class FetchSandbox:
    """A copy that no model has touched. It has none of the user's variables or services, and reaches only the relay."""

    workspace: Workspace
    copy: Copy
    relay: Relay
    seconds_left: Callable[[], float]
    store: Path
    """Where results stay once this sandbox is gone."""
    refusal: str = ""
    """Why the relay serves nothing, if it does not."""

    def attempt(self, line: str, env: Mapping[str, str] = {}, folder: str = "") -> Completed:
        return self.copy.run(line, env=env, folder=folder or ".", timeout=max(self.seconds_left(), 1))

    def run(self, line: str, env: Mapping[str, str] = {}, folder: str = "") -> str:
        """Run a shell line and return its output. Raises NotSupplied if it fails."""
        done = self.attempt(line, env, folder)
        if done.limit:
            advice = " A higher `max_minutes` gives it longer." * (done.limit == "time")
            raise NotSupplied(f"It was stopped at the {done.limit} limit.{advice}")
        if done.exit_code:
            raise NotSupplied(self.relay.trouble or self.said(done))
        return done.output

    def said(self, done: Completed) -> str:
        """Return a command's output, short and without the relay's address."""
        text = strip_ansi(done.output).strip().replace(self.relay.url.rstrip("/"), "<mirror>")
        text = _PIPS_LISTS.sub("", text.replace(self.relay.root, "<mirror>"))
        return shorten(text, OUTPUT_CHARACTERS)

    def inside(self, name: str) -> str:
        """Return the path, quoted for the shell, of a file that is handed in or out."""
        return shlex.quote(f"{self.copy.exchange_path}/{name}")

    def keep(self, name: str) -> Path:
        """Move a folder that a command has made out of the sandbox."""
        folder = self.copy.exchange.root / name
        if folder.resolve() != folder or not folder.is_dir():
            raise NotSupplied("The installation did not leave a plain folder.")
        return folder.rename(Path(tempfile.mkdtemp(prefix="layer-", dir=self.store)) / "files")

    def require_mirror(self, packages: Sequence[Declared] = ()) -> None:
        """Raise NotSupplied unless these packages may be fetched."""
        for each in packages:
            if not each.dependency.from_registry:
                raise NotSupplied(own_address(each))
        if self.refusal:
            raise NotSupplied(self.refusal)


def own_address(declared: Declared) -> str:
    return (
        f"{declared.manifest} takes {declared.dependency.name} from an address of its own, and Darner uses only the "
        "mirror. Have the workflow install it before Darner's step."
    )


def cannot_install(packages: Sequence[str], why: object) -> TreeEnvironment:
    return TreeEnvironment(missing=[f"{listed(packages)} cannot be installed. {why}"])
