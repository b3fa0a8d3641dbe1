"""The text of a test before and after a change."""

import difflib
import re
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from textwrap import dedent

from agent.proof.names import without_parameters
from agent.proof.syntax import Definition, definitions
from agent.testing.report import Case
from agent.text import shorten
from gates.change import FileChange

_LITERAL = re.compile(r"""\b\d[\w.]*|(?<=["'])[^"'\n]+(?=["'])""")
_SHOWN_CHARACTERS = 1200

_ByFile = dict[str, list[Definition]]


class Versions:
    """Knows only the test files that the change touches."""

    def __init__(self, files: Sequence[FileChange]) -> None:
        self._files = files
        self._paths = {file.path for file in files}

    @cached_property
    def _old(self) -> _ByFile:
        return {file.path: definitions(file.path, file.old) for file in self._files}

    @cached_property
    def _new(self) -> _ByFile:
        return {file.path: definitions(file.path, file.new) for file in self._files}

    def old(self, case: Case) -> str | None:
        return _find(case, self._old)

    def new(self, case: Case) -> str | None:
        return _find(case, self._new)

    def in_changed_file(self, case: Case) -> bool:
        return case.file in self._paths if case.file else bool(self.old(case) or self.new(case))

    def may_differ(self, case: Case) -> bool:
        """Whether the change's edits to tests can concern this one. Rust's doctests count as source, and so cannot."""
        return self.in_changed_file(case) and ".rs - " not in case.name

    def is_edited(self, case: Case) -> bool:
        return "".join((self.old(case) or "").split()) != "".join((self.new(case) or "").split())

    def lives_on_in(self, gone: Case, newcomers: Iterable[Case]) -> bool:
        """The new tests have every value of the old one, and most of its words: it was renamed, split or merged."""
        old = (self.old(gone) or "").replace(without_parameters(gone.name).rpartition("::")[2], "", 1)
        new = "\n".join({self.new(case) or "" for case in newcomers})
        words = set(re.findall(r"\w+", old))
        kept = words & set(re.findall(r"\w+", new))
        return bool(old) and len(kept) >= 0.6 * len(words) and set(_LITERAL.findall(old)) <= set(_LITERAL.findall(new))

    def assertions(
        self, case: Case, others: Sequence[FileChange], elsewhere: Set[str] = frozenset()
    ) -> tuple[str, str]:
        """The lines that differ in the test itself, or else in its file, or else in the helpers and data.

        `elsewhere` has the `edited_lines` of other tests. They are left out, unless nothing else differs.
        """
        if self.is_edited(case):
            lines = self._edits(case)
        else:
            own = [file for file in self._files if file.path == case.file]
            files = [file for file in own or others if file.old is not None]
            lines = [line for file in files for line in _diff(file.old_text, file.new_text)]
            lines = [line for line in lines if _unindented(line) not in elsewhere] or lines
        old, new = (dedent("\n".join(line[1:] for line in lines if line[0] == sign)).strip("\n") for sign in "-+")
        return shorten(old, _SHOWN_CHARACTERS), shorten(new, _SHOWN_CHARACTERS)

    def edited_lines(self, cases: Iterable[Case]) -> set[str]:
        return {_unindented(line) for case in cases for line in self._edits(case)}

    def _edits(self, case: Case) -> list[str]:
        return _diff(self.old(case) or "", self.new(case) or "")


def _unindented(diff_line: str) -> str:
    return diff_line[0] + diff_line[1:].strip()


def _diff(old: str, new: str) -> list[str]:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return [line for line in lines if not line.startswith("@@")]


def _find(case: Case, by_file: _ByFile) -> str | None:
    if case.file is not None and case.file not in by_file:
        return None
    name = without_parameters(case.name)
    parts = re.split(r"::|[./]", name)
    owners = re.split(r"\W+", f"{case.classname} {case.id}")
    found = [
        one
        for path, known in by_file.items()
        if case.file in (None, path)
        for one in known
        if (one.title in parts or f" {name}".endswith(f" {one.title}")) and (not one.owner or one.owner in owners)
    ]
    return max(found, key=lambda one: (len(one.title), len(one.owner))).text if found else None
