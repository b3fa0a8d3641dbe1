"""Keeps the tracked files of a copy and a git tree in step, in both directions."""

import os
import shutil
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from agent.sandbox.base import Owner
from agent.workspace import lfs
from agent.workspace.files import forget_bytecode
from agent.workspace.repository import Repository
from agent.workspace.scan import Stamp, folders_of, scan, stamp
from agent.workspace.scratch import give, remove
from agent.workspace.trees import SUBMODULE, GitEntry
from gates.git import join_names


class TrackedFiles:
    """No command may run in the copy while a method does."""

    def __init__(
        self, repo: Repository, root: Path, owner: Owner, ignored: Collection[str], more_excludes: bytes = b""
    ) -> None:
        self.submodules: set[str] = set()
        self._repo = repo
        self._root = root
        self._owner = owner
        self._ignored = set(ignored)
        self._excludes = repo.user.excludes + more_excludes
        self._tree = repo.empty_tree()
        self._stamps: dict[str, Stamp] = {}

    @property
    def tree(self) -> str:
        """As of the last snapshot or restore."""
        return self._tree

    @property
    def paths(self) -> list[str]:
        return sorted(self._repo.entries(self._tree))

    def snapshot(self) -> str:
        found = self._scan()
        changed = [path for path, now in found.items() if self._stamps.get(path) != now]
        removed = self._stamps.keys() - found.keys()
        if changed or removed:
            for path in changed:
                self._make_readable(path, found)
            with self._repo.index(self._tree, self._root) as index:
                index.set(dict.fromkeys(removed))
                index.add(path for path in changed if not self._is_smudged(path))
                self._tree = index.write()
            self._stamps = found
        return self._tree

    def survey(self) -> tuple[dict[str, tuple[GitEntry, int]], set[str]]:
        """Find the files that nothing has written to, each with its time, and all the files that are not ignored."""
        found, entries = self._scan(), self._repo.entries(self._tree)
        intact = [path for path, now in found.items() if self._stamps.get(path) == now and path in entries]
        return {path: (entries[path], os.lstat(f"{self._root}/{path}").st_mtime_ns) for path in intact}, set(found)

    def restore(self, tree: str, *, save_index: Path | None = None, times: Mapping[str, int] = {}) -> None:
        """Write only the files that differ from `tree`, so that they alone look new to a build tool.

        Those in `times` get that time, in nanoseconds, and do not look new either.
        """
        tree = self._repo.tree_of(tree)
        self._repo.fetch_files(tree)
        before, entries = self._repo.entries(self._tree) if self._stamps else {}, self._repo.entries(tree)
        wanted = {path for path, entry in entries.items() if entry.mode != SUBMODULE}
        found = self._scan()
        self._stamps = {
            path: now
            for path, now in found.items()
            if path in wanted and self._stamps.get(path) == now and before.get(path) == entries[path]
        }
        outdated, folders = found.keys() - self._stamps.keys(), folders_of(wanted)
        self._remove(outdated, keep=folders)
        self._write(tree, sorted(wanted - self._stamps.keys()), save_index, times)
        self._tree = tree
        self.submodules.clear()
        self.submodules.update(entries.keys() - wanted)
        if any(path.endswith(".gitignore") for path in outdated):  # What only the old rules ignored now shows.
            self._remove(self._scan().keys() - wanted, keep=folders)

    def _scan(self) -> dict[str, Stamp]:
        return scan(self._root, self._stamps, self._excludes, self._ignored | self.submodules)

    def _remove(self, paths: Collection[str], *, keep: Collection[str]) -> None:
        for path in paths:
            folder = os.open((self._root / path).parent, os.O_RDONLY)
            try:
                os.unlink(Path(path).name, dir_fd=folder)
                forget_bytecode(folder, Path(path).name)
            finally:
                os.close(folder)
        # Python would import an emptied folder as a namespace package.
        for emptied in sorted(folders_of(paths) - set(keep), reverse=True):
            remove(self._root / emptied / "__pycache__")
            with suppress(OSError):
                (self._root / emptied).rmdir()

    def _write(self, tree: str, paths: list[str], save_index: Path | None, times: Mapping[str, int]) -> None:
        with self._repo.index(tree, self._root) as index:
            index.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=join_names(paths))
            for path in times.keys() & paths:
                os.utime(f"{self._root}/{path}", ns=(times[path], times[path]), follow_symlinks=False)
            if times:
                index.git("update-index", "-q", "--refresh")
            if save_index:
                give(index.path.rename(save_index), self._owner)
        if store := self._repo.lfs_store():
            for path in paths:
                self._smudge(self._root / path, store)
        for path in (*folders_of(paths), *paths):
            give(f"{self._root}/{path}", self._owner)
        self._stamps |= {path: stamp(os.lstat(f"{self._root}/{path}")) for path in paths}

    def _make_readable(self, path: str, found: dict[str, Stamp]) -> None:
        file = self._root / path
        if not file.is_symlink() and not os.access(file, os.R_OK):
            file.chmod(file.stat().st_mode | stat.S_IRUSR)
            found[path] = stamp(file.stat())

    def _smudge(self, file: Path, store: Path) -> None:
        status = file.lstat()
        may_be_pointer = stat.S_ISREG(status.st_mode) and status.st_size in lfs.POINTER_BYTES
        if may_be_pointer and (content := lfs.stored_content(store, file.read_bytes())):
            shutil.copyfile(content, file)

    def _is_smudged(self, path: str) -> bool:
        return self._repo.is_smudged(self._tree, path, self._root)
