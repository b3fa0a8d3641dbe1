"""The files beneath every copy: what the checkout ignores (dependencies, generated files), and its submodules."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from agent.sandbox.base import MEGABYTE, Owner
from agent.sandbox.credentials import is_credential_file
from agent.sandbox.survey import is_venv
from agent.workspace.repository import Repository
from agent.workspace.scan import folders_of
from agent.workspace.scratch import give
from agent.workspace.trees import SUBMODULE

# Remembered results could outlive the code that gave them.
LEFT_OUT = (
    ".git",
    ".darner",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".eslintcache",
)
# Below these, a `credentials` folder or a `.pem` file is part of a library.
DEPENDENCIES = ("node_modules", "site-packages", "vendor", "target", ".tox", ".nox", ".yarn")
SEARCH_DEPTH = 3
SMALL_FILES, SMALL_BYTES = 200, 16 * MEGABYTE


@dataclass(frozen=True)
class IgnoredFiles:
    checkout: Path
    paths: frozenset[str]
    """Shown, with all that they hold except `hidden`."""
    hidden: frozenset[str]

    @classmethod
    def find(cls, repo: Repository) -> "IgnoredFiles":
        head = repo.entries("HEAD") if repo.lookup("HEAD") else {}
        listed = {*repo.ignored(), *(path for path, entry in head.items() if entry.mode == SUBMODULE)}
        paths = {
            path
            for path in listed
            if listed.isdisjoint(folders_of([path]))
            and not _is_left_out(repo.checkout / path)
            and not repo.scratch.is_relative_to(repo.checkout / path)
        }
        hidden = (found for path in paths for found in _left_out_within(repo.checkout / path, SEARCH_DEPTH))
        return cls(repo.checkout, frozenset(paths), frozenset(str(path.relative_to(repo.checkout)) for path in hidden))

    def are_small(self) -> bool:
        """Whether copying them costs less than a mount."""
        size = 0
        for count, (_, status) in enumerate(self._walk()):
            size += status.st_size
            if count > SMALL_FILES or size > SMALL_BYTES:
                return False
        return True

    def copy_into(self, root: Path, owner: Owner) -> None:
        """Copy them beneath the tracked files in `root`. They keep their times, and so look older than those."""
        folders = {""}
        above = ((folder, stat.S_IFDIR) for folder in sorted(folders_of(self.paths)))
        for path, mode in chain(above, ((path, status.st_mode) for path, status in self._walk())):
            target = root / path
            if path.rpartition("/")[0] not in folders:  # A tracked file or link has taken its folder's name.
                continue
            if not os.path.lexists(target):
                with suppress(PermissionError, FileNotFoundError):
                    _copy(self.checkout / path, target, mode, owner)
            if target.is_dir() and not target.is_symlink():
                folders.add(path)

    def write_mask(self, mask: Path) -> None:
        """Make the overlay layer that, laid over the checkout, leaves only these files to be seen."""
        above = folders_of(self.paths)
        covered = set(self.hidden)
        for folder in ("", *above):
            with suppress(OSError):
                covered.update(str(Path(folder, entry.name)) for entry in (self.checkout / folder).iterdir())
        for path in covered - above - self.paths:
            (mask / path).parent.mkdir(parents=True, exist_ok=True)
            os.mknod(mask / path, stat.S_IFCHR, os.makedev(0, 0))

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """Folders come before what they hold."""
        pending = list(self.paths)
        while pending:
            path = pending.pop()
            with suppress(OSError):
                status = (self.checkout / path).lstat()
                if stat.S_ISDIR(status.st_mode):
                    inner = (f"{path}/{entry.name}" for entry in (self.checkout / path).iterdir())
                    pending.extend(entry for entry in inner if entry not in self.hidden)
                yield path, status


def _copy(source: Path, target: Path, mode: int, owner: Owner) -> None:
    if stat.S_ISDIR(mode):
        target.mkdir()
    elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        shutil.copy2(source, target, follow_symlinks=False)
    give(target, owner)


def _is_left_out(path: Path) -> bool:
    if path.name in LEFT_OUT or path.suffix == ".pyc":
        return True
    with suppress(OSError):
        return path.is_socket() or path.is_fifo() or (is_credential_file(path.name) and not is_venv(path))
    return True


def _left_out_within(folder: Path, depth: int) -> Iterable[Path]:
    if not depth or folder.is_symlink():
        return
    holds_libraries = folder.name in DEPENDENCIES or is_venv(folder)
    with suppress(OSError):
        for path in folder.iterdir():
            if not (holds_libraries and path.is_dir()):
                yield from [path] if _is_left_out(path) else _left_out_within(path, depth - 1)
