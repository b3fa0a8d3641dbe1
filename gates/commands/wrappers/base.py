"""What the reader of a wrapper is given, and what it answers with."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gates.commands.purpose import Purpose, purpose_of_name
from gates.commands.shell import Call, ShellArguments, unquote
from gates.commands.table import VALUED_OPTIONS
from gates.manifests import Table, load, text_of

Read = Callable[[str], bytes | None]
"""A file's content by its path from the repository's root; None if there is no such file."""

MAX_FILE_BYTES = 1_000_000
MAX_TEXT = 100_000
"""Variables that refer to each other can double a text at each step. Past this length, it is given up."""


class NotFollowable(Exception):
    """A wrapper's file is beyond the limits, or its tasks refer to each other in a circle."""


@dataclass(frozen=True)
class WrapperCall:
    """A task that a wrapper runs: a package's script, a make target, an environment of tox."""

    tool: str
    task: str
    file: str
    """Where the task is defined."""
    text: str
    """The command that runs the task."""
    folder: str
    """Where that command starts."""
    declared: Purpose | None = None
    """What the task is for, where its definition says more than its name."""

    @property
    def purpose(self) -> Purpose:
        return self.declared or purpose_of_name(self.task)


@dataclass(frozen=True)
class ToolEnvironment:
    """A virtual environment that tox, nox or hatch builds for its commands."""

    tool: str
    name: str
    folder: str
    """From the repository's root. Empty if it is outside the tree, or only the tool can tell."""
    create: str
    """The command that builds it and runs no tests. It starts where the tool's own call does."""


@dataclass(frozen=True)
class TaskBody:
    """The shell text that a task runs."""

    wrapper: WrapperCall
    text: str
    folder: str
    """Where `setup` and `text` start, from the repository's root."""
    setup: tuple[str, ...] = ()
    """Shell lines that give the text the variables that the wrapper would."""
    is_exact: bool = False
    """Running the text means the same as running the task."""
    launcher: str = ""
    """What the wrapper starts each program with, such as `pdm run`."""
    environment: ToolEnvironment | None = None


class Sources:
    """A tree's files. Each is read and parsed once."""

    def __init__(self, read: Read, files: Collection[str] = ()) -> None:
        self.files = files
        self._read = read
        self._data: dict[str, bytes | None] = {}
        self._tables: dict[str, Table] = {}

    def has(self, path: str) -> bool:
        return self._content(path) is not None

    def text(self, path: str) -> str:
        return text_of(self._content(path))

    def table(self, path: str) -> Table:
        if path not in self._tables:
            self._tables[path] = load(path, self._content(path))
        return self._tables[path]

    def first(self, folder: str, names: Sequence[str]) -> str | None:
        """The path of the first of these files that the folder has."""
        return next((path for name in names if self.has(path := join(folder, name))), None)

    def nearest(self, folder: str, names: Sequence[str]) -> str | None:
        """As `first`, going on to the folders above."""
        return next(filter(None, (self.first(each, names) for each in upwards(folder))), None)

    def _content(self, path: str) -> bytes | None:
        if path not in self._data:
            is_inside = not f"{path}/".startswith(("/", "../", "./")) and path.isprintable()
            data = self._read(path) if is_inside else None
            self._data[path] = data if data is None or len(data) <= MAX_FILE_BYTES else None
        return self._data[path]


@dataclass(frozen=True)
class WrapperUse:
    """A call of a program that may be a wrapper."""

    tool: str
    call: Call
    start: int
    """The index of the tool's name among the call's words."""
    sources: Sources
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that are known to be set for it."""

    @property
    def words(self) -> tuple[str, ...]:
        """Its arguments, as written."""
        return self.call.words[self.start + 1 :]

    @property
    def folder(self) -> str:
        return self.call.folder

    def split(self) -> tuple[ShellArguments, tuple[str, ...]]:
        """The tool's own arguments, and the words after `--`."""
        end = self.words.index("--") if "--" in self.words else len(self.words)
        return ShellArguments.parse(self.words[:end], VALUED_OPTIONS.get(self.tool, ())), self.words[end + 1 :]

    def split_filled_in(self) -> tuple[list[str], list[str]]:
        """The words before and after `--`, with the variables that are known filled in."""

        def value(found: re.Match[str]) -> str:
            return self.variables.get(found[1] or found[2], found[0])

        words = [re.sub(r"\$(\w+)|\$\{(\w+)\}", value, word) for word in self.words]
        end = words.index("--") if "--" in words else len(words)
        return words[:end], words[end + 1 :]

    def task_and_arguments(self, *skipped: str) -> tuple[ShellArguments, str, tuple[str, ...]]:
        """For a tool that hands a task all that follows its name: the options before it, the name, and the rest."""
        valued = VALUED_OPTIONS.get(self.tool, frozenset())
        for index, word in enumerate(self.words):
            if not word.startswith("-") and word not in skipped and not (index and self.words[index - 1] in valued):
                rest = tuple(word for word in self.words[index + 1 :] if word != "--")
                return ShellArguments.parse(self.words[:index], valued), unquote(word), rest
        return ShellArguments.parse(self.words, valued), "", ()

    def running(self, task: str, file: str, declared: Purpose | None = None) -> WrapperCall:
        return WrapperCall(self.tool, task, file, " ".join(self.call.words), self.folder, declared)


def join(folder: str, *paths: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *paths))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def upwards(folder: str) -> list[str]:
    """The folder and each above it, up to the repository's root."""
    parts = [] if folder == "." else folder.split("/")
    return ["/".join(parts[:depth]) or "." for depth in range(len(parts), -1, -1)]


def relative(path: str, start: str) -> str:
    return path if path.startswith("/") else posixpath.relpath(f"/root/{path}", f"/root/{start}")


def export(name: str, value: str) -> str:
    """A line that sets a variable to a text in which only `$PWD` and `$PATH` are for the shell to fill in."""
    parts = [part for part in re.split(r"(\$PWD|\$PATH)", value) if part]
    return f"export {name}=" + "".join(
        f'"{part}"' if part in ("$PWD", "$PATH") else shlex.quote(part) for part in parts
    )


def activation(folder: str) -> tuple[str, ...]:
    """The lines that put a virtual environment's programs first."""
    return export("VIRTUAL_ENV", f"$PWD/{folder}"), export("PATH", f"$PWD/{folder}/bin:$PATH")


def environment_purpose(name: str) -> Purpose:
    """An environment of tox or a session of nox runs tests if it is named for them or for a Python."""
    purpose = purpose_of_name(name.partition("(")[0])  # nox's parameters say nothing of it.
    return Purpose.TEST if purpose is Purpose.UNKNOWN and re.match(r"py(?:py)?(?:\d|\b)|\d|\$", name) else purpose


def in_turn(steps: Sequence[str]) -> str:
    """One text for steps that each have a shell of their own, and stop at the first failure."""
    return steps[0] if len(steps) == 1 else " && ".join(f"( {step}\n)" for step in steps)
