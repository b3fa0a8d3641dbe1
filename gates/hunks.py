"""Which lines of a file were replaced by which."""

import difflib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

_FILE_START = re.compile(rb"^diff --git ", re.MULTILINE)
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """Line numbers, from 1, with as much context as the diff has. Either side may be empty."""

    removed: range
    added: range


def hunks_by_blobs(patch: bytes) -> dict[tuple[str, str], tuple[Hunk, ...]]:
    """Read git's `--full-index` output. Blob ids are the key, because unidiff misreads unusual paths."""
    found = {}
    for section in _FILE_START.split(patch):
        header, marker, body = section.partition(b"\n@@ ")
        if marker and (blobs := _BLOBS.search(header)):
            found[blobs[1].decode(), blobs[2].decode()] = hunks_in("@@ " + body.decode("latin-1"))
    return found


def hunks_in(patch: str) -> tuple[Hunk, ...]:
    """Read one file's unified diff, which starts at its first hunk. Raises ValueError if it is damaged."""
    try:
        (file, *_) = PatchSet(io.StringIO(f"--- a\n+++ b\n{patch}", newline="\n"), metadata_only=True)
    except UnidiffParseError as error:
        raise ValueError(f"The diff is damaged: {error}") from error
    return tuple(
        Hunk(_span(hunk.source_start, hunk.source_length), _span(hunk.target_start, hunk.target_length))
        for hunk in file
    )


def compare(old: Sequence[str], new: Sequence[str]) -> tuple[Hunk, ...]:
    """Diff a file that git did not: a new one, one in UTF-16, or one that attributes mark as binary."""
    return tuple(
        Hunk(range(old_from + 1, old_to + 1), range(new_from + 1, new_to + 1))
        for tag, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    )


def _span(start: int, length: int) -> range:
    # A unified diff numbers an empty side by the line before it.
    return range(start, start + length) if length else range(start + 1, start + 1)
