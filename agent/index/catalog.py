"""The files of a folder at one moment, with the look-up tables that are built on first use."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname
from typing import TypeVar, cast

from agent.index.facts import FileFacts, Import, Symbol
from agent.index.folder import as_utf8, read_file
from agent.index.roles import Role, assign_roles, read_limit

T = TypeVar("T")
_TOP_BYTES = 5000


class Catalog:
    """Never changed once made, so threads share it freely. An update makes a new one."""

    def __init__(
        self,
        root: Path,
        files: Mapping[str, FileFacts],
        unparsed: frozenset[str],
        parse: Callable[[str, bytes], FileFacts],
    ) -> None:
        self.root = root
        self.unparsed = unparsed
        self._parse = parse
        self.files = dict(sorted(files.items()))
        self._tables: dict[object, object] = {}
        self._parsed_late: dict[str, FileFacts] = {}

    def table(self, build: Callable[["Catalog"], T]) -> T:
        """The result of `build`, worked out once for this catalog."""
        if build not in self._tables:
            self._tables[build] = build(self)
        return cast(T, self._tables[build])

    def source(self, path: str) -> bytes:
        return as_utf8(read_file(self.root, path, read_limit(path)))

    def text(self, path: str) -> str:
        return self.source(path).decode(errors="replace")

    def parsed(self, path: str) -> FileFacts:
        """The file's facts with its symbols and imports, even if it was only scanned as text."""
        if path not in self.unparsed:
            return self.files[path]
        if path not in self._parsed_late:
            self._parsed_late[path] = self._parse(path, self.source(path))
        return self._parsed_late[path]

    def imports(self, path: str) -> list[Import]:
        """Of a file that was only scanned as text, those at its top."""
        if path in self.unparsed:
            return self._parse(path, self.source(path)[:_TOP_BYTES]).imports
        return self.files[path].imports

    def symbols(self, path: str) -> list[Symbol]:
        return self.parsed(path).symbols(path) if path in self.files else []

    @cached_property
    def roles(self) -> dict[str, Role]:
        roles = assign_roles(self.files)
        return {path: Role.FOREIGN if facts.generated else roles[path] for path, facts in self.files.items()}

    def with_role(self, *roles: Role) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """File name -> paths."""
        return group((basename(path), path) for path in self.files)

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        return group((dirname(path), path) for path in self.files)

    @cached_property
    def defining(self) -> dict[str, list[str]]:
        """Name of a symbol -> the files that define one."""
        return group((name, path) for path, facts in self.files.items() for name in facts.names)

    def ending_with(self, tail: str) -> list[str]:
        return [path for path in self.by_name.get(basename(tail), ()) if f"/{path}".endswith(f"/{tail}")]


def group(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def shared_folders(one: str, other: str) -> int:
    """How many leading folders two paths have in common."""
    count = 0
    for left, right in zip(one.split("/")[:-1], other.split("/")[:-1], strict=False):
        if left != right:
            break
        count += 1
    return count


def nearest(path: str, candidates: list[str]) -> list[str]:
    """The candidate that lies closest to `path`, as a list of at most one."""
    if len(candidates) < 2:
        return candidates
    return [max(candidates, key=lambda other: (shared_folders(path, other), -other.count("/")))]
