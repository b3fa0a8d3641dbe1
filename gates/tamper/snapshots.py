"""Finds recorded output that a change rewrites."""

from gates.change import Change
from gates.finding import Finding
from gates.paths import is_snapshot
from gates.tamper.rules import Rule


def rewritten_snapshots(change: Change) -> list[Finding]:
    """Find rewritten snapshots. One that only gains lines may be gaining a test's first record, and passes."""
    message = "Recorded output that tests compare with was rewritten."
    return [
        Rule.SNAPSHOT_CHANGED.at(file.path, min(dict(file.added_lines), default=None), message)
        for file in change.files
        if is_snapshot(file.path) and file.old not in (None, file.new)
        if file.removed_lines or file.is_binary or not file.path.endswith((".snap", ".ambr"))
    ]
