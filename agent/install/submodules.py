"""Shows each submodule at the commit that a tree points at, whichever one the checkout has."""

import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from agent.errors import DarnerError
from agent.install.installer import TreeEnvironment
from agent.workspace.checkout import read_checkout
from agent.workspace.layout import Layer
from agent.workspace.repository import open_repository
from agent.workspace.scratch import hand_over
from agent.workspace.trees import SUBMODULE, GitEntry
from agent.workspace.workspace import Workspace


class Submodules:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._checkout = workspace, workspace.repo.checkout
        self._known: dict[tuple[str, str, bool], TreeEnvironment] = {}

    def environment(
        self, entries: Mapping[str, GitEntry], moved: Collection[str], *, may_fetch: bool
    ) -> TreeEnvironment:
        """Make a layer for each submodule that is checked out at another commit. `moved` are those that must be had."""
        whole = TreeEnvironment()
        for path, entry in entries.items():
            if entry.mode == SUBMODULE and (path in moved or (self._checkout / path / ".git").exists()):
                key = path, entry.blob, may_fetch
                if key not in self._known:
                    self._known[key] = self._at(path, entry.blob, may_fetch=may_fetch)
                whole += self._known[key] + TreeEnvironment(versions=[f"{path} {entry.blob[:12]}"] * (path in moved))
        return whole

    def _at(self, path: str, commit: str, *, may_fetch: bool) -> TreeEnvironment:
        with suppress(DarnerError):
            user = read_checkout(self._checkout / path)
            if user.refs.get(user.head.removeprefix("ref: "), user.head) == commit:
                return TreeEnvironment()
        folder = Path(tempfile.mkdtemp(prefix="layer-", dir=self._workspace.repo.scratch))
        try:
            if not self._workspace.isolated:
                raise DarnerError("Without a sandbox, a copy has only the commit that is checked out.")
            _export(self._checkout / path, commit, folder, may_fetch=may_fetch)
        except DarnerError as error:
            advice = "Check it out with its history (`submodules: recursive`, `fetch-depth: 0`)."
            return TreeEnvironment(missing=[f"The submodule {path} cannot be had at {commit[:12]}. {error} {advice}"])
        hand_over(folder, self._workspace.owner)
        return TreeEnvironment((Layer(path, (folder,)),))


def _export(source: Path, commit: str, folder: Path, *, may_fetch: bool) -> None:
    """Write a commit's files into a folder, with those of its own submodules that are checked out."""
    if not (source / ".git").exists():
        raise DarnerError("It is not checked out.")
    with open_repository(source) as repo:
        if not (may_fetch or repo.lookup(f"{commit}^{{commit}}")):
            raise DarnerError("The checkout lacks that commit.")
        with repo.index(repo.resolve(commit), folder) as index:
            index.git("checkout-index", "--all")
        for path, entry in repo.entries(commit).items():
            if entry.mode == SUBMODULE and (source / path / ".git").exists():
                _export(source / path, entry.blob, folder / path, may_fetch=may_fetch)
