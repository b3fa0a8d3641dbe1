"""Reads and builds trees in a git directory. Every operation has an index of its own, so threads do not collide."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from agent.errors import BadInput
from agent.workspace.files import PathRefused
from gates.git import Git, GitFailed, join_names, run_git

REGULAR, SYMLINK, SUBMODULE = "100644", "120000", "160000"
# Such a name never comes to mean another object.
_ID = r"([0-9a-f]{40}|[0-9a-f]{64})"
_NAMED_BY_ID = _ID + r"\^\{(tree|commit)\}"

Status = Literal["added", "modified", "deleted", "renamed"]
STATUSES: dict[str, Status] = {"A": "added", "M": "modified", "T": "modified", "D": "deleted", "R": "renamed"}


class GitEntry(NamedTuple):
    mode: str
    blob: str


@dataclass(frozen=True)
class PathChange:
    path: str
    old_path: str | None
    """Only for a rename."""
    status: Status
    mode: str
    """Such as `100755`. For a deleted path, the mode and blob that it had."""
    blob: str


@dataclass(frozen=True)
class TemporaryIndex:
    """A temporary index, and git at work on it."""

    path: Path
    git: Callable[..., bytes]

    def set(self, entries: Mapping[str, GitEntry | None]) -> None:
        removed = [path for path, entry in entries.items() if entry is None]
        if removed:
            zeros = "0" * len(self.git("hash-object", "--stdin").strip())
            self.git("update-index", "-z", "--index-info", stdin=join_names(f"0 {zeros}\t{path}" for path in removed))
        lines = (f"{entry.mode} {entry.blob}\t{path}" for path, entry in entries.items() if entry)
        self.git("update-index", "-z", "--replace", "--index-info", stdin=join_names(lines))

    def add(self, paths: Iterable[str]) -> None:
        """Take these files as they are in the working tree."""
        self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=join_names(paths))

    def write(self) -> str:
        return self.git("write-tree").decode().strip()


class Trees:
    def __init__(self, git_dir: Path, config: Mapping[str, str]) -> None:
        self.git_dir = git_dir
        self._config = config
        self._found: dict[str, str] = {}
        self._empty_tree = ""
        # A proof copies each of its four trees several times.
        self._listings = lru_cache(maxsize=4)(self._list)

    def git(self, *args: str, stdin: bytes | None = None, env: Mapping[str, str] = {}) -> bytes:
        """Run git in Darner's own git directory. Raises GitFailed, a BadInput."""
        return run_git(self.git_dir, *args, stdin=stdin, env=env, config=self._config)

    def lookup(self, name: str) -> str | None:
        """The id of the object with this name, if it is here."""
        if name in self._found:
            return self._found[name]
        try:
            found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", name).decode().strip()
        except GitFailed:
            return None
        if re.fullmatch(_NAMED_BY_ID, name):
            self._found[name] = found
        return found

    def tree_of(self, rev: str) -> str:
        tree = self.lookup(f"{rev}^{{tree}}")
        if tree is None:
            raise BadInput(f"{rev} is not a commit or a tree of this repository.")
        return tree

    def empty_tree(self) -> str:
        self._empty_tree = self._empty_tree or self.git("mktree").decode().strip()
        return self._empty_tree

    def read(self, tree: str, path: str) -> bytes | None:
        try:
            return self.git("cat-file", "blob", f"{tree}:{path}")
        except GitFailed:
            return None

    def entries(self, tree: str) -> Mapping[str, GitEntry]:
        """Every file, link and submodule."""
        return self._listings(tree) if re.fullmatch(_ID, tree) else self._list(tree)

    def _list(self, tree: str) -> Mapping[str, GitEntry]:
        return {each.path: GitEntry(each.mode, each.blob) for each in Git(self.git).entries(tree)}

    def list_files(self, tree: str) -> list[str]:
        return [path for path, entry in self.entries(tree).items() if entry.mode != SUBMODULE]

    def changes(self, old: str, new: str) -> list[PathChange]:
        found = []
        for letter, before, after in Git(self.git).raw_diff(old, new):
            kept = before if letter == "D" else after
            old_path = before.path if letter == "R" else None
            found.append(PathChange(after.path, old_path, STATUSES[letter], kept.mode, kept.blob))
        return found

    def patch(self, old: str, new: str) -> bytes:
        return self.git("diff-tree", "-r", "-p", "-M", "--binary", old, new)

    def apply(self, tree: str, patch: bytes) -> str:
        with self.index(tree) as index:
            if patch.strip():
                index.git("apply", "--cached", "--whitespace=nowarn", stdin=patch)
            return index.write()

    def graft(self, tree: str, source: str, paths: Iterable[str]) -> str:
        """`tree`, with these paths as they are in `source`. Those that it lacks are removed."""
        entries = self.entries(source)
        with self.index(tree) as index:
            index.set({path: entries.get(path) for path in paths})
            return index.write()

    def with_files(self, tree: str, files: Mapping[str, bytes | None]) -> str:
        """`tree`, with these contents. A file keeps its mode; None removes it."""
        before = self.entries(tree)
        entries: dict[str, GitEntry | None] = dict.fromkeys(files)
        for path, data in files.items():
            if {"", ".", "..", ".git"} & set(path.lower().split("/")):
                raise PathRefused(f"{path} cannot be a path in a repository.")
            if data is not None:
                blob = self.git("hash-object", "-w", "--stdin", stdin=data).decode().strip()
                entries[path] = GitEntry(before[path].mode if path in before else REGULAR, blob)
        with self.index(tree) as index:
            index.set(entries)
            return index.write()

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        parents = ["-p", parent] if parent else []
        return self.git("commit-tree", f"{tree}^{{tree}}", *parents, stdin=os.fsencode(message)).decode().strip()

    @contextmanager
    def index(
        self, tree: str | None, work_tree: Path | None = None, config: Mapping[str, str] = {}
    ) -> Iterator[TemporaryIndex]:
        with tempfile.TemporaryDirectory(dir=self.git_dir) as folder:
            path = Path(folder, "index")
            env = {"GIT_INDEX_FILE": str(path), **({"GIT_WORK_TREE": str(work_tree)} if work_tree else {})}
            index = TemporaryIndex(path, partial(run_git, self.git_dir, env=env, config={**self._config, **config}))
            if tree:
                index.git("read-tree", tree)
            yield index


def make_git_dir(folder: Path, *, head: str, refs: Mapping[str, str], stores: Iterable[str], config: str) -> None:
    """A git directory that borrows its objects from `stores`."""
    for part in ("objects/info", "objects/pack", "refs/heads", "info"):
        (folder / part).mkdir(parents=True)
    sha256 = any(len(commit) == 64 for commit in (*refs.values(), head) if " " not in commit)
    extensions = "[extensions]\nobjectFormat = sha256\n" if sha256 else ""
    files = {
        "HEAD": f"{head}\n",
        "config": f"[core]\nrepositoryFormatVersion = {int(sha256)}\n{config}{extensions}",
        "packed-refs": "".join(f"{commit} {name}\n" for name, commit in refs.items()),
        "objects/info/alternates": "".join(f"{store}\n" for store in stores),
    }
    for name, text in files.items():
        (folder / name).write_bytes(os.fsencode(text))
