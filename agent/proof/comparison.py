"""What differs between the runs of a proof, test by test."""

import re
from dataclasses import dataclass
from functools import cached_property
from posixpath import dirname

from agent.domain.proof import ChangedExpectation, RedToGreen
from agent.proof.claim import NEEDS_RED_TESTS, Claim
from agent.proof.evidence import Difference, Evidence, Side, TreeRun
from agent.proof.layers import Layers
from agent.proof.names import any_named, without_parameters
from agent.proof.versions import Versions
from agent.testing.report import Case
from agent.text import shorten
from gates.paths import is_test_file

_MISSING_NAME = re.compile(
    r"ImportError: cannot import name|ModuleNotFoundError|Cannot find module"
    r"|cannot load such file|NameError: uninitialized constant|Error: (?:Class|Interface|Trait) \S+ not found"
)
_ERROR = re.compile(r"error|undefined", re.IGNORECASE)
_MESSAGE_CHARACTERS = 400


@dataclass(frozen=True)
class Comparison:
    claim: Claim
    layers: Layers
    evidence: Evidence

    @property
    def base(self) -> TreeRun:
        return self.evidence.runs[Side.BASE]

    @property
    def candidate(self) -> TreeRun:
        return self.evidence.runs[Side.CANDIDATE]

    @property
    def red_side(self) -> Side:
        return Side.TESTS_FIRST if Side.TESTS_FIRST in self.evidence.runs else Side.BASE

    @property
    def without_fix(self) -> TreeRun:
        return self.evidence.runs[self.red_side]

    @property
    def old_tests(self) -> TreeRun:
        return self.evidence.runs.get(Side.OLD_TESTS, self.candidate)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.layers.tests)

    @cached_property
    def newcomers(self) -> list[str]:
        return [test for test in self.candidate.cases if test not in self.base.cases]

    @cached_property
    def written(self) -> list[str]:
        """The tests that the change adds or edits."""
        new = set(self.newcomers)
        return [test for test, case in self.candidate.cases.items() if test in new or self.versions.is_edited(case)]

    @cached_property
    def turned_green(self) -> dict[Difference, RedToGreen]:
        if self.claim.kind not in NEEDS_RED_TESTS:
            return {}
        rows = filter(None, map(self._red_to_green, self.candidate.passing))
        return {self._difference(row.test, Side.CANDIDATE, self.red_side): row for row in rows}

    @cached_property
    def regressed(self) -> list[Difference]:
        """Tests that passed on the base and no longer do, other than by an expectation that may change."""
        return [one for one in self._lost if self.candidate.failed(one.test) or not self.is_expected(one.test)]

    @cached_property
    def new_failures(self) -> list[Difference]:
        """Failing tests that did not run on the base. A red test that was only moved is not one."""
        red_before = {self.base.cases[test].name for test in self.base.failing if test not in self.candidate.cases}
        found = [
            Difference(test, None, Side.CANDIDATE)
            for test in self.candidate.failing
            if not (self.base.passed(test) or self.base.failed(test) or self.candidate.cases[test].name in red_before)
        ]
        if self.base.problem:  # Nothing says which of the old tests passed, so all of them must.
            old = [test for test in self.old_tests.failing if not self.candidate.failed(test)]
            found += [Difference(test, None, Side.OLD_TESTS) for test in old if not self._is_named(test)]
        return found

    @cached_property
    def moved(self) -> list[str]:
        gone = (test for test in self.base.passing if test not in self.candidate.cases)
        return [test for test in gone if self._has_moved(test)]

    @cached_property
    def changed_expectations(self) -> list[ChangedExpectation]:
        changed = [one.test for one in self._lost if not self.candidate.failed(one.test)]
        rewritten = [
            test for test in self.base.failing if not (self.old_tests.passed(test) or self.candidate.failed(test))
        ]
        return [self._expectation(test) for test in changed + rewritten if self.is_expected(test)]

    @property
    def differences(self) -> list[Difference]:
        return [*self.turned_green, *self.regressed, *self.new_failures]

    def is_expected(self, test: str) -> bool:
        return self._is_named(test) or self._is_rewritten(test)

    def _is_rewritten(self, test: str) -> bool:
        """Whether the reviewer may accept what was done to a test. Never if it is skipped, or left to configuration."""
        is_skipped = test in self.candidate.cases and not self.candidate.passed(test)
        if not self.claim.allows_rewrites or not self.base.passed(test) or is_skipped:
            return False
        case = self.base.cases[test]
        # Its values may be in a table or a snapshot, outside its own text.
        has_new_data = self.versions.in_changed_file(case) or bool(self.layers.support and self.candidate.passed(test))
        return self.versions.is_edited(case) or (has_new_data and not self.layers.config)

    def _is_named(self, test: str) -> bool:
        return any_named(self.claim.expect_changes, test, self.base.cases.get(test) or self.old_tests.cases[test])

    def how_it_fails(self, run: TreeRun, test: str) -> str:
        """Its own message, or that of what kept it from running. Empty when it is simply not there."""
        case = run.cases.get(test) or self._load_failure(run, test)
        return shorten(case.message if case else run.problem or "", _MESSAGE_CHARACTERS)

    def _difference(self, test: str, green: Side, red: Side) -> Difference:
        return Difference(test, green, red, fails=self.evidence.runs[red].failed(test))

    def _red_to_green(self, test: str) -> RedToGreen | None:
        case, red = self.candidate.cases[test], self.without_fix
        message = self.how_it_fails(red, test)
        if test in red.cases:
            weak = _could_not_import(red.cases[test])
            return RedToGreen(test=test, file=case.file, message=message, weak=weak) if red.failed(test) else None
        # An old test says nothing about the change just because a new import broke its file.
        if self.base.passed(test) and not self.versions.is_edited(case):
            return None
        if self._load_failure(red, test):
            return RedToGreen(test=test, file=case.file, message=message, weak=True)
        if red.problem and (red.died or (red.exit_code and _ERROR.search(red.output))):
            message = f"{message}\n{red.output[-_MESSAGE_CHARACTERS:]}".strip()
            return RedToGreen(test=test, file=case.file, message=message, weak=not red.died)
        if self._is_in_new_source(case):
            return RedToGreen(test=test, file=case.file, message="Its module is new.", weak=True)
        return None

    def _is_in_new_source(self, case: Case) -> bool:
        added = [file for file in self.layers.tests if file.old is None and not is_test_file(file.path)]
        return Versions(added).in_changed_file(case)

    def _load_failure(self, run: TreeRun, test: str) -> Case | None:
        """The failure to import or compile that explains why the test is absent from the run."""
        known = self.candidate.cases.get(test) or self.base.cases.get(test)
        failures = [
            case for name, case in run.load_failures.items() if run is self.candidate or not self.candidate.failed(name)
        ]
        file = known.file if known else None
        same_file = [case for case in failures if file and case.file == file]
        # In a compiled language one file takes its whole package down, and conftest.py does the same.
        wider = [case for case in failures if not file or not case.file or not _loads_alone(case.file, file)]
        return next(iter(same_file + wider), None)

    @cached_property
    def _lost(self) -> list[Difference]:
        moved = set(self.moved)
        lost = []
        for test in self.base.passing:
            if test in moved:
                continue
            if not self.candidate.failed(test) and not self._old_version_holds(test):
                side = Side.OLD_TESTS if Side.OLD_TESTS in self.evidence.runs else Side.CANDIDATE
                lost.append(self._difference(test, Side.BASE, side))
            elif not self.candidate.passed(test):
                lost.append(self._difference(test, Side.BASE, Side.CANDIDATE))
        return lost

    def _old_version_holds(self, test: str) -> bool:
        if test in self.old_tests.cases:
            return self.old_tests.passed(test)
        # An expected change to an interface keeps old files from loading. Their other tests hold if they are unedited.
        is_unedited = self.candidate.passed(test) and not self.versions.is_edited(self.base.cases[test])
        return is_unedited and bool(self._expected_among_unloaded) and test not in self._expected_among_unloaded

    @cached_property
    def _expected_among_unloaded(self) -> set[str]:
        """The tests that answer for old files which no longer load. With none edited, a changed file's all do."""
        if not self.old_tests.load_failures:
            return set()
        absent = [test for test in self.base.passing if test not in self.old_tests.cases]
        rewritten = set(filter(self._is_rewritten, absent))
        edited = {test for test in rewritten if self.versions.is_edited(self.base.cases[test])}
        return edited.union(filter(self._is_named, absent)) or rewritten

    def _has_moved(self, test: str) -> bool:
        case, versions = self.base.cases[test], self.versions
        namesakes = self._passing_newcomers.get(_bare_name(case), [])
        if test not in self.old_tests.cases:  # It moved with its source, so there is no old version to run.
            old = versions.old(case)
            is_inline = not is_test_file(case.file or "") and not self.old_tests.load_failures
            return is_inline and old is not None and any(versions.new(other) == old for other in namesakes)
        if not self.old_tests.passed(test):
            return False
        if namesakes:
            return True
        newcomers = [other for group in self._passing_newcomers.values() for other in group]
        if versions.old(case) is not None:
            return versions.new(case) is None and versions.lives_on_in(case, newcomers)
        passed_before = any(map(self.without_fix.passed, self.newcomers)) or self.red_side is Side.BASE
        return bool(newcomers) and passed_before and (not case.file or versions.in_changed_file(case))

    @cached_property
    def _passing_newcomers(self) -> dict[str, list[Case]]:
        by_name: dict[str, list[Case]] = {}
        for test in filter(self.candidate.passed, self.newcomers):
            by_name.setdefault(_bare_name(self.candidate.cases[test]), []).append(self.candidate.cases[test])
        return by_name

    @cached_property
    def _written_lines(self) -> set[str]:
        return self.versions.edited_lines(self.candidate.cases[test] for test in self.written)

    def _expectation(self, test: str) -> ChangedExpectation:
        case = self.base.cases[test]
        old, new = self.versions.assertions(case, self.layers.support, self._written_lines)
        message = self.how_it_fails(self.old_tests, test)
        late = not self._is_named(test)
        return ChangedExpectation(test=test, file=case.file, old=old, new=new, message=message, late=late)


def _bare_name(case: Case) -> str:
    return without_parameters(case.name).rpartition("::")[2]


def _loads_alone(failed: str, other: str) -> bool:
    """A failure to load the first file leaves the tests of the second running."""
    if failed.endswith(".go"):
        return dirname(failed) != dirname(other)
    return is_test_file(failed) and not failed.endswith((".rs", ".java", ".kt", ".cs"))


def _could_not_import(case: Case) -> bool:
    """It failed to load, or got no further than an import in its own body."""
    in_test = not case.frames or is_test_file(case.frames[0].path)
    return case.failed_to_load or (in_test and _MISSING_NAME.search(case.message) is not None)
