"""What was seen, as plain data. The verdict is made from nothing else."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum

from agent.testing.report import Case


class Side(StrEnum):
    """The trees that a proof runs tests on."""

    BASE = "base"
    CANDIDATE = "candidate"
    TESTS_FIRST = "base with the new tests"
    OLD_TESTS = "candidate with the old tests"


@dataclass(frozen=True)
class Run:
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
    def died(self) -> bool:
        """The test process hung, or a signal ended it."""
        return self.timed_out or not 0 <= self.exit_code <= 128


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
    runs: Mapping[Side, Run]
    luck: Luck = Luck()
    # The red-to-green tests with only the harmless part of the change's test configuration: without the fix, and with.
    harmless: tuple[Run, Run] | None = None
    # Only related tests were run.
    partial: bool = False
