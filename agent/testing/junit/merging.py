"""Decides what it means when one report has several entries with one name."""

import re
from dataclasses import replace

from agent.testing.junit.cases import SuiteScope
from agent.testing.junit.message import MESSAGE_LIMIT
from agent.testing.report import Case, worse
from agent.text import shorten

MAX_FAILURES = 100_000

_REPORTERS_WITHOUT_RETRIES = frozenset({"jest tests", "vitest tests", "Mocha Tests", "rspec", "bun test", "deno test"})
# JUnit 5 names each run of a parameterised or repeated method by its number alone, so methods share names.
_NUMBERED_RUN = re.compile(r"\[\d+\]|repetition \d+ of")


class CaseMerger:
    """The cases of one file.

    Within a suite, a repeated name is a retry and the last attempt decides: "any pass means flaky" would be a false
    green, since some plugins write failed attempts as bare entries. Entries that differ in suite or file are
    different tests.
    """

    def __init__(self, *, keep_passed: bool) -> None:
        self.cases: dict[str, Case] = {}
        self._has_retries = True
        self._bare_retries = False
        self._previous = ""
        self.overflow = 0
        self._keep_passed = keep_passed
        self._scopes: dict[str, SuiteScope] = {}
        self._namesakes: dict[str, int] = {}

    def note_suite(self, name: str) -> None:
        """Recognise reporters that are known by what they call a suite."""
        self._has_retries &= name not in _REPORTERS_WITHOUT_RETRIES
        self._bare_retries |= name == "pytest"

    def add(self, case: Case, scope: SuiteScope) -> None:
        key = case.id
        if self._bare_retries and case.status == "passed" and (key == self._previous or key in self.cases):
            case.flaky = True
        self._previous = key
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

    def _add_again(self, case: Case, scope: SuiteScope) -> None:
        earlier, earlier_scope = self.cases[case.id], self._scopes[case.id]
        if scope.path != earlier_scope.path:
            self.add(replace(case, id=f"{case.id} [{scope.path}]"), scope)
        elif earlier.file and case.file and earlier.file != case.file and not (earlier.frames or case.frames):
            self.add(replace(case, id=f"{case.id} [{case.file}]"), scope)
        elif not self._has_retries or case.classname == "test" or _NUMBERED_RUN.match(case.name):  # "test": node:test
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
        return replace(later, flaky=(earlier.flaky or later.flaky) and not later.broken)
    if not later.broken:
        return replace(later, flaky=True, message=earlier.message, frames=earlier.frames)
    if later.message in earlier.message:
        return earlier
    return replace(earlier, message=shorten(f"{earlier.message}\n{later.message}", MESSAGE_LIMIT))
