"""Decides what became of one pull request."""

import re
from collections.abc import Iterable, Sequence, Set
from datetime import datetime, timedelta
from enum import StrEnum

from agent.domain.record import Record
from agent.hosts.github.history import DatedPull, ListedCommit

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d{1,9})\b", re.IGNORECASE)
_REVERTS_COMMIT = re.compile(r"\bThis reverts commit ([0-9a-f]{7,64})\b")


def closed_by(text: str) -> set[int]:
    return {int(number) for number in _CLOSES.findall(text)}


def reverted_commits(text: str) -> list[str]:
    return _REVERTS_COMMIT.findall(text)


def reverted_pulls(text: str, repository: str) -> set[int]:
    """Find the pull requests that a text reverts, in the words of GitHub's button or of `git revert`."""
    by_button = rf"^Reverts (?:{re.escape(repository)})?#(\d{{1,9}})\b"
    by_subject = r'\ARevert "(?!Revert ").*\(#(\d{1,9})\)"'
    return {int("".join(groups)) for groups in re.findall(f"{by_button}|{by_subject}", text, re.MULTILINE)}


REVERT_WINDOW = timedelta(days=30)


class Fate(StrEnum):
    AS_IT_WAS = "merged_as_it_was"
    EDITED = "merged_with_edits"
    CLOSED = "closed"
    OPEN = "open"


class PullFate(Record):
    number: int
    title: str
    url: str
    fate: Fate
    merged_at: datetime | None = None
    hours_to_merge: float | None = None
    reverted: bool = False


class Landing(Record):
    """The words of a commit, or of a merged pull request, and when it reached its branch."""

    text: str
    at: datetime


def fate_of(
    pull: DatedPull, commits: Sequence[ListedCommit], own_trees: Set[str], landings: Iterable[Landing], repository: str
) -> PullFate:
    known = {"number": pull.number, "title": pull.title, "url": pull.html_url}
    if pull.merged_at is None:
        return PullFate.model_validate(known | {"fate": Fate.OPEN if pull.state == "open" else Fate.CLOSED})
    own_ids = [*filter(None, [pull.merge_commit_sha]), *(commit.sha for commit in commits)]
    soon_after = (one.text for one in landings if pull.merged_at <= one.at <= pull.merged_at + REVERT_WINDOW)
    merged = {
        "fate": Fate.EDITED if _was_edited(pull, commits, own_trees) else Fate.AS_IT_WAS,
        "merged_at": pull.merged_at,
        "hours_to_merge": (pull.merged_at - pull.created_at) / timedelta(hours=1),
        "reverted": any(
            pull.number in reverted_pulls(text, repository)
            or any(sha.startswith(short) for short in reverted_commits(text) for sha in own_ids)
            for text in soon_after
        ),
    }
    return PullFate.model_validate(known | merged)


def _was_edited(pull: DatedPull, commits: Sequence[ListedCommit], own_trees: Set[str]) -> bool:
    """Tell whether anyone but Darner committed to the pull request.

    Bringing the branch up to date is no edit. With a person's token, only the tree tells who made a commit.
    """
    bot = pull.author if pull.user and pull.user.is_bot else None
    return any(not (one.is_merge or one.tree in own_trees or (bot and one.author == bot)) for one in commits)
