"""What every back end offers, and the plain data that goes in and out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from agent.sandbox.toolchain import Toolchain

MEGABYTE = 1024 * 1024
KILLED = 137

Stream = Literal["stdout", "stderr"]
Limit = Literal["time", "memory", "processes", "disk"]


class Owner(NamedTuple):
    uid: int
    gid: int


@dataclass(frozen=True)
class Completed:
    exit_code: int
    output: str
    """Both streams in the order written. If it was long: its start and its end."""
    dropped_bytes: int = 0
    timed_out: bool = False
    out_of_memory: bool = False
    seconds: float = 0.0
    limit: Limit | None = None
    """The limit that ended the command, if one did."""


@dataclass(frozen=True)
class Mount:
    """A file or folder at `target` in the sandbox. Sources are paths on the machine that runs the sandbox."""

    source: str
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Overlay:
    """`layers`, topmost first, seen at `target`. Writes land in `source`; `work` is the kernel's."""

    source: str
    target: str
    layers: tuple[str, ...]
    work: str

    @property
    def options(self) -> str:
        return f"lowerdir={':'.join(self.layers)},upperdir={self.source},workdir={self.work}"


@dataclass(frozen=True)
class Command:
    line: str
    folder: str
    env: Mapping[str, str]
    merge_streams: bool = True
    stdin: int | None = None
    """A file descriptor whose content the command reads. It never gets the descriptor itself."""

    @property
    def argv(self) -> list[str]:
        """Lines are written for bash, as in a workflow's `run:`; an image may have only sh."""
        merge = "exec 2>&1; " if self.merge_streams else ""
        start = f'{merge}cd "$1" || exit; [ -x /bin/bash ] && exec /bin/bash -c "$2"; exec /bin/sh -c "$2"'
        return ["/bin/sh", "-c", start, "sh", self.folder, self.line]


class Exit(NamedTuple):
    code: int
    limit: Limit | None = None


class Process(Protocol):
    def read(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        """What was written, waiting at most `seconds` for it. None once the command has ended."""

    def passed_limit(self) -> Limit | None:
        """A limit that the command is over, of those that the kernel does not enforce."""

    def end(self) -> Exit:
        """Kill whatever still runs, and return when it is gone."""


Launch = Callable[[Command], Process]


class Sandbox(Protocol):
    name: str
    toolchain: Toolchain
    owner: Owner
    """Who commands run as."""
    workspace_path: str
    """Where the project's own tools expect the checkout."""
    isolated: bool

    def source(self, path: Path) -> str:
        """One of Darner's paths, as the source of a mount."""

    def open(self, mounts: Sequence[Mount | Overlay]) -> AbstractContextManager[Launch]:
        """A way to start commands that see these mounts, parents listed first, and nothing else."""
