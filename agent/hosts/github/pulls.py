from itertools import islice

from github.Repository import Repository as Remote

from agent.hosts.github.connection import Action, Connection
from agent.hosts.github.errors import Refused
from agent.hosts.github.raw import listed
from agent.hosts.github.records import ChangedFile, PullRequest


class PullRequestsOff(Refused):
    """The repository does not let workflows open pull requests, which is GitHub's default."""


class DraftsUnsupported(Refused):
    """The repository's plan has no draft pull requests."""


class Pulls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, number: int) -> PullRequest:
        return self._connection.call(
            Action(f"read pull request {number}", "pull-requests: read"),
            lambda remote: PullRequest.model_validate(remote.get_pull(number).complete()),
        )

    def closed(self, most: int) -> list[PullRequest]:
        """Merged or not, newest first."""

        def read(remote: Remote) -> list[PullRequest]:
            pulls = listed(remote, "pulls", state="closed", sort="created", direction="desc")
            return [PullRequest.model_validate(pull) for pull in islice(pulls, most)]

        return self._connection.call(Action("list pull requests", "pull-requests: read"), read)

    def files(self, number: int, most: int) -> list[ChangedFile]:
        return self._connection.call(
            Action(f"read the files of pull request {number}", "pull-requests: read"),
            lambda remote: list(map(ChangedFile.model_validate, islice(listed(remote, f"pulls/{number}/files"), most))),
        )

    def set_body(self, number: int, body: str) -> None:
        body = self._connection.redactor.text(body)
        self._connection.call(
            Action(f"update pull request {number}", "pull-requests: write"),
            lambda remote: remote.get_pull(number).edit(body=body),
        )

    def open_from(self, branch: str) -> PullRequest | None:
        """The open pull request of one of the repository's own branches."""
        return self._connection.call(
            Action("list pull requests", "pull-requests: read"), lambda remote: self._find(remote, branch)
        )

    def create(self, *, branch: str, target: str, title: str, body: str, draft: bool) -> PullRequest:
        redact = self._connection.redactor.text
        try:
            return self._connection.create(
                Action("open a pull request", "pull-requests: write"),
                lambda remote: PullRequest.model_validate(
                    remote.create_pull(base=target, head=branch, title=redact(title), body=redact(body), draft=draft)
                ),
                lambda remote: self._find(remote, branch),
            )
        except Refused as refusal:
            if "already exists" in refusal.reason and (existing := self.open_from(branch)):
                return existing
            if "not permitted to create" in refusal.reason:
                raise PullRequestsOff(
                    'GitHub did not let Darner open the pull request. Turn on "Allow GitHub Actions to create and '
                    'approve pull requests" under Settings, Actions, General, then re-run the job.'
                ) from refusal
            if "Draft pull requests are not supported" in refusal.reason:
                raise DraftsUnsupported(str(refusal)) from refusal
            raise

    def _find(self, remote: Remote, branch: str) -> PullRequest | None:
        owner = self._connection.repository.partition("/")[0]
        pulls = remote.get_pulls(state="open", head=f"{owner}:{branch}")
        return next((PullRequest.model_validate(pull) for pull in pulls), None)
