"""Reads commits, and what became of pull requests."""

from collections.abc import Iterator
from datetime import datetime
from itertools import count, islice, takewhile
from typing import Any

from github.Repository import Repository as Remote

from agent.domain.record import Record
from agent.hosts.github.connection import Action, Connection, paginate
from agent.hosts.github.records import ChangedFile, PullRequest

_MOST_FILES = 300
_PAGE_SIZE = 100


class DatedPull(PullRequest):
    created_at: datetime
    merge_commit_sha: str | None = None


class ListedCommit(Record):
    sha: str
    tree: str
    message: str
    # The account, where GitHub knows whose the author's address is.
    author: str | None
    at: datetime
    is_merge: bool


class HistoryApi:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def pulls_since(self, moment: datetime) -> list[DatedPull]:
        """Those that anything has happened to since then."""

        def read(remote: Remote) -> list[DatedPull]:
            pulls = paginate(remote, "pulls", state="all", sort="updated", direction="desc")
            recent = takewhile(lambda pull: datetime.fromisoformat(pull["updated_at"]) >= moment, pulls)
            # One that is updated meanwhile pushes another onto the next page, where it is seen again.
            return list({pull["number"]: DatedPull.model_validate(pull) for pull in recent}.values())

        return self._connection.call(Action("list pull requests", "pull-requests: read"), read)

    def commits_of(self, number: int) -> list[ListedCommit]:
        return self._connection.call(
            Action(f"read the commits of pull request {number}", "pull-requests: read"),
            lambda remote: list(map(_commit, paginate(remote, f"pulls/{number}/commits"))),
        )

    def commits_on(self, branch: str, since: datetime) -> list[ListedCommit]:
        query = {"sha": branch, "since": f"{since:%Y-%m-%dT%H:%M:%SZ}"}
        return self._connection.call(
            Action(f"read the commits of {branch}", "contents: read"),
            lambda remote: list(map(_commit, paginate(remote, "commits", **query))),
        )

    def files_of_commit(self, sha: str) -> list[ChangedFile]:
        return self.read_commit(sha)[1]

    def read_commit(self, sha: str) -> tuple[str, list[ChangedFile]]:
        """Read a commit's message and its changes."""

        def read(remote: Remote) -> tuple[str, list[ChangedFile]]:
            _, commit = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/commits/{sha}")
            files = map(ChangedFile.model_validate, islice(commit.get("files", []), _MOST_FILES))
            return commit["commit"]["message"], list(files)

        return self._connection.call(Action(f"read the commit {sha[:12]}", "contents: read"), read)

    def artifacts(self, name: str, since: datetime, most: int) -> list[int]:
        """The ids of the newest. A fork's workflow can upload anything under any name, so those are left out."""

        def read(remote: Remote) -> list[int]:
            every = _artifacts(remote, name)
            recent = takewhile(lambda artifact: datetime.fromisoformat(artifact["created_at"]) >= since, every)
            return [artifact["id"] for artifact in islice(filter(_is_own_and_kept, recent), most)]

        return self._connection.call(Action("list artifacts", "actions: read"), read)


def _artifacts(remote: Remote, name: str) -> Iterator[Any]:
    for page in count(1):
        query = {"name": name, "per_page": _PAGE_SIZE, "page": page}
        _, answer = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/actions/artifacts", query)
        yield from answer["artifacts"]
        if len(answer["artifacts"]) < _PAGE_SIZE:
            return


def _is_own_and_kept(artifact: Any) -> bool:
    run = artifact.get("workflow_run") or {}
    return not artifact["expired"] and run.get("head_repository_id") == run.get("repository_id")


def _commit(data: Any) -> ListedCommit:
    commit = data["commit"]
    return ListedCommit(
        sha=data["sha"],
        tree=commit["tree"]["sha"],
        message=commit["message"],
        author=(data.get("author") or {}).get("login"),
        at=commit["committer"]["date"],
        is_merge=len(data["parents"]) > 1,
    )
