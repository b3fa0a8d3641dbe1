"""Which lines of a file were replaced by which."""

import difflib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from unidiff.patch import PatchSet

_FILE_START = re.compile(rb"^diff --git ", re.MULTILINE)
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """Line numbers, from 1 and without context. Either side may be empty."""

    removed: range
    added: range


def hunks_by_blobs(patch: bytes) -> dict[tuple[str, str], tuple[Hunk, ...]]:
    """Read git's `-U0 --full-index` output. Blob ids are the key, because unidiff misreads unusual paths."""
    found = {}
    for section in _FILE_START.split(patch):
        header, marker, body = section.partition(b"\n@@ ")
        if marker and (blobs := _BLOBS.search(header)):
            text = "--- a\n+++ b\n@@ " + body.decode("latin-1")
            found[blobs[1].decode(), blobs[2].decode()] = tuple(
                Hunk(_span(hunk.source_start, hunk.source_length), _span(hunk.target_start, hunk.target_length))
                for hunk in PatchSet(io.StringIO(text, newline="\n"), metadata_only=True)[0]
            )
    return found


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
