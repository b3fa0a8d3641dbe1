"""What was seen, as plain data. The verdict is made from nothing else."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum

from agent.testing.report import Case, Report, worse
from agent.testing.result import RunState, SuiteRun, find_problem, lacks_environment
from agent.text import shorten

_OUTPUT_CHARACTERS = 1500


class Side(StrEnum):
    """The trees that a proof runs tests on."""

    BASE = "base"
    CANDIDATE = "candidate"
    TESTS_FIRST = "base with the new tests"
    OLD_TESTS = "candidate with the old tests"


@dataclass(frozen=True)
class TreeRun:
    """One run of the suites on one tree."""

    cases: Mapping[str, Case] = field(default_factory=dict)
    # Why the cases are not the whole story: no build, no report, a crash.
    problem: str | None = None
    # The end of the output, when there is a problem or an exit code to explain.
    output: str = ""
    exit_code: int = 0
    timed_out: bool = False
    seconds: float = 0.0
    # The name of the suite that ran each test.
    suite_of: Mapping[str, str] = field(default_factory=dict)
    # The tests that were running when it was cut off. They are red in `cases`, since a proof counts a hang as red.
    interrupted: Sequence[str] = ()
    # A suite ended by itself with tests left to run.
    stopped: bool = False
    # The build failed, so no test ran.
    unbuilt: bool = False
    # False if only some tests were asked for, and the command ran them all.
    narrowed: bool = True

    def passed(self, test: str) -> bool:
        return test in self.cases and self.cases[test].status == "passed"

    def failed(self, test: str) -> bool:
        return test in self.cases and self.cases[test].broken

    @property
    def passing(self) -> list[str]:
        return [test for test in self.cases if self.passed(test)]

    @property
    def failing(self) -> list[str]:
        return [test for test in self.cases if self.failed(test)]

    @property
    def load_failures(self) -> dict[str, Case]:
        return {test: case for test, case in self.cases.items() if case.failed_to_load}

    @property
    def files(self) -> list[str]:
        """The files that its tests are in, in the order in which they ran."""
        return list(dict.fromkeys(case.file for case in self.cases.values() if case.file))

    @property
    def ended_part(self) -> "TreeRun":
        """The tests that got to their end, as if no others had been asked for."""
        cases = {test: case for test, case in self.cases.items() if test not in self.interrupted}
        return TreeRun(cases, seconds=self.seconds, suite_of=self.suite_of)

    def without(self, files: Sequence[str]) -> "TreeRun":
        """The tests that got to their end, as if these files had not been asked for."""
        ended = self.ended_part
        return replace(ended, cases={test: case for test, case in ended.cases.items() if case.file not in files})

    @property
    def did_not_start(self) -> bool:
        if not self.cases:
            return self.problem is not None and not self.timed_out
        return lacks_environment(self.cases.values())

    @property
    def first_error(self) -> str:
        """What best explains a run that did not start."""
        return next((case.message for case in self.load_failures.values()), self.output)

    @property
    def hang_seconds(self) -> float:
        """How long these tests may take on another tree before they are taken to hang. Only a complete run tells."""
        return math.inf if self.problem else 120 + 4 * self.seconds

    @property
    def died(self) -> bool:
        """The test process hung, or a signal ended it."""
        return self.timed_out or not 0 <= self.exit_code <= 128


def limit_for_rerun(seconds: float) -> float:
    """Return the seconds after which tests that need this long are taken to hang."""
    return 20 + 4 * seconds


def run_of(suite: str, ran: SuiteRun) -> TreeRun:
    """Turn one suite's run into evidence."""
    done = ran.completed
    hung = f"It had not ended when the run was cut off, after {done.seconds:.0f} s."
    cases = ran.report.by_id | {case.id: replace(case, message=hung) for case in ran.interrupted}
    return TreeRun(
        cases=cases,
        problem=None if _only_exit_code_is_wrong(ran) else ran.problem,
        output=shorten(done.output.strip(), _OUTPUT_CHARACTERS) if ran.problem or done.exit_code else "",
        exit_code=done.exit_code,
        timed_out=done.timed_out,
        seconds=done.seconds,
        suite_of=dict.fromkeys(cases, suite),
        interrupted=[case.id for case in ran.interrupted],
        stopped=ran.state is RunState.STOPPED,
        narrowed=ran.narrowed,
    )


def joined(first: TreeRun, second: TreeRun) -> TreeRun:
    """Join two runs on one tree. A test that is in both is red if either says so."""
    both = {test: worse(first.cases[test], case) for test, case in second.cases.items() if test in first.cases}
    return replace(
        first if first.problem or (first.exit_code and not second.problem) else second,
        cases={**first.cases, **second.cases, **both},
        seconds=first.seconds + second.seconds,
        suite_of={**first.suite_of, **second.suite_of},
        interrupted=[*first.interrupted, *second.interrupted],
        stopped=first.stopped or second.stopped,
        narrowed=first.narrowed and second.narrowed,
    )


def _only_exit_code_is_wrong(ran: SuiteRun) -> bool:
    """That is left to the verdict, because a coverage floor fails every run of only some tests."""
    done = ran.completed
    is_whole = ran.report.cases and 0 < done.exit_code < 126 and not done.timed_out and not done.out_of_memory
    return bool(is_whole) and ran.problem == find_problem(Report(ran.report.cases), done)


@dataclass(frozen=True)
class Difference:
    """A test that passes on one tree and not on another. A new test that fails has no `green` side."""

    test: str
    green: Side | None
    red: Side
    # On the red side it runs and fails, rather than being skipped or absent.
    fails: bool = True


@dataclass(frozen=True)
class Luck:
    """What came of repeating the differences. One that is in neither set held every time."""

    flaky: Set[Difference] = frozenset()
    # Time ran out before it was repeated often enough.
    unsettled: Set[Difference] = frozenset()


@dataclass(frozen=True)
class Evidence:
    runs: Mapping[Side, TreeRun]
    luck: Luck = Luck()
    # The red-to-green tests with only the harmless part of the change's test configuration: without the fix, and with.
    harmless: tuple[TreeRun, TreeRun] | None = None
    # Only part of the suite ran.
    partial: bool = False
