"""List and read the files of a folder that is not trusted. No link is followed and no program is run."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from pathlib import Path

from agent.config.text import decode
from agent.index.roles import MAX_TEXT_BYTES

_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", ".tox", ".nox", ".gradle", ".next"}
)
# Virtual environments and tools' caches (Cargo's target folder among them) mark themselves.
_SKIP_MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
_SNIFFED_BYTES = 8000
_CONTROL = re.compile("[\x00-\x08]")


def list_files(root: Path) -> Iterator[str]:
    """The regular files below `root`, leaving out what its .gitignore files name."""
    from agent.workspace.gitignore import IgnoreRules  # Slow to import, and not needed where git lists the files.

    pending = [("", IgnoreRules("", bytes))]
    while pending:
        prefix, rules = pending.pop()
        entries = _entries(f"{root}/{prefix}")
        if prefix and not _SKIP_MARKERS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            rules = IgnoreRules(prefix, partial(read_file, root, f"{prefix}.gitignore", MAX_TEXT_BYTES), rules)
        for name, entry in entries.items():
            path = prefix + name
            if name in _SKIPPED_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                if not rules.ignore(f"{path}/"):
                    pending.append((f"{path}/", rules))
            elif entry.is_file(follow_symlinks=False) and not rules.ignore(path):
                yield path


def read_files(root: Path, limits: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """The start of each file, up to its limit. Left out is whatever is no regular file inside `root`, or is linked."""
    with closing(_Descent(root)) as descent:
        for folder, paths in groupby(sorted(limits), key=lambda path: path.rpartition("/")[0]):
            with suppress(OSError, ValueError):
                descriptor = descent.to(folder)
                for path in paths:
                    if (
                        path[:1] != "/"
                        and (data := _read(descriptor, path.rpartition("/")[2], limits[path])) is not None
                    ):
                        yield path, data


def read_file(root: Path, path: str, limit: int) -> bytes:
    return dict(read_files(root, {path: limit})).get(path, b"")


def as_utf8(data: bytes) -> bytes:
    """The text as UTF-8 with plain line ends; empty for a binary file."""
    has_nul = b"\0" in data[:_SNIFFED_BYTES]
    if data.isascii() and b"\r" not in data and not has_nul:
        return data
    # NUL bytes are normal in UTF-16, but decode to no control characters there.
    if has_nul and _CONTROL.search(decode(data[:_SNIFFED_BYTES])):
        return b""
    return decode(data).encode(errors="replace")


class _Descent:
    """Opens folders step by step, so that one which is swapped for a link meanwhile is not followed either."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names: list[str] = []
        self._descriptors: list[int] = []

    def to(self, folder: str) -> int:
        """The steps that it shares with the previous folder are not taken again."""
        names = folder.split("/") if folder else []
        if not self._descriptors:
            self._descriptors.append(os.open(self._root, os.O_RDONLY | os.O_DIRECTORY))
        while self._names != names[: len(self._names)]:
            self._names.pop()
            os.close(self._descriptors.pop())
        for name in names[len(self._names) :]:
            if name in ("", ".."):
                raise ValueError(f"{folder} is outside {self._root}")
            flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
            self._descriptors.append(os.open(name, flags, dir_fd=self._descriptors[-1]))
            self._names.append(name)
        return self._descriptors[-1]

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)


def _read(folder: int, name: str, limit: int) -> bytes | None:
    try:
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if not stat.S_ISREG(status.st_mode):
            return None
        if not limit or not status.st_size:
            return b""
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            return os.read(descriptor, min(limit, status.st_size))
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return None


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}
