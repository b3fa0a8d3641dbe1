"""Lists the files of a copy without git, which must not be let loose on what a sandbox left.

git would run the hooks of a repository planted there, and wait for ever on a pipe named `.gitignore`.
"""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from agent.workspace.files import MAX_DEPTH, is_git_name
from agent.workspace.gitignore import IgnoreRules

MAX_RULES_BYTES = 1 << 20
MAX_PATH_BYTES = 3000

Stamp = tuple[int, int, int, int, int]
"""Differs after any write to a file: no process can set the time of its last change of status."""


def stamp(status: os.stat_result) -> Stamp:
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def scan(root: Path, tracked: Collection[str], excludes: bytes, foreign: Collection[str]) -> dict[str, Stamp]:
    """Every tracked file and link that exists, and every other that is neither ignored nor in a `foreign` path."""
    tracked_folders = folders_of(tracked)
    found = {}
    pending = [("", IgnoreRules("", lambda: excludes))]
    while pending:
        folder, rules = pending.pop()
        entries = _entries(f"{root}/{folder}")
        if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
            rules = IgnoreRules(folder, partial(_read_rules, root / folder / ".gitignore"), rules)
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                if path in tracked_folders or (
                    _may_be_added(path, entry.name, foreign) and not rules.ignore(f"{path}/")
                ):
                    pending.append((f"{path}/", rules))
            elif not (entry.is_symlink() or entry.is_file(follow_symlinks=False)):
                _defuse(entry)
            elif path in tracked or (_may_be_added(path, entry.name, foreign) and not rules.ignore(path)):
                found[path] = stamp(entry.stat(follow_symlinks=False))
    return found


def folders_of(paths: Collection[str]) -> set[str]:
    """Every folder above any of the paths, the root aside."""
    folders: set[str] = set()
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


def _may_be_added(path: str, name: str, foreign: Collection[str]) -> bool:
    within_reach = path.count("/") < MAX_DEPTH and len(os.fsencode(path)) < MAX_PATH_BYTES
    return within_reach and path not in foreign and not is_git_name(name)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        Path(folder).chmod(stat.S_IRWXU)
    return list(os.scandir(folder))


def _defuse(entry: os.DirEntry[str]) -> None:
    if entry.name == ".gitattributes":
        Path(entry.path).unlink()


def _read_rules(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(MAX_RULES_BYTES)
    return b""
