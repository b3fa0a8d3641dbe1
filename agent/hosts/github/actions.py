"""Workflow runs: their jobs, logs and artifacts, and the ways to answer one."""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from itertools import islice, takewhile
from typing import Any, BinaryIO
from urllib.parse import quote

import requests
from github.Repository import Repository as Remote

from agent.hosts.github.client import GitHub
from agent.hosts.github.connection import Action, paginate
from agent.hosts.github.errors import Refused
from agent.hosts.github.records import Account, GitHubRecord, IssueComment, PullRequest

MAX_DOWNLOAD_BYTES = 300_000_000

_PAGE_SIZE = 100
_MOST_PAGES = 5
_FAILED = ("failure", "timed_out")


class StepRun(GitHubRecord):
    name: str
    number: int
    conclusion: str | None = None


class JobRun(GitHubRecord):
    id: int
    name: str
    status: str
    conclusion: str | None = None
    runner_name: str | None = None
    started_at: datetime | None = None
    steps: list[StepRun] = []

    @property
    def failed(self) -> bool:
        return self.conclusion in _FAILED

    @property
    def failed_steps(self) -> list[StepRun]:
        return [step for step in self.steps if step.conclusion in _FAILED]


class Artifact(GitHubRecord):
    id: int
    name: str
    size_in_bytes: int
    expired: bool = False
    created_at: datetime | None = None


class HeadRepository(GitHubRecord):
    id: int
    full_name: str = ""


class WorkflowRun(GitHubRecord):
    id: int
    name: str | None = None
    path: str = ""
    event: str
    conclusion: str | None = None
    run_attempt: int = 1
    head_branch: str | None = None
    head_sha: str
    actor: Account | None = None
    repository: HeadRepository
    # None once the fork is deleted.
    head_repository: HeadRepository | None = None

    @property
    def failed(self) -> bool:
        return self.conclusion in _FAILED


