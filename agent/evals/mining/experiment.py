"""Finds out which tests a fix turns from red to green, with as few runs as it can."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from agent.proof.evidence import Difference, Side, TreeRun
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.proof.luck import settle
from agent.testing.report import Case

RED, GREEN = Side.TESTS_FIRST, Side.CANDIDATE


class Reason(StrEnum):
    NO_TESTS = "does not change both source and tests"
    TOO_LARGE = "is too large"
    REPEAT = "repeats another task"
    NEVER_RED = "no test fails without the fix"
    NEVER_GREEN = "no failing test passes with the fix"
    FLAKY = "its tests are flaky"
    TOO_SLOW = "its tests time out"
    DOES_NOT_RUN = "its tests do not build or start"


class Dropped(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class MinedTests:
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    flaky: set[str]
    weak: bool


def turned_green(red: TreeRun, green: TreeRun) -> list[Difference]:
    """List the tests that fail without the fix and pass with it.

    A test that is absent without the fix counts only if the fix is what lets it load. Skipped is never red.
    """
    cured = [case for test, case in red.load_failures.items() if not green.failed(test)]

    def could_not_load(case: Case) -> bool:
        alike = (one.file in (case.file, None) or one.classname == case.classname for one in cured)
        return any(alike) or (not red.passing and bool(cured or red.problem))

    return [
        Difference(test, GREEN, RED, fails=red.failed(test))
        for test in green.passing
        if red.failed(test) or (test not in red.cases and could_not_load(green.cases[test]))
    ]


class Experiment(ExitStack):
    """Each side keeps one copy for all its runs, so that it is compiled once."""

    def __init__(self, bench: SuiteExecutor, trees: Mapping[Side, str], limit: float) -> None:
        super().__init__()
        self._bench = bench
        self._trees = trees
        self._limit = limit
        self._runs: dict[Side, list[TreeRun]] = {RED: [], GREEN: []}

    def carry_out(self, changed: Sequence[str], scope: Sequence[str]) -> MinedTests:
        """Find the tests that the fix turns green.

        `changed` are the test files to try first, and `scope` those that grading will run. Empty means all.
        """
        first, whole = (Selection(files=files) if files else None for files in (changed, scope))
        red = self._run(RED, first)
        if red.passing and not red.failing and not red.problem:
            raise Dropped(Reason.NEVER_RED)
        if first == whole:
            green = self._run(GREEN, whole)
        else:
            red, green = self._run_both({RED: whole, GREEN: whole}).values()
        if green.problem or len(green.load_failures) == len(green.cases):
            failure = next(iter(green.load_failures.values()), None)
            raise Dropped(Reason.DOES_NOT_RUN, failure.message if failure else f"{green.problem}\n{green.output}")
        if not (mended := turned_green(red, green)):
            raise Dropped(Reason.NEVER_GREEN if red.failing or red.problem else Reason.NEVER_RED)
        broken = [Difference(test, RED, GREEN) for test in green.failing if red.passed(test)]
        luck = settle(mended + broken, partial(self._repeat, green, whole), self._bench.settings.proof_repeats)
        if not (steady := [one for one in mended if one not in luck.flaky | luck.unsettled]):
            raise Dropped(Reason.FLAKY)
        doubted = {test for runs in self._runs.values() for run in runs for test in run.failing}
        return MinedTests(
            fail_to_pass=[one.test for one in steady],
            pass_to_pass=[test for test in green.passing if red.passed(test) and test not in doubted],
            flaky={one.test for one in luck.flaky},
            weak=not any(one.fails for one in steady),
        )

    def _repeat(
        self, green: TreeRun, whole: Selection | None, tests: Mapping[Side, list[str]], alone: bool
    ) -> Mapping[Side, TreeRun]:
        return self._run_both({side: _only(green, names) if alone else whole for side, names in tests.items()})

    def _run_both(self, selections: Mapping[Side, Selection | None]) -> dict[Side, TreeRun]:
        runs = self._bench.in_parallel([partial(self._run, *each) for each in selections.items()])
        return dict(zip(selections, runs, strict=True))

    def _run(self, side: Side, selection: Selection | None) -> TreeRun:
        run = self._bench.run(SuiteJob(side, self._trees[side], selection, self._limit), reuse=True)
        if run.timed_out:
            raise Dropped(Reason.TOO_SLOW)
        self._runs[side].append(run)
        return run


def _only(run: TreeRun, tests: Sequence[str]) -> Selection:
    cases: dict[str, list[Case]] = {}
    for test in tests:
        cases.setdefault(run.suite_of[test], []).append(run.cases[test])
    return Selection(cases)
