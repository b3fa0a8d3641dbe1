"""Pull requests, their reviews, and the threads on their diffs."""

from collections.abc import Sequence
from itertools import islice

from github.GithubObject import NotSet
from github.Repository import Repository as Remote

from agent.hosts.github.accounts import Accounts
from agent.hosts.github.connection import Action, Connection, graphql_node, paginate
from agent.hosts.github.errors import Refused
from agent.hosts.github.records import ChangedFile, DiffComment, PullRequest, PullReview, ReviewComment

# REST does not say whether a thread is resolved.
THREADS_QUERY = """
query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { id } } }
  }
} } }
"""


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
            pulls = paginate(remote, "pulls", state="closed", sort="created", direction="desc")
            return [PullRequest.model_validate(pull) for pull in islice(pulls, most)]

        return self._connection.call(Action("list pull requests", "pull-requests: read"), read)

    def files(self, number: int, most: int) -> list[ChangedFile]:
        return self._connection.call(
            Action(f"read the files of pull request {number}", "pull-requests: read"),
            lambda remote: list(
                map(ChangedFile.model_validate, islice(paginate(remote, f"pulls/{number}/files"), most))
            ),
        )

    def set_body(self, number: int, body: str, *, title: str | None = None) -> None:
        redact = self._connection.redactor.text
        self._connection.call(
            Action(f"update pull request {number}", "pull-requests: write"),
            lambda remote: remote.get_pull(number).edit(body=redact(body), title=redact(title) if title else NotSet),
        )

    def open_into(self, target: str) -> list[PullRequest]:
        """List the open pull requests that go into a branch, newest first."""
        return self._connection.call(
            Action("list pull requests", "pull-requests: read"),
            lambda remote: list(map(PullRequest.model_validate, paginate(remote, "pulls", state="open", base=target))),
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


class Reviews:
    def __init__(self, connection: Connection, accounts: Accounts) -> None:
        self._connection = connection
        self._accounts = accounts

    def submitted(self, number: int) -> list[PullReview]:
        return self._connection.call(
            Action(f"read the reviews of pull request {number}", "pull-requests: read"),
            lambda remote: _reviews(remote, number),
        )

    def comments(self, number: int) -> list[ReviewComment]:
        return self._connection.call(
            Action(f"read the threads of pull request {number}", "pull-requests: read"),
            lambda remote: _comments(remote, number),
        )

    def resolved(self, pull: PullRequest) -> set[str]:
        """The node ids of the comments that start a resolved thread."""

        def read(remote: Remote) -> set[str]:
            found: set[str] = set()
            after = None
            while True:
                threads = graphql_node(remote, THREADS_QUERY, id=pull.node_id, after=after)["reviewThreads"]
                done = (thread for thread in threads["nodes"] if thread["isResolved"])
                found |= {comment["id"] for thread in done for comment in thread["comments"]["nodes"]}
                if not threads["pageInfo"]["hasNextPage"]:
                    return found
                after = threads["pageInfo"]["endCursor"]

        action = Action(f"read the threads of pull request {pull.number}", "pull-requests: read")
        return self._connection.call(action, read)

    def reply(self, number: int, thread: int, body: str) -> None:
        body = self._connection.redactor.text(body)

        def find(remote: Remote) -> int | None:
            replies = (each for each in _comments(remote, number) if each.thread == thread)
            alike = (each for each in replies if each.body.split() == body.split())
            return next((each.id for each in alike if each.author == self._accounts.own_login), None)

        self._connection.create(
            Action(f"answer a thread of pull request {number}", "pull-requests: write"),
            lambda remote: remote.get_pull(number).create_review_comment_reply(thread, body).id,
            find,
        )

    def comment_on_diff(self, number: int, commit: str, body: str, comments: Sequence[DiffComment]) -> None:
        """Submit the comments as one review, unless the token's account has one with this body already."""
        redact = self._connection.redactor.text
        body = redact(body)
        placed = [
            {"path": each.path, "body": redact(each.body), "line": each.last, "side": "RIGHT"}
            | ({"start_line": each.first, "start_side": "RIGHT"} if each.first < each.last else {})
            for each in comments
        ]
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": placed}

        def submit(remote: Remote) -> int:
            url = f"{remote.url}/pulls/{number}/reviews"
            return int(remote.requester.requestJsonAndCheck("POST", url, input=review)[1]["id"])

        def find(remote: Remote) -> int | None:
            alike = (each for each in _reviews(remote, number) if (each.body or "").split() == body.split())
            return next((each.id for each in alike if each.author == self._accounts.own_login), None)

        action = Action(f"suggest changes to pull request {number}", "pull-requests: write")
        if self._connection.call(action, find) is None:
            self._connection.create(action, submit, find)

    def request(self, number: int, *, people: Sequence[str] = (), teams: Sequence[str] = ()) -> None:
        """GitHub refuses the whole request if one of them cannot review."""
        self._connection.call(
            Action(f"request a review from {', '.join([*people, *teams])}", "pull-requests: write"),
            lambda remote: remote.get_pull(number).create_review_request(list(people), list(teams)),
        )


def _reviews(remote: Remote, number: int) -> list[PullReview]:
    reviews = paginate(remote, f"pulls/{number}/reviews")
    return [PullReview.model_validate(review) for review in reviews if review.get("submitted_at")]


def _comments(remote: Remote, number: int) -> list[ReviewComment]:
    return [ReviewComment.model_validate(comment) for comment in paginate(remote, f"pulls/{number}/comments")]
