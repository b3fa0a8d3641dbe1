"""Finds recorded output that a change rewrites."""

from gates.change import Change
from gates.finding import Finding
from gates.paths import is_snapshot
from gates.tamper.rules import Rule


def rewritten_snapshots(change: Change) -> list[Finding]:
    """Find rewritten snapshots. One that only gains lines may be gaining a test's first record, and passes."""
    return [
        Rule.SNAPSHOT_CHANGED.at(
            file.path, _first_change(file.added_lines), "Recorded output that tests compare with was rewritten."
        )
        for file in change.files
        if is_snapshot(file.path)
        and file.old is not None
        and file.old != file.new
        and (file.removed_lines or file.is_binary or not file.path.endswith((".snap", ".ambr")))
    ]


def _first_change(added: list[tuple[int, str]]) -> int | None:
    return added[0][0] if added else None
