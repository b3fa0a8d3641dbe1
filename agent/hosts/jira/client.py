import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent.errors import BadInput, BadSettings, ServiceFailed
from agent.hosts.jira.connection import JiraConnection, NoSuchTicket, connect
from agent.hosts.jira.formats import Block, as_document, as_text, as_wiki

_KEY = re.compile(r"[A-Z][A-Z0-9_]{0,49}-[1-9]\d{0,11}", re.ASCII)
_PROPERTY = "darner"
_PAGE_SIZE = 100
# A service desk shows any other comment to its customers, and Darner's can hold code.
_INTERNAL_NOTE = {"key": "sd.public.comment", "value": {"internal": True}}


@dataclass(frozen=True)
class Ticket:
    # A ticket that was moved has another key than it was asked for by.
    key: str
    url: str
    summary: str
    description: str
    labels: list[str]
    status: str
    is_done: bool


@dataclass(frozen=True)
class TicketComment:
    id: str
    author: str
    text: str
    # Only a role or a group may read it.
    restricted: bool
    # What Darner stored with it. None unless its own account wrote it, and was the last to edit it.
    state: Any


class Jira:
    """All text that it sends is redacted."""

    def __init__(self, connection: JiraConnection) -> None:
        self.connection = connection

    def ticket(self, key: str) -> Ticket:
        path = f"issue/{ticket_key(key)}?fields=summary,description,labels,status"
        with self._reading():
            found = self.connection.call(f"read the ticket {key}", "GET", path)
            fields, current = found["fields"], ticket_key(found["key"])
            return Ticket(
                key=current,
                url=f"{self._site}/browse/{current}",
                summary=as_text(fields["summary"]),
                description=as_text(fields.get("description")),
                labels=list(fields.get("labels") or []),
                status=fields["status"]["name"],
                is_done=fields["status"].get("statusCategory", {}).get("key") == "done",
            )

    def comments(self, key: str) -> list[TicketComment]:
        """Oldest first."""
        found: list[TicketComment] = []
        with self._reading():
            while True:
                query = f"expand=properties&orderBy=created&maxResults={_PAGE_SIZE}&startAt={len(found)}"
                page = self.connection.call(f"read the comments on {key}", "GET", f"issue/{key}/comment?{query}")
                found += map(self._comment, page["comments"])
                if not page["comments"] or len(found) >= page["total"]:
                    return found

    def write_comment(
        self, key: str, blocks: Sequence[Block], state: Mapping[str, Any], *, replacing: str | None = None
    ) -> None:
        text = as_document(blocks) if self.connection.version == 3 else as_wiki(blocks)
        body = {"body": text, "properties": [{"key": _PROPERTY, "value": state}, _INTERNAL_NOTE]}
        if replacing:
            self.connection.call(f"update the comment on {key}", "PUT", f"issue/{key}/comment/{replacing}", body)
            return

        def posted() -> bool:
            return self.connection.redactor.data(state) in [comment.state for comment in self.comments(key)]

        self.connection.call(f"comment on {key}", "POST", f"issue/{key}/comment", body, done=posted)

    def move(self, key: str, name: str) -> None:
        """`name` is that of a transition or of a status. A ticket that is there already stays."""
        before, wanted, path = self.ticket(key).status, name.casefold(), f"issue/{key}/transitions"
        if before.casefold() == wanted:
            return
        with self._reading():
            offered = self.connection.call(f"read the transitions of {key}", "GET", path)["transitions"]
            ids = {each["to"]["name"].casefold(): each["id"] for each in offered}
            ids |= {each["name"].casefold(): each["id"] for each in offered}
        if wanted not in ids:
            choices = ", ".join(each["name"] for each in offered) or "none"
            raise BadSettings(
                f"`jira_transition` is {name!r}, but from {before} the transitions of {key} are: {choices}."
            )
        body = {"transition": {"id": ids[wanted]}}
        self.connection.call(f"move {key} on", "POST", path, body, done=lambda: self.ticket(key).status != before)

    @cached_property
    def _own_account(self) -> str | None:
        return _account(self.connection.call("learn whose token this is", "GET", "myself"))

    @cached_property
    def _site(self) -> str:
        """A scoped token goes through Atlassian's gateway, whose address is not one for a browser."""
        if "/ex/jira/" not in self.connection.url:
            return self.connection.url
        return str(self.connection.call("read the site's address", "GET", "serverInfo")["baseUrl"]).rstrip("/")

    def _comment(self, found: Mapping[str, Any]) -> TicketComment:
        author = found.get("author") or {}
        return TicketComment(
            id=str(found["id"]),
            author=author.get("displayName") or "someone",
            text=as_text(found.get("body")),
            restricted=bool(found.get("visibility")) or found.get("jsdPublic") is False,
            state=self._state(found),
        )

    def _state(self, comment: Mapping[str, Any]) -> Any:
        author = comment.get("author") or {}
        writers = {_account(author), _account(comment.get("updateAuthor") or author)}
        if comment.get("properties") == [] or None in writers or writers != {self._own_account}:
            return None
        if "properties" in comment:
            return next((each["value"] for each in comment["properties"] if each["key"] == _PROPERTY), None)
        # `expand=properties` saves requests, but only this call is in Jira's description.
        with suppress(NoSuchTicket):
            path = f"comment/{int(comment['id'])}/properties/{_PROPERTY}"
            return self.connection.call("read a comment's property", "GET", path)["value"]
        return None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, RecursionError) as error:
            raise ServiceFailed(f"{self.connection.url} does not answer as Jira does. Check JIRA_BASE_URL.") from error


def connect_jira(environ: Mapping[str, str]) -> Jira:
    return Jira(connect(environ))


def ticket_key(text: object) -> str:
    """The key as Jira writes it. The address of a ticket's page will do too."""
    key = str(text).strip().rpartition("/browse/")[2].partition("?")[0].rstrip("/").upper()
    if not _KEY.fullmatch(key):
        raise BadInput(f"{str(text)[:80]!r} is not the key of a Jira ticket, such as SHOP-7.")
    return key


def _account(user: Mapping[str, Any]) -> str | None:
    return user.get("accountId") or user.get("key") or user.get("name")
