"""Decides what it means when one report has several entries with one name."""

from dataclasses import replace

from agent.testing.junit.cases import Scope
from agent.testing.junit.message import MESSAGE_LIMIT
from agent.testing.report import Case, worse
from agent.testing.streams import shorten

MAX_FAILURES = 100_000


class Ledger:
    """The cases of one file.

    Within a suite, a repeated name is a retry and the last attempt decides: "any pass means flaky" would be a false
    green, since some plugins write failed attempts as bare entries. Entries that differ in suite or file are
    different tests.
    """

    def __init__(self, *, keep_passed: bool) -> None:
        self.cases: dict[str, Case] = {}
        self.has_retries = True
        """False for reporters that never write an attempt as an entry, whose namesakes are different tests."""
        self.overflow = 0
        self._keep_passed = keep_passed
        self._scopes: dict[str, Scope] = {}
        self._namesakes: dict[str, int] = {}

    def add(self, case: Case, scope: Scope) -> None:
        key = case.id
        if key in self.cases:
            self._add_again(case, scope)
        elif self._keep_passed or self._worth_keeping(case):
            self.cases[key] = case
            self._scopes[key] = scope

    def _worth_keeping(self, case: Case) -> bool:
        if not case.broken and not case.flaky:
            return False
        if len(self.cases) < MAX_FAILURES:
            return True
        self.overflow += case.broken
        return False

    def _add_again(self, case: Case, scope: Scope) -> None:
        earlier, earlier_scope = self.cases[case.id], self._scopes[case.id]
        if scope.path != earlier_scope.path:
            self.add(replace(case, id=f"{case.id} [{scope.path}]"), scope)
        elif earlier.file and case.file and earlier.file != case.file and not (earlier.frames or case.frames):
            self.add(replace(case, id=f"{case.id} [{case.file}]"), scope)
        elif not self.has_retries:
            number = self._namesakes[case.id] = self._namesakes.get(case.id, 1) + 1
            self.add(replace(case, id=f"{case.id} ({number})"), scope)
        elif scope is not earlier_scope:  # the same suite run twice, as on two browsers
            self.cases[case.id] = worse(earlier, case)
        else:
            self.cases[case.id] = _after_retry(earlier, case)


def _after_retry(earlier: Case, later: Case) -> Case:
    if later.status == "skipped":
        return earlier
    if not earlier.broken:
        return replace(later, flaky=earlier.flaky and not later.broken)
    if not later.broken:
        return replace(later, flaky=True, message=earlier.message, frames=earlier.frames)
    if later.message in earlier.message:
        return earlier
    return replace(earlier, message=shorten(f"{earlier.message}\n{later.message}", MESSAGE_LIMIT))
