"""Reviews of a pull request, and the threads on its diff."""

from collections.abc import Sequence

from github.Repository import Repository as Remote

from agent.hosts.github.accounts import Accounts
from agent.hosts.github.connection import Action, Connection
from agent.hosts.github.raw import listed, node
from agent.hosts.github.records import PullRequest, Review, ReviewComment

# REST does not say whether a thread is resolved.
THREADS_QUERY = """
query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest {
  reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { id } } }
  }
} } }
"""


class Reviews:
    def __init__(self, connection: Connection, accounts: Accounts) -> None:
        self._connection = connection
        self._accounts = accounts

    def submitted(self, number: int) -> list[Review]:
        def read(remote: Remote) -> list[Review]:
            reviews = listed(remote, f"pulls/{number}/reviews")
            return [Review.model_validate(review) for review in reviews if review.get("submitted_at")]

        return self._connection.call(Action(f"read the reviews of pull request {number}", "pull-requests: read"), read)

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
                threads = node(remote, THREADS_QUERY, id=pull.node_id, after=after)["reviewThreads"]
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

    def request(self, number: int, *, people: Sequence[str] = (), teams: Sequence[str] = ()) -> None:
        """GitHub refuses the whole request if one of them cannot review."""
        self._connection.call(
            Action(f"request a review from {', '.join([*people, *teams])}", "pull-requests: write"),
            lambda remote: remote.get_pull(number).create_review_request(list(people), list(teams)),
        )


def _comments(remote: Remote, number: int) -> list[ReviewComment]:
    return [ReviewComment.model_validate(comment) for comment in listed(remote, f"pulls/{number}/comments")]
