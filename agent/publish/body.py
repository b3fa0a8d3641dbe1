"""The words of a pull request and of its commit."""

import re
import textwrap
from typing import TYPE_CHECKING

from agent.domain.result import Result
from agent.publish.render import MAX_BYTES, PART, render
from agent.text import truncate

if TYPE_CHECKING:
    from agent.publish.conventions.ci import CiStatus

_TITLE_WIDTH = 120
_COMMIT_WIDTH = 72
_COMMIT_BODY_CHARACTERS = 4000

# Titles and commit messages are not Markdown, yet GitHub acts on mentions and references in them, and a few words
# switch CI off. A zero-width space breaks each without changing how it reads.
_ACTED_ON = re.compile(
    r"@(?=\w)|#(?=[\d#])|\bGH-(?=\d)|/issues/(?=\d)|/pull/(?=\d)|\[(?=(?:skip|no|ci|actions)\b)"
    r"|\b(?:skip-checks|[a-z]+-by)(?=:)",
    re.IGNORECASE,
)


def pull_request_title(result: Result) -> str:
    return as_subject(result.description.title if result.description else "") or as_subject(result.task.title)


def as_subject(text: str) -> str:
    """Make one short line of a text, on which GitHub does not act."""
    return _plain(truncate(" ".join(text.split()), _TITLE_WIDTH))


def pull_request_body(result: Result, *, run_url: str | None = None) -> str:
    return "".join(pull_request_parts(result, run_url=run_url).values())


def pull_request_parts(
    result: Result, *, run_url: str | None = None, ci: "CiStatus | None" = None, limit: int = MAX_BYTES
) -> dict[str, str]:
    """Render the parts of the body, by name and in order. Some may be empty."""
    pieces = render("pull_request", limit=limit, result=result, run_url=run_url, ci=ci).split(PART)
    return {name: text.lstrip("\n") for name, text in zip(pieces[1::2], pieces[2::2], strict=True)}


def commit_message(result: Result, subject: str | None = None) -> str:
    description = result.description
    paragraphs = [description.cause, description.change] if description else []
    if description and (description.commit or result.task.merges):
        # The cause and the change are those of the whole pull request, and this commit is only its latest.
        paragraphs = [description.commit if result.task.merges else "", *description.answers]
    wrapped = (
        textwrap.fill(_plain(text[:_COMMIT_BODY_CHARACTERS]), _COMMIT_WIDTH, break_long_words=False)
        for text in paragraphs
        if text.strip()
    )
    return "\n\n".join([subject or pull_request_title(result), *wrapped]) + "\n"


def _plain(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _ACTED_ON.sub("\\g<0>\u200b", printable)
