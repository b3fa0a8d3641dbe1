"""The disposable `.git` of a copy: history and tags, and no remote, hook or credential."""

import os
from collections.abc import Sequence
from pathlib import Path

from agent.workspace.repository import Repository
from agent.workspace.trees import make_git_dir
from gates.git import GitFailed

CONFIG = """\
checkStat = minimal
trustCtime = false
[user]
name = Darner
email = darner@localhost
[gc]
auto = 0
"""


class History:
    def __init__(self, repo: Repository, folder: Path, hide_after: str | None) -> None:
        """With `hide_after`, no object from after that commit is within a copy's reach, even by its id."""
        self._repo = repo
        self._last = hide_after and repo.resolve(hide_after)
        self._start = self._last or repo.lookup("HEAD")
        tags = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/tags"]
        listing = repo.git(*tags, *([f"--merged={self._last}"] if self._last else []))
        self._tags = dict(line.split(" ") for line in os.fsdecode(listing).split("\n") if line)
        self.stores = [folder] if self._last else repo.object_stores()
        if self._last:
            repo.fetch_files(self._last)
            (folder / "pack").mkdir(parents=True)
            self._pack(folder, [self._last, *self._tags.values()])

    def write(self, git_dir: Path, tree: str, stores: Sequence[str], more_excludes: bytes = b"") -> None:
        """HEAD is `tree` if that is a commit, and otherwise the commit that the workspace started from."""
        commit = self._repo.lookup(f"{tree}^{{commit}}")
        head = commit if commit and self._is_visible(commit) else self._start
        branch = f"refs/heads/{self._repo.branch() or 'main'}"
        refs = {**self._tags, branch: head} if head else {}
        make_git_dir(git_dir, head=f"ref: {branch}", refs=refs, stores=stores, config=CONFIG)
        (git_dir / "info/exclude").write_bytes(self._repo.user.excludes + more_excludes)
        if ends := self._repo.shallow_commits():
            (git_dir / "shallow").write_text("".join(f"{end}\n" for end in ends))
        if self._last:
            self._pack(git_dir / "objects", [self._repo.tree_of(tree), f"^{self._repo.tree_of(self._last)}"])

    def _is_visible(self, commit: str) -> bool:
        try:
            if self._last:
                self._repo.git("merge-base", "--is-ancestor", commit, self._last)
        except GitFailed:
            return False
        return True

    def _pack(self, objects: Path, revisions: Sequence[str]) -> None:
        wanted = "".join(f"{revision}\n" for revision in revisions).encode()
        # A partial clone's history stays partial.
        self._repo.git(
            "pack-objects", "--quiet", "--revs", "--missing=allow-any", str(objects / "pack/pack"), stdin=wanted
        )
