"""File access in a folder that a sandbox can write to.

Any part of a path may be a link that the sandbox left. Links are followed here, by hand, only while they stay inside
the folder; the kernel is never allowed to follow one.
"""

import errno
import os
import re
import stat
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from agent.errors import BadInput
from agent.sandbox.base import MEGABYTE, Owner

MAX_LINKS = 40
MAX_DEPTH = 200
MAX_READ_BYTES = 256 * MEGABYTE
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# git also refuses the spellings that mean `.git` on macOS and Windows.
_GIT_NAME = r"(?is)(.*\\)?(\.git|git~1)[. ]*([\\:].*)?"


class PathRefused(BadInput):
    """A path that leaves the folder, is off limits, or is not a regular file."""


def is_git_name(name: str) -> bool:
    return re.fullmatch(_GIT_NAME, name) is not None


class Files:
    """Paths are relative to `root`, or absolute below `alias`. A missing file raises FileNotFoundError."""

    def __init__(
        self, root: Path, *, alias: str | None = None, owner: Owner | None = None, read_only: Collection[str] = ()
    ) -> None:
        self.root = root
        self.read_only = read_only
        self._alias = alias
        self._owner = owner if owner and owner.uid != os.getuid() else None

    def open(self, path: str) -> BinaryIO:
        parts = self._resolve(path)
        with self._parent(path, parts) as folder:
            _regular_mode(folder, parts[-1], path)
            descriptor = os.open(parts[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        return os.fdopen(descriptor, "rb")

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            if os.fstat(file.fileno()).st_size > MAX_READ_BYTES:
                raise PathRefused(f"{path} is larger than {MAX_READ_BYTES // MEGABYTE} MB.")
            return file.read()

    def exists(self, path: str) -> bool:
        """Whether there is a file or a folder."""
        with suppress(OSError):
            mode = self.root.joinpath(*self._resolve(path)).lstat().st_mode
            return stat.S_ISREG(mode) or stat.S_ISDIR(mode)
        return False

    def write(self, path: str, data: bytes) -> None:
        """Replace or create a file, all at once. It keeps its permissions."""
        parts = self._writable(path, follow=True)
        with self._parent(path, parts, create=True) as folder:
            mode = 0o644
            with suppress(FileNotFoundError):
                mode = _regular_mode(folder, parts[-1], path) & 0o777
            draft = f".darner-{uuid.uuid4().hex}"
            try:
                with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=folder), "wb") as file:
                    file.write(data)
                    os.fchmod(file.fileno(), mode)
                self._give(draft, folder)
                os.replace(draft, parts[-1], src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)
            forget_bytecode(folder, parts[-1])

    def delete(self, path: str) -> None:
        """Remove a file, or a link itself."""
        parts = self._writable(path, follow=False)
        with self._parent(path, parts) as folder:
            os.unlink(parts[-1], dir_fd=folder)
            forget_bytecode(folder, parts[-1])

    def move(self, source: str, target: str) -> None:
        old, new = self._writable(source, follow=False), self._writable(target, follow=False)
        with self._parent(source, old) as old_folder:
            if stat.S_ISDIR(os.lstat(old[-1], dir_fd=old_folder).st_mode):
                raise PathRefused(f"{source} is a folder. Move its files one by one.")
            with self._parent(target, new, create=True) as new_folder:
                os.replace(old[-1], new[-1], src_dir_fd=old_folder, dst_dir_fd=new_folder)
                # With its old time, make and cargo would take the file for built.
                os.utime(new[-1], dir_fd=new_folder, follow_symlinks=False)
                forget_bytecode(new_folder, new[-1])

    def glob(self, pattern: str) -> list[str]:
        """The regular files that match, sorted. `**` stands for any number of folders."""
        parts = [part for part in self._relative(pattern).split("/") if part not in ("", ".")]
        if ".." in parts:
            raise PathRefused(f"{pattern} leads outside the workspace.")
        return sorted(set(_matches(self.root, "", [*parts, "*"] if parts[-1:] == ["**"] else parts)))

    def _relative(self, path: str) -> str:
        if self._alias and f"{path}/".startswith(f"{self._alias}/"):
            return path.removeprefix(self._alias).lstrip("/")
        if path.startswith("/"):
            raise PathRefused(f"{path} is outside the workspace.")
        return path

    def _resolve(self, path: str, *, follow: bool = True) -> list[str]:
        """The path's parts, with no link among them (the last one aside, unless `follow`)."""
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", path):
            raise PathRefused(f"{path!r} is not a valid path.")
        pending = _reversed_parts(self._relative(path))
        parts: list[str] = []
        links = 0
        while pending:
            part = pending.pop()
            if is_git_name(part):
                raise PathRefused(f"{path} is inside .git, which is off limits.")
            if (part == ".." and not parts) or links > MAX_LINKS or len(parts) > MAX_DEPTH:
                raise PathRefused(f"{path} does not lead to a place inside the workspace.")
            if part == "..":
                parts.pop()
            elif (pending or follow) and (target := _link_target(self.root.joinpath(*parts, part))):
                links += 1
                pending += _reversed_parts(self._relative(target))
                parts = [] if target.startswith("/") else parts
            else:
                parts.append(part)
        return parts

    def _writable(self, path: str, *, follow: bool) -> list[str]:
        parts = self._resolve(path, follow=follow)
        for folder in self.read_only:
            if f"{'/'.join(parts)}/".startswith(f"{folder}/"):
                raise PathRefused(f"{path} is in the submodule {folder}, which belongs to another repository.")
        return parts

    @contextmanager
    def _parent(self, path: str, parts: Sequence[str], *, create: bool = False) -> Iterator[int]:
        """The open folder that holds the last part."""
        if not parts:
            raise PathRefused(f"{path or '.'} is a folder.")
        folder = os.open(self.root, _FOLDER)
        try:
            for part in parts[:-1]:
                if create:
                    self._make_folder(part, folder)
                folder, above = os.open(part, _FOLDER, dir_fd=folder), folder
                os.close(above)
            yield folder
        except FileNotFoundError:
            raise FileNotFoundError(errno.ENOENT, "No such file", path) from None
        except OSError as error:
            raise PathRefused(f"{path}: {error.strerror}.") from error
        finally:
            os.close(folder)

    def _make_folder(self, name: str, parent: int) -> None:
        with suppress(FileNotFoundError):
            if not stat.S_ISCHR(os.lstat(name, dir_fd=parent).st_mode):
                return
            os.unlink(name, dir_fd=parent)
        with suppress(FileExistsError):
            os.mkdir(name, dir_fd=parent)
        self._give(name, parent)

    def _give(self, name: str, folder: int) -> None:
        if self._owner:
            os.chown(name, *self._owner, dir_fd=folder, follow_symlinks=False)


