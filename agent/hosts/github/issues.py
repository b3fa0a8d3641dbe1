"""Issues, their comments and their labels. To this part of the API a pull request is an issue too."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any

from github.GithubObject import NotSet
from github.Repository import Repository as Remote

from agent.hosts.github.accounts import Accounts
from agent.hosts.github.connection import Action, Connection, graphql_node, paginate
from agent.hosts.github.records import Account, Authored, BodyEdit, Issue, IssueComment, Labelling

# REST names the author of a text, and none of those who edited it.
EDITS_QUERY = """
query($id: ID!) { node(id: $id) { ... on Comment {
  userContentEdits(first: 100) { nodes { editedAt editor { __typename login } } }
} } }
"""


class Issues:
    def __init__(self, connection: Connection, accounts: Accounts) -> None:
        self._connection = connection
        self._accounts = accounts

    def get(self, number: int) -> Issue:
        return self._connection.call(
            Action(f"read issue {number}", "issues: read"),
            lambda remote: Issue.model_validate(remote.get_issue(number).complete()),
        )

    def comments(self, number: int, *, since: datetime | None = None) -> list[IssueComment]:
        """List an issue's comments: all, or those that were written or edited at `since` or later."""
        return self._connection.call(
            Action(f"read the comments on issue {number}", "issues: read"),
            lambda remote: _comments(remote, number, since),
        )

    def first_comments(self, number: int, most: int) -> list[IssueComment]:
        def read(remote: Remote) -> list[IssueComment]:
            return list(map(IssueComment.model_validate, islice(paginate(remote, f"issues/{number}/comments"), most)))

        return self._connection.call(Action(f"read the comments on issue {number}", "issues: read"), read)

    def comments_since(self, moment: datetime) -> list[IssueComment]:
        """Those of the whole repository that were written or edited since then."""
        return self._connection.call(
            Action("read recent comments", "issues: read"),
            lambda remote: [IssueComment.model_validate(each) for each in remote.get_issues_comments(since=moment)],
        )

    def labellings(self, number: int) -> dict[str, Labelling]:
        """Who last applied each label, and when, by the label's name in lower case."""

        def read(remote: Remote) -> list[Labelling]:
            events = remote.get_issue(number).get_events()
            return [Labelling.model_validate(event) for event in events if event.event == "labeled"]

        labellings = self._connection.call(Action(f"read the history of issue {number}", "issues: read"), read)
        return {labelling.label.name.lower(): labelling for labelling in labellings}

    def edits(self, text: Authored) -> list[BodyEdit]:
        """Those of an issue's, a pull request's or a comment's body, oldest first."""

        def read(remote: Remote) -> list[BodyEdit]:
            edits = graphql_node(remote, EDITS_QUERY, id=text.node_id)["userContentEdits"]["nodes"]
            return [BodyEdit(editor=_editor(each["editor"]), at=each["editedAt"]) for each in edits]

        edits = self._connection.call(Action(f"read who edited {text.html_url}", "issues: read"), read)
        return sorted(edits, key=lambda edit: edit.at)

    def renamings(self, number: int) -> list[BodyEdit]:
        def read(remote: Remote) -> list[BodyEdit]:
            events = (event for event in paginate(remote, f"issues/{number}/events") if event["event"] == "renamed")
            return [BodyEdit(editor=event["actor"], at=event["created_at"]) for event in events]

        return self._connection.call(Action(f"read the history of issue {number}", "issues: read"), read)

    def add_comment(self, number: int, body: str) -> IssueComment:
        body = self._connection.redactor.text(body)

        def find(remote: Remote) -> IssueComment | None:
            alike = (comment for comment in _comments(remote, number) if comment.body.split() == body.split())
            return next((comment for comment in alike if comment.author == self._accounts.own_login), None)

        return self._connection.create(
            Action(f"comment on issue {number}", "issues: write"),
            lambda remote: IssueComment.model_validate(remote.get_issue(number).create_comment(body)),
            find,
        )

    def edit_comment(self, number: int, comment_id: int, body: str) -> None:
        body = self._connection.redactor.text(body)
        self._connection.call(
            Action(f"update the comment on issue {number}", "issues: write"),
            lambda remote: remote.get_issue(number).get_comment(comment_id).edit(body),
        )


def _comments(remote: Remote, number: int, since: datetime | None = None) -> list[IssueComment]:
    comments = remote.get_issue(number).get_comments(since.astimezone(UTC) if since else NotSet)
    return [IssueComment.model_validate(comment) for comment in comments]


def _editor(actor: Any) -> Account | None:
    """GraphQL leaves out the suffix that REST gives a bot's name."""
    if actor is None:
        return None
    kind, login = actor["__typename"], actor["login"]
    return Account(login=login.removesuffix("[bot]") + "[bot]" if kind == "Bot" else login, type=kind)
