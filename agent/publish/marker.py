"""What Darner remembers between runs, hidden in the first line of its own comments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import Field, ValidationError

from agent.domain.record import Record
from agent.domain.result import Outcome
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import IssueComment

# Only at the very start: another workflow that writes under the same name may quote a stranger further down.
_MARKER = re.compile(r"<!-- darner (\{[^\n]*?\}) -->")


class Marker(Record):
    run: str
    outcome: Outcome
    cost_usd: float = Field(default=0, ge=0, allow_inf_nan=False)
    # The most that the run may come to, while it is running.
    reserved_usd: float = Field(default=0, ge=0, allow_inf_nan=False)
    # What earlier attempts of the same workflow run cost. They shared this comment.
    earlier_usd: float = Field(default=0, ge=0, allow_inf_nan=False)

    def heading(self, text: str) -> str:
        data = self.model_dump_json(exclude_defaults=True).replace(">", "\\u003e")
        return f"<!-- darner {data} -->\n{text}"


@dataclass(frozen=True)
class OwnComment:
    comment: IssueComment
    marker: Marker

    @property
    def text(self) -> str:
        return self.comment.body.partition("\n")[2]


def own_comments(github: GitHub, comments: Iterable[IssueComment]) -> list[OwnComment]:
    """Anyone can write a marker, so it counts only in a comment by the token's own account."""
    marked = ((comment, _read(comment.body)) for comment in comments)
    return [
        OwnComment(comment, marker)
        for comment, marker in marked
        if marker and comment.author == github.accounts.own_login
    ]


def _read(body: str) -> Marker | None:
    match = _MARKER.match(body)
    try:
        return Marker.model_validate_json(match[1]) if match else None
    except ValidationError:
        return None