def forget_bytecode(folder: int, name: str) -> None:
    """Python trusts bytecode whose source has the same size and the same time, to the second."""
    if not name.endswith(".py"):
        return
    with suppress(OSError):
        cache = os.open("__pycache__", _FOLDER, dir_fd=folder)
        try:
            for compiled in [entry.name for entry in os.scandir(cache)]:
                if compiled.startswith(name.removesuffix("py")):
                    os.unlink(compiled, dir_fd=cache)
        finally:
            os.close(cache)


def _regular_mode(folder: int, name: str, path: str) -> int:
    mode = os.lstat(name, dir_fd=folder).st_mode
    if stat.S_ISCHR(mode):  # An overlay's mark for a deleted file.
        raise FileNotFoundError(path)
    if not stat.S_ISREG(mode):
        raise PathRefused(f"{path} is {'a folder' if stat.S_ISDIR(mode) else 'not a regular file'}.")
    return mode


def _reversed_parts(path: str) -> list[str]:
    return [part for part in reversed(path.split("/")) if part not in ("", ".")]


def _link_target(path: Path) -> str | None:
    with suppress(OSError):
        return str(path.readlink())
    return None


def _matches(root: Path, folder: str, parts: Sequence[str]) -> Iterator[str]:
    if not parts or folder.count("/") > MAX_DEPTH:
        return
    first, *rest = parts
    if first == "**":
        yield from _matches(root, folder, rest)
    with suppress(OSError):
        for entry in list(os.scandir(root / folder)):
            if not (entry.name == first or fnmatchcase(entry.name, first)) or is_git_name(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _matches(root, f"{folder}{entry.name}/", parts if first == "**" else rest)
            elif not rest and entry.is_file(follow_symlinks=False):
                yield folder + entry.name
