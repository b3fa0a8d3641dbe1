"""A change as plain data: what every gate reads."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from gates.git import ABSENT, FILE, SUBMODULE, SYMLINK, Git, GitTree, PathEntry, run_git
from gates.hunks import Hunk, compare
from gates.text import decode, is_binary, split_lines

_RENAME_SIMILARITY = 0.5  # git's default


class Tree(Protocol):
    def paths(self) -> list[str]: ...

    def read(self, path: str) -> bytes | None: ...


@dataclass(frozen=True)
class FileChange:
    """One file. An added file has no `old` and no `old_path`; a deleted one has no `new` and keeps its `path`."""

    path: str
    old_path: str | None
    old: bytes | None
    new: bytes | None
    mode: str = FILE
    git_hunks: tuple[Hunk, ...] | None = None

    @property
    def is_renamed(self) -> bool:
        return self.old_path not in (None, self.path)

    @property
    def is_symlink(self) -> bool:
        return self.mode == SYMLINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE

    @cached_property
    def is_binary(self) -> bool:
        return is_binary(self.new or b"")

    @cached_property
    def old_text(self) -> str:
        """Return the text before the change; empty where the file is absent or binary."""
        return "" if is_binary(self.old or b"") else decode(self.old or b"")

    @cached_property
    def new_text(self) -> str:
        """Return the text after the change; empty where the file is absent or binary."""
        return "" if self.is_binary else decode(self.new or b"")

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        if self.git_hunks is not None and self.old_text and self.new_text:
            return self.git_hunks
        return compare(split_lines(self.old_text), split_lines(self.new_text))

    @cached_property
    def added_lines(self) -> list[tuple[int, str]]:
        lines = split_lines(self.new_text)
        return [(number, lines[number - 1]) for hunk in self.hunks for number in hunk.added if number <= len(lines)]

    @cached_property
    def removed_lines(self) -> list[tuple[int, str]]:
        lines = split_lines(self.old_text)
        return [(number, lines[number - 1]) for hunk in self.hunks for number in hunk.removed if number <= len(lines)]

    def lines_in_place_of(self, old_line: int) -> range:
        """Return the lines that replaced a line of the base, or the one line where it now stands."""
        earlier = (hunk for hunk in reversed(self.hunks) if hunk.removed.start <= old_line)
        hunk = next(earlier, Hunk(range(0), range(0)))
        line = old_line - hunk.removed.stop + hunk.added.stop
        return hunk.added if old_line in hunk.removed else range(line, line + 1)


@dataclass(frozen=True)
class Change:
    files: tuple[FileChange, ...]
    base: Tree
    head: Tree
    # Where rules and ignore files come from, if not the base: a branch that left long ago answers to today's.
    trusted: Tree | None = None
    # What the change was asked to do, where that is known: the text of its issue.
    task: str = ""

    @property
    def policy_tree(self) -> Tree:
        return self.trusted or self.base

    def read_base(self, path: str) -> bytes | None:
        return self.base.read(path)

    def read_head(self, path: str) -> bytes | None:
        return self.head.read(path)

    def commits(self) -> Iterator[tuple[str, list[FileChange]]]:
        """Yield what each commit on the way changed, oldest first; nothing where `files` is the whole story."""
        if not (isinstance(self.base, GitTree) and isinstance(self.head, GitTree)):
            return
        git = self.head.git
        commits = git.commits(self.base.revision, self.head.revision)
        if len(commits) < 2:
            return
        for commit, parents in commits:
            first, *others = parents or [git.empty_tree()]
            pairs = git.differences(first, commit)
            for parent in others:  # A merge answers only for files that it took from neither side.
                differing = {new.path for _, new in git.differences(parent, commit)}
                pairs = [(old, new) for old, new in pairs if new.path in differing]
            yield commit, _read_files(git, first, commit, pairs)

    @classmethod
    def from_git(cls, git_dir: Path, base: str, head: str) -> "Change":
        """Read the change between two commits or trees."""
        return cls.between(Git(partial(run_git, git_dir)), base, head)

    @classmethod
    def between(cls, git: Git, base: str, head: str, trusted: str | None = None) -> "Change":
        files = _read_files(git, base, head, git.differences(base, head))
        return cls(tuple(files), GitTree(git, base), GitTree(git, head), GitTree(git, trusted) if trusted else None)

    @classmethod
    def from_contents(cls, before: Mapping[str, bytes | str], after: Mapping[str, bytes | str]) -> "Change":
        """Make a change of two whole trees in memory: a path that only `before` has was deleted or renamed."""
        old, new = _as_bytes(before), _as_bytes(after)
        gone = {path: data for path, data in old.items() if path not in new}
        files = []
        for path, data in new.items():
            if path in old:
                if old[path] != data:
                    files.append(FileChange(path, path, old[path], data))
            elif source := _renamed_from(data, gone):
                files.append(FileChange(path, source, gone.pop(source), data))
            else:
                files.append(FileChange(path, None, None, data))
        files += [FileChange(path, path, data, None, ABSENT) for path, data in gone.items()]
        return cls(tuple(sorted(files, key=lambda file: file.path)), _MemoryTree(old), _MemoryTree(new))


@dataclass(frozen=True)
class _MemoryTree:
    contents: Mapping[str, bytes]

    def paths(self) -> list[str]:
        return sorted(self.contents)

    def read(self, path: str) -> bytes | None:
        return self.contents.get(path)


def _read_files(git: Git, base: str, head: str, pairs: list[tuple[PathEntry, PathEntry]]) -> list[FileChange]:
    blobs = git.blobs(entry.blob for pair in pairs for entry in pair if entry.mode not in (ABSENT, SUBMODULE))
    hunks = git.hunks(base, head)

    def content(entry: PathEntry) -> bytes | None:
        return None if entry.mode == ABSENT else blobs.get(entry.blob, b"")

    return [
        FileChange(
            path=new.path,
            old_path=None if old.mode == ABSENT else old.path,
            old=content(old),
            new=content(new),
            mode=new.mode,
            git_hunks=() if old.blob == new.blob else hunks.get((old.blob, new.blob)),
        )
        for old, new in pairs
    ]


def _as_bytes(tree: Mapping[str, bytes | str]) -> dict[str, bytes]:
    return {path: data.encode() if isinstance(data, str) else data for path, data in tree.items()}


def _renamed_from(data: bytes, gone: Mapping[str, bytes]) -> str | None:
    lines = data.splitlines()
    scores = {path: difflib.SequenceMatcher(None, old.splitlines(), lines).ratio() for path, old in gone.items()}
    return max((path for path in scores if scores[path] >= _RENAME_SIMILARITY), key=scores.__getitem__, default=None)
