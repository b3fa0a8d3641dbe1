"""How much of a past pull request's code is still there. Advice about code that has since been rewritten misleads."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from agent.hosts.github.records import ChangedFile
from agent.workspace.repository import Repository

_NAMESAKES = 5
_SPACING_AND_QUOTES = re.compile(r"""[\s'"]+""")
# Lines such as `}` and `else:` are found anywhere.
_FEWEST_LETTERS = 6


class CommitFiles:
    """The files of one commit."""

    def __init__(self, repo: Repository, commit: str) -> None:
        self._repo = repo
        self._commit = commit

    def standing(self, files: Iterable[ChangedFile], *, merged: bool) -> float:
        """Return the share of lines that survive: those that a merged change wrote, or that a rejected one replaced."""
        found = total = 0
        for file in files:
            if lines := telling_lines(file.patch or "", merged=merged):
                found += max((len(lines & self._lines(path)) for path in self._places(file.filename)), default=0)
                total += len(lines)
        return found / total if total else 0.0

    def _places(self, path: str) -> list[str]:
        """List where a file may be now: at its path, or moved to another folder."""
        namesakes = self._by_name[posixpath.basename(path)]
        return [path] if path in namesakes else namesakes[:_NAMESAKES]

    def _lines(self, path: str) -> set[str]:
        return set(map(_bare, (self._repo.read(self._commit, path) or b"").decode(errors="replace").splitlines()))

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._repo.list_files(self._commit):
            paths[posixpath.basename(path)].append(path)
        return paths


def telling_lines(patch: str, *, merged: bool) -> set[str]:
    """Collect the lines by which a patch's code can be recognised.

    A change that only adds, or only removes, is told by the lines around it.
    """

    def marked(sign: str) -> set[str]:
        lines = (_bare(line[1:]) for line in patch.splitlines() if line.startswith(sign))
        return {line for line in lines if len(re.findall(r"\w", line)) >= _FEWEST_LETTERS}

    return marked("+" if merged else "-") or marked(" ")


def _bare(line: str) -> str:
    """Strip what a formatter may change: spacing, quotes and trailing punctuation."""
    return _SPACING_AND_QUOTES.sub("", line).rstrip(",;")
