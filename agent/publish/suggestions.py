"""Turns a small change into suggestions on a pull request's diff. It is all of the change or none of it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gates.change import FileChange
from gates.hunks import Hunk, hunks_in

MOST_SUGGESTIONS = 10
MOST_LINES = 60


@dataclass(frozen=True)
class Suggestion:
    path: str
    replaces: range
    """Line numbers at the pull request's head, from 1. Never empty."""
    lines: Sequence[str]

    @property
    def block(self) -> str:
        """The fenced block that GitHub offers to commit."""
        text = "".join(f"{line}\n" for line in self.lines)
        fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", text)))
        return f"{fence}suggestion\n{text}{fence}"


def suggestions_for(files: Iterable[FileChange], patches: Mapping[str, str | None]) -> list[Suggestion]:
    """Suggest the whole change, or nothing if it is large or touches a line outside the pull request's `patches`."""
    found: list[Suggestion] = []
    for file in files:
        own = _in_file(file)
        shown = _shown_lines(patches.get(file.path) or "")
        if not own or not all(any(set(each.replaces) <= set(hunk) for hunk in shown) for each in own):
            return []
        found += own
    size = sum(max(len(each.replaces), len(each.lines)) for each in found)
    return found if len(found) <= MOST_SUGGESTIONS and size <= MOST_LINES else []


def _in_file(file: FileChange) -> list[Suggestion]:
    old, new = _lines(file.old), _lines(file.new)
    if not (old and new) or file.is_renamed or file.is_symlink or file.is_submodule:
        return []
    hunks = [_anchored(hunk, new) for hunk in file.hunks]
    overlap = any(first.removed.stop > second.removed.start for first, second in pairwise(hunks))
    found = [Suggestion(file.path, hunk.removed, new[hunk.added.start - 1 : hunk.added.stop - 1]) for hunk in hunks]
    return [] if overlap or any(each.lines == [""] or each.replaces.stop > len(old) + 1 for each in found) else found


def _anchored(hunk: Hunk, new: Sequence[str]) -> Hunk:
    """Take in a neighbouring line where needed: a suggestion replaces a line, and a blank one reads as a deletion."""
    if hunk.removed and new[hunk.added.start - 1 : hunk.added.stop - 1] != [""]:
        return hunk
    before, after = (1, 0) if hunk.removed.start > 1 else (0, 1)
    return Hunk(*(range(side.start - before, side.stop + after) for side in (hunk.removed, hunk.added)))


def _lines(data: bytes | None) -> list[str]:
    """Split a file that a comment can carry byte for byte: UTF-8, with a plain line feed after each line."""
    try:
        text = (data or b"").decode()
    except UnicodeDecodeError:
        return []
    is_plain = text.endswith("\n") and not re.search(r"[\x00-\x08\x0b-\x1f\x85\u2028\u2029\ufeff]", text)
    return text.split("\n")[:-1] if is_plain else []


def _shown_lines(patch: str) -> list[range]:
    try:
        return [hunk.added for hunk in hunks_in(patch)]
    except ValueError:
        return []
