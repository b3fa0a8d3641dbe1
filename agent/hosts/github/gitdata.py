"""Branches and commits, made through the API so that GitHub signs them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote

from github import InputGitTreeElement
from github.GitTree import GitTree
from github.Repository import Repository as Remote

from agent.hosts.github.connection import Action, Connection
from agent.hosts.github.errors import NotFound
from agent.hosts.github.records import RepositoryFacts

# GitHub times out on very large trees, so a big change is laid over its base in parts.
_ENTRIES_PER_REQUEST = 100
# Text up to this size travels inside the tree's request, which saves a request for each file.
_INLINE_BYTES = 50_000
_SUBMODULE = "160000"


@dataclass(frozen=True)
class TreeEntry:
    path: str
    mode: str
    # None removes the path.
    sha: str | None
    # None when GitHub has the object already.
    content: bytes | None = None


@dataclass(frozen=True)
class Commit:
    tree: str
    parents: list[str]


class GitData:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def default_branch(self) -> str:
        return self._connection.call(
            Action("read the repository", "metadata: read"),
            lambda remote: RepositoryFacts.model_validate(remote.complete()).default_branch,
        )

    def head(self, branch: str) -> str | None:
        """The commit that the branch is at, or None if there is no such branch."""
        try:
            return self._connection.call(
                Action(f"read the branch {branch}", "contents: read"),
                lambda remote: remote.get_git_ref(f"heads/{branch}").object.sha,
            )
        except NotFound:
            return None

    def branches(self, prefix: str) -> dict[str, str]:
        """The branches whose names start so, each with its commit."""
        return self._connection.call(
            Action("list branches", "contents: read"), lambda remote: _branches(remote, prefix)
        )

    def commit(self, sha: str) -> Commit:
        def read(remote: Remote) -> Commit:
            commit = remote.get_git_commit(sha)
            return Commit(commit.tree.sha, [parent.sha for parent in commit.parents])

        return self._connection.call(Action(f"read the commit {sha}", "contents: read"), read)

    def file(self, commit: str, path: str) -> bytes | None:
        """Read a file of a commit that the checkout may lack. None for a folder, and for a file of over 1 MB."""

        def read(remote: Remote) -> bytes | None:
            _, found = remote.requester.requestJsonAndCheck(
                "GET", f"{remote.url}/contents/{quote(path)}", {"ref": commit}
            )
            is_whole = isinstance(found, dict) and found.get("encoding") == "base64"
            return base64.b64decode(found["content"]) if is_whole else None

        return self._connection.call(Action(f"read the file at {commit[:12]}", "contents: read"), read)

    def contains(self, branch: str, sha: str) -> bool:
        """Whether the commit is part of the branch's history on GitHub."""
        try:
            return self._connection.call(
                Action(f"compare {sha} with {branch}", "contents: read"),
                lambda remote: remote.compare(sha, branch, comparison_commits_per_page=1).behind_by == 0,
            )
        except NotFound:
            return False

    def create_tree(self, base_tree: str, entries: Sequence[TreeEntry]) -> str:
        """Objects are named by their content, so repeating one of these requests makes nothing new."""
        elements = map(self._element, entries)
        while part := list(islice(elements, _ENTRIES_PER_REQUEST)):
            base_tree = self._lay_over(base_tree, part)
        return base_tree

    def create_commit(self, message: str, tree: str, parent: str, *, merged: str | None = None) -> str:
        """Names no author or committer: only then does GitHub sign a bot's commit."""
        parents = [parent, *filter(None, [merged])]
        commit = {"message": self._connection.redactor.text(message), "tree": tree, "parents": parents}

        def create(remote: Remote) -> str:
            return str(
                remote.requester.requestJsonAndCheck("POST", f"{remote.url}/git/commits", input=commit)[1]["sha"]
            )

        return self._connection.call(Action("create a commit", "contents: write"), create)

    def create_branch(self, branch: str, sha: str) -> None:
        self._connection.create(
            Action(f"create the branch {branch}", "contents: write"),
            lambda remote: remote.create_git_ref(f"refs/heads/{branch}", sha).object.sha,
            lambda remote: sha if _branches(remote, branch).get(branch) == sha else None,
        )

    def advance_branch(self, branch: str, sha: str) -> None:
        """Never by force: GitHub refuses unless the commit builds on the branch's head."""
        self._connection.call(
            Action(f"push to the branch {branch}", "contents: write"),
            lambda remote: remote.requester.requestJsonAndCheck(
                "PATCH", f"{remote.url}/git/refs/heads/{quote(branch)}", input={"sha": sha, "force": False}
            ),
        )

    def _lay_over(self, base_tree: str, elements: list[InputGitTreeElement]) -> str:
        return self._connection.call(
            Action("create a tree", "contents: write"),
            lambda remote: remote.create_git_tree(elements, _tree(remote, base_tree)).sha,
        )

    def _element(self, entry: TreeEntry) -> InputGitTreeElement:
        kind = "commit" if entry.mode == _SUBMODULE else "blob"
        if entry.content is None:
            return InputGitTreeElement(entry.path, entry.mode, kind, sha=entry.sha)
        if text := _as_small_text(entry.content):
            return InputGitTreeElement(entry.path, entry.mode, kind, content=text)
        encoded = base64.b64encode(entry.content).decode()
        sha = self._connection.call(
            Action(f"upload {entry.path}", "contents: write"),
            lambda remote: remote.create_git_blob(encoded, "base64").sha,
        )
        return InputGitTreeElement(entry.path, entry.mode, kind, sha=sha)


def _tree(remote: Remote, sha: str) -> GitTree:
    """PyGithub wants an object where GitHub wants an id, and `get_git_tree` would download the tree."""
    return GitTree(remote.requester, attributes={"sha": sha}, completed=True)


def _branches(remote: Remote, prefix: str) -> dict[str, str]:
    refs = remote.get_git_matching_refs(f"heads/{prefix}")
    return {ref.ref.removeprefix("refs/heads/"): ref.object.sha for ref in refs}


def _as_small_text(content: bytes) -> str | None:
    if len(content) > _INLINE_BYTES or b"\0" in content:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        return None
