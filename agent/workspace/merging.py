"""Merges two commits as git would, with no working tree."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from agent.domain.task import Task
from agent.workspace.repository import Repository

_CONFLICT_MARKER = re.compile(rb"(?:<{7,}|>{7,}) [0-9a-f]{40}|\|{7,} [0-9a-f]{7}")


@dataclass(frozen=True)
class TreeMerge:
    # A text file that conflicts has both sides and their ancestor in it, between markers.
    tree: str
    conflicts: list[str]
    # What git says of each conflict. For a deleted, renamed or binary file, nothing else shows it.
    messages: list[str]
    clean: bool


def merge_commits(repo: Repository, ours: str, theirs: str) -> TreeMerge:
    repo.merge_base(ours, theirs)  # Fetches the history that a shallow checkout lacks.
    # With --stdin, git tells a conflict from an error by its output and not by its exit code.
    command = ("-c", "merge.conflictStyle=diff3", "merge-tree", "--stdin", "--name-only")
    fields = iter(os.fsdecode(repo.git(*command, stdin=f"{ours} {theirs}\n".encode())).split("\0"))
    clean, tree = next(fields) == "1", next(fields)
    return TreeMerge(tree, list(takewhile(bool, fields)), list(_conflict_messages(fields)), clean)


def tree_before_edits(repo: Repository, task: Task) -> str:
    """Give the tree that Darner's own edits are made to. What a merge brings in is not among them."""
    return merge_commits(repo, task.start, task.base).tree if task.merges else task.start


def conflicting_lines(content: bytes) -> list[tuple[int, int]]:
    """List the first and last line of each conflict. These markers name a commit, which those in a manual do not."""
    ranges: list[tuple[int, int]] = []
    for number, line in enumerate(content.split(b"\n"), 1):
        if _CONFLICT_MARKER.match(line):
            first = number if line.startswith(b"<") or not ranges else ranges.pop()[0]
            ranges.append((first, number))
    return ranges


def _conflict_messages(fields: Iterator[str]) -> Iterator[str]:
    """Each record is a number of paths, those paths, a kind and a message."""
    for paths in takewhile(bool, fields):
        *_, kind, message = islice(fields, int(paths) + 2)
        if kind.startswith("CONFLICT"):
            yield message.strip()
