"""Brings together the session's change and what the user did in the checkout meanwhile."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from agent.errors import BadInput
from agent.workspace.repository import DISK_SETTINGS, Repository
from agent.workspace.trees import SUBMODULE, SYMLINK, GitEntry
from gates.git import GitFailed


@dataclass(frozen=True)
class Merged:
    # A text in conflict has markers in it. Of any other file in conflict, this has our version.
    tree: str
    conflicts: list[str] = field(default_factory=list)


def merge(repo: Repository, base: str, ours: str, theirs: str) -> Merged:
    """`ours`, with what `theirs` changed since `base`."""
    if base == ours or theirs in (base, ours):
        return Merged(theirs if base == ours else ours)
    old, mine, other = (repo.entries(tree) for tree in (base, ours, theirs))
    updates: dict[str, GitEntry | None] = {}
    conflicts = []
    for path in sorted(old.keys() | other.keys()):
        if other.get(path) in (old.get(path), mine.get(path)):
            continue
        if mine.get(path) == old.get(path):
            updates[path] = other.get(path)
            continue
        updates[path], clean = _merge_file(repo, old.get(path), mine.get(path), other.get(path))
        if not clean:
            conflicts.append(path)
    for path in _in_the_way([path for path, entry in updates.items() if entry], mine.keys() - updates.keys()):
        del updates[path]
        conflicts.append(path)
    with repo.index(ours) as index:
        index.set(updates)
        return Merged(index.write(), conflicts)


def write_checkout(repo: Repository, now: str, wanted: str) -> None:
    """Changes every file or none. The user's index and branches stay as they are."""
    settings = {key: repo.user.config[key] or "true" for key in DISK_SETTINGS if key in repo.user.config}
    with repo.index(now, repo.checkout, settings) as index:
        try:
            index.git("apply", "--whitespace=nowarn", stdin=repo.patch(now, wanted))
        except GitFailed as error:
            raise BadInput(f"The change could not be written, and the session still has it. {error}") from error


def _merge_file(
    repo: Repository, old: GitEntry | None, mine: GitEntry | None, other: GitEntry | None
) -> tuple[GitEntry | None, bool]:
    if not mine or not other or {each.mode for each in (old, mine, other) if each} & {SYMLINK, SUBMODULE}:
        return mine, False
    with tempfile.TemporaryDirectory(dir=repo.scratch) as folder:
        files = [Path(folder, name) for name in ("mine", "old", "other")]
        for file, entry in zip(files, (mine, old, other), strict=True):
            file.write_bytes(repo.git("cat-file", "blob", entry.blob) if entry else b"")
        clean = True
        try:
            repo.git("merge-file", "-L", "yours", "-L", "before", "-L", "darner", *map(str, files))
        except GitFailed:
            clean = False
        blob = repo.git("hash-object", "-w", "--stdin", stdin=files[0].read_bytes()).decode().strip()
    return GitEntry(other.mode if old and mine.mode == old.mode else mine.mode, blob), clean


def _in_the_way(written: Collection[str], kept: Collection[str]) -> list[str]:
    """Files that would replace a folder of ours, or need a folder where we have a file."""
    folders = {str(parent) for path in kept for parent in PurePosixPath(path).parents}
    return [
        path for path in written if path in folders or any(str(each) in kept for each in PurePosixPath(path).parents)
    ]
