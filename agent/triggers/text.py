"""A task from plain text: a terminal, a pipe or the Action's `task` input."""

import hashlib
import re
import textwrap

from agent.domain.task import Task
from agent.errors import BadInput
from agent.workspace.repository import Repository

MAX_CHARACTERS = 1_000_000
_TITLE_WIDTH = 100
_KEY_WORDS = 5


def task_from_text(text: str, repo: Repository) -> Task:
    """Make a task of plain text.

    The first line is the title. The work starts at HEAD and goes into the branch that is checked out.
    """
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"The task has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Shorten it.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if not text:
        raise BadInput("The task is empty. Say what is wrong, or what should change.")
    first_line, _, rest = text.partition("\n")
    heading = re.sub(r"^#+\s+", "", first_line).strip()
    fits = len(heading) <= _TITLE_WIDTH
    head = repo.resolve("HEAD")
    return Task(
        key=_key(heading, text),
        origin="text",
        title=heading if fits else textwrap.wrap(heading[: 2 * _TITLE_WIDTH], _TITLE_WIDTH - 1)[0] + "…",
        body=rest.strip() if fits else text,
        start=head,
        base=head,
        target=repo.branch() or repo.default_branch() or "main",
    )


def _key(heading: str, text: str) -> str:
    words = re.findall(r"[a-z0-9]{1,16}", heading.lower())[:_KEY_WORDS]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return "-".join(["task", *words, digest])