class Actions:
    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._connection = github.connection

    def jobs(self, run: int, attempt: int) -> list[JobRun]:
        path = f"actions/runs/{run}/attempts/{attempt}/jobs"
        return self._connection.call(
            Action(f"read the jobs of run {run}", "actions: read"),
            lambda remote: [JobRun.model_validate(job) for job in _wrapped(remote, path, "jobs")],
        )

    def artifacts(self, run: int) -> list[Artifact]:
        path = f"actions/runs/{run}/artifacts"
        return self._connection.call(
            Action(f"list the artifacts of run {run}", "actions: read"),
            lambda remote: [Artifact.model_validate(each) for each in _wrapped(remote, path, "artifacts")],
        )

    def green_commits(self, workflow_file: str, branch: str, most: int) -> list[str]:
        """The commits of the branch on which the workflow succeeded, newest run first."""

        def read(remote: Remote) -> list[str]:
            path = f"actions/workflows/{quote(workflow_file, safe='')}/runs"
            runs = map(
                WorkflowRun.model_validate, _wrapped(remote, path, "workflow_runs", branch=branch, status="success")
            )
            return [run.head_sha for run in islice(runs, most) if not run.event.startswith("pull_request")]

        return self._connection.call(Action("list earlier runs", "actions: read"), read)

    def runs_on(self, workflow_file: str, branch: str, commit: str) -> list[WorkflowRun]:
        """The workflow's runs of this commit of the branch that ended green or red, newest first."""

        def read(remote: Remote) -> list[WorkflowRun]:
            path = f"actions/workflows/{quote(workflow_file, safe='')}/runs"
            runs = [
                WorkflowRun.model_validate(run)
                for status in ("success", "failure")
                for run in _wrapped(remote, path, "workflow_runs", branch=branch, status=status, head_sha=commit)
            ]
            own = (run for run in runs if run.head_sha == commit and not run.event.startswith("pull_request"))
            return sorted(own, key=lambda run: -run.id)

        return self._connection.call(Action("list earlier runs", "actions: read"), read)

    def runs_of_commit(self, commit: str) -> list[WorkflowRun]:
        def read(remote: Remote) -> list[WorkflowRun]:
            return list(
                map(WorkflowRun.model_validate, _wrapped(remote, "actions/runs", "workflow_runs", head_sha=commit))
            )

        return self._connection.call(Action(f"list the runs of {commit[:12]}", "actions: read"), read)

    def log(self, job: int) -> AbstractContextManager[BinaryIO]:
        return self._download(f"actions/jobs/{job}/logs", f"the log of job {job}")

    def artifact(self, identifier: int) -> AbstractContextManager[BinaryIO]:
        """A seekable file: a zip archive, or the one file that was uploaded without one."""
        return self._download(f"actions/artifacts/{identifier}/zip", f"the artifact {identifier}")

    def rerun_failed_jobs(self, run: int) -> None:
        """It is tried once: a second request could start a third attempt."""
        self._github.hurried(self._connection.patience.timeout).connection.call(
            Action("run the failed jobs again", "actions: write"),
            lambda remote: remote.requester.requestJsonAndCheck(
                "POST", f"{remote.url}/actions/runs/{run}/rerun-failed-jobs"
            ),
        )

    def open_pull_at(self, owner: str, branch: str, commit: str) -> PullRequest | None:
        """A run's own list of pull requests is empty for forks, and may hold unrelated ones."""

        def read(remote: Remote) -> PullRequest | None:
            pulls = map(PullRequest.model_validate, paginate(remote, "pulls", state="open", head=f"{owner}:{branch}"))
            return next((pull for pull in pulls if pull.head.sha == commit), None)

        return self._connection.call(Action("list pull requests", "pull-requests: read"), read)

    def pulls_since(self, moment: datetime) -> list[PullRequest]:
        """Open or not."""

        def read(remote: Remote) -> list[PullRequest]:
            pulls = paginate(remote, "pulls", state="all", sort="created", direction="desc")
            recent = takewhile(lambda pull: datetime.fromisoformat(pull["created_at"]) >= moment, pulls)
            return [PullRequest.model_validate(pull) for pull in recent]

        return self._connection.call(Action("list pull requests", "pull-requests: read"), read)

    def commit_comments(self, commit: str) -> list[IssueComment]:
        return self._connection.call(
            Action(f"read the comments on {commit}", "contents: read"), lambda remote: _comments(remote, commit)
        )

    def commit_comments_since(self, moment: datetime) -> list[IssueComment]:
        """Those of the whole repository. GitHub lists them oldest first, so they are read from the end."""

        def read(remote: Remote) -> list[IssueComment]:
            recent = takewhile(lambda comment: comment.created_at >= moment, remote.get_comments().reversed)
            fields = IssueComment.model_fields.keys() - {"node_id"}
            return [IssueComment.model_validate({name: getattr(one, name) for name in fields}) for one in recent]

        return self._connection.call(Action("read recent comments on commits", "contents: read"), read)

    def comment_on_commit(self, commit: str, body: str, *, replacing: int | None = None) -> None:
        body = self._connection.redactor.text(body)
        method, path = ("PATCH", f"comments/{replacing}") if replacing else ("POST", f"commits/{commit}/comments")
        self._connection.create(
            Action(f"comment on {commit}", "contents: write"),
            lambda remote: bool(
                remote.requester.requestJsonAndCheck(method, f"{remote.url}/{path}", input={"body": body})
            ),
            lambda remote: any(each.body.split() == body.split() for each in _comments(remote, commit)) or None,
        )

    @contextmanager
    def _download(self, path: str, what: str) -> Iterator[BinaryIO]:
        def fetch(remote: Remote) -> None:
            headers, _ = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/{path}")
            file.seek(0)
            file.truncate()
            # The address is signed and lives for a minute. It is another server's, so it never gets the token.
            with requests.get(headers.get("location", ""), stream=True, timeout=timeout) as response:
                response.raise_for_status()
                for chunk in response.iter_content(1 << 20):
                    if file.tell() + file.write(chunk) > MAX_DOWNLOAD_BYTES:
                        raise Refused(f"Did not download {what}: it is over {MAX_DOWNLOAD_BYTES // 1_000_000} MB.")

        timeout = self._connection.patience.timeout
        with tempfile.TemporaryFile() as file:
            self._connection.call(Action(f"download {what}", "actions: read"), fetch)
            file.seek(0)
            yield file


def _wrapped(remote: Remote, path: str, key: str, **parameters: str) -> Iterator[Any]:
    """The items of a list that comes inside an object."""
    for page in range(1, _MOST_PAGES + 1):
        query = {**parameters, "per_page": _PAGE_SIZE, "page": page}
        items = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/{path}", query)[1].get(key, [])
        yield from items
        if len(items) < _PAGE_SIZE:
            return


def _comments(remote: Remote, commit: str) -> list[IssueComment]:
    return [IssueComment.model_validate(each) for each in paginate(remote, f"commits/{commit}/comments")]
