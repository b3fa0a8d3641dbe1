"""Reads the manifests of any tree, and knows whose declarations Darner may fetch packages for."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from agent.install.declarations import ManifestFile, Manifests, Wanted, declares_packages, find_wanted
from agent.install.python import VENVS
from agent.workspace.repository import Repository
from agent.workspace.trees import SUBMODULE, SYMLINK
from gates.git import Git, split_names
from gates.manifests import text_of

# How far back a manifest is looked for in the history of the commits that people wrote.
_MOST_COMMITS = 500


class TreeManifests:
    def __init__(self, repo: Repository, trusted_commits: Sequence[str]) -> None:
        """Packages may be fetched for `trusted_commits` and their history."""
        self._repo = repo
        self._commits = list(trusted_commits)
        self._granted: list[str] = []
        self._files: dict[tuple[str, str], ManifestFile] = {}
        self.of = lru_cache(maxsize=64)(self._read)

    def differences(self, tree: str, others: Sequence[str]) -> tuple[bool, set[str]]:
        """Tell whether any manifest differs from those of the other trees, and list the submodules that do."""
        any_manifest, submodules = False, set()
        for other in others:
            fields = split_names(self._repo.git("diff-tree", "-r", "-z", "--no-renames", other, tree))
            for details, path in zip(fields[::2], fields[1::2], strict=True):
                any_manifest = any_manifest or declares_packages(path)
                if details.split()[1] == SUBMODULE:
                    submodules.add(path)
        return any_manifest, submodules

    def wanted(self, tree: str, others: Sequence[str]) -> list[Wanted]:
        """List the projects whose manifests differ from those of the other trees, the first of which is the base."""
        if not self.differences(tree, others)[0]:
            return []
        own, checkout = self.of(tree), self._repo.checkout
        folders = {file.folder for file in own.values()}
        venvs = [folder for folder in folders if any((checkout / folder / venv).is_dir() for venv in VENVS)]
        return find_wanted(own, [self.of(other) for other in others], venvs)

    def grant(self, tree: str) -> None:
        """Let packages be fetched for what this tree declares."""
        self._granted.append(tree)

    def may_fetch(self, tree: str, files: Collection[ManifestFile]) -> bool:
        """Tell whether all that these files of a tree declare comes from a trusted commit or a granted tree."""
        allowed = [self.of(each) for each in (*self._commits, *self._granted)]
        return all(
            file.entries <= frozenset().union(*(each[file.path].entries for each in allowed if file.path in each))
            or self.is_in_history(tree, file.path)
            for file in files
        )

    def is_in_history(self, tree: str, path: str) -> bool:
        """Tell whether a trusted commit, or one before it, has the same file or submodule pointer as the tree."""
        blob = self._repo.entries(tree)[path].blob
        options = ("--raw", "-m", "--root", "--no-abbrev", "--no-renames", "--format=", f"--max-count={_MOST_COMMITS}")
        log = (
            self._repo.git("--literal-pathspecs", "log", *options, *self._commits, "--", path) if self._commits else b""
        )
        return bool(re.search(rf" {blob} ".encode(), log))

    def _read(self, tree: str) -> Manifests:
        entries = self._repo.entries(tree).items()
        keys = [(path, each.blob) for path, each in entries if each.mode not in (SUBMODULE, SYMLINK)]
        keys = [key for key in keys if declares_packages(key[0])]
        new = [key for key in keys if key not in self._files]
        contents = Git(self._repo.git).blobs(blob for _, blob in new) if new else {}
        self._files |= {(path, blob): ManifestFile(path, text_of(contents[blob])) for path, blob in new}
        return {path: self._files[path, blob] for path, blob in keys}
