"""`/darner …` at the start of a comment or a review."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from agent.domain.rollout import Rollout

_COMMAND = re.compile(r"\s*/darner(?![\w/-])[:,]?\s*(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_FIRST_WORD = re.compile(r"(?P<word>[a-z]+)(?![\w-])[.!:,]*(?P<line>[^\r\n]*)", re.IGNORECASE)


class Verb(StrEnum):
    # Anything else that follows `/darner`.
    DO = "do"
    PLAN = "plan"
    EXPLAIN = "explain"
    WAIVE = "waive"
    APPROVE = "approve"
    RETRY = "retry"
    STOP = "stop"
    UPDATE = "update"
    APPLY = "apply"


# `/darner stop using floats` asks for a change, and `/darner approve only step 1` approves nothing.
_ALONE_ON_ITS_LINE = {Verb.APPROVE, Verb.RETRY, Verb.STOP, Verb.UPDATE, Verb.APPLY}


@dataclass(frozen=True)
class CommentCommand:
    verb: Verb
    words: str = ""


def read_command(body: str | None) -> CommentCommand | None:
    """Parse the command at the start of a text. One that is quoted, or stands further down, does not count."""
    match = _COMMAND.match((body or "").removeprefix("\ufeff"))
    if match is None:
        return None
    rest = match["rest"].strip()
    first = _FIRST_WORD.match(rest)
    verb = next((verb for verb in Verb if first and verb == first["word"].lower()), Verb.DO)
    if first is None or verb is Verb.DO or (verb in _ALONE_ON_ITS_LINE and first["line"].strip()):
        return CommentCommand(Verb.DO, rest)
    return CommentCommand(verb, rest[first.start("line") :].strip())


@dataclass(frozen=True)
class GivenCommand:
    """A command as someone gave it."""

    verb: Verb
    text: str
    author: str
    at: datetime
    # False for requested changes that do not name Darner.
    by_name: bool = True

    @property
    def rollout(self) -> Rollout | None:
        return "plan" if self.verb is Verb.PLAN else "explain" if self.verb is Verb.EXPLAIN else None


def says_stop(body: str) -> bool:
    command = read_command(body)
    return command is not None and command.verb is Verb.STOP
