"""What one run says about a test."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from agent.sandbox.base import Completed
from agent.testing.describe import error_signature
from agent.testing.report import Case, Report
from agent.testing.result import NO_TESTS_CODES

_DOES_NOT_BUILD = re.compile(r"\b(?:Syntax|Indentation|Import|ModuleNotFound)Error\b")
# One file that does not compile keeps every test of the project from running.
_BUILT_AS_A_WHOLE = (".rs", ".java", ".kt")


class State(Enum):
    PASSED = auto()
    FAILED = auto()
    ABSENT = auto()
    """The tree has no such test, or skips it."""
    UNUSABLE = auto()
    """The tree does not build, so it says nothing."""


@dataclass(frozen=True)
class Sighting:
    report: Report
    completed: Completed
    narrowed: bool = True
    stopped: bool = False
    """The command ended by itself with tests left to run."""

    @property
    def cut_short(self) -> bool:
        """Tests may be missing from it because the process ended early."""
        done = self.completed
        panicked = any("panic: " in case.message for case in self.report.failures)
        return bool(done.timed_out or done.limit or panicked or self.stopped)

    def state_of(self, test: Case) -> State:
        if case := self.report.by_id.get(test.id):
            return State.FAILED if case.broken else State.PASSED if case.status == "passed" else State.ABSENT
        if test.failed_to_load and any(_belongs_to(case, test) for case in self.report.cases):
            return State.PASSED
        never_started = not self.report.cases and self.completed.exit_code not in NO_TESTS_CODES
        hidden = any(case.failed_to_load and _hides(case, test) for case in self.report.failures)
        return State.UNUSABLE if never_started or hidden or self.cut_short else State.ABSENT

    def is_another_breakage(self, test: Case) -> bool:
        """`test` fails here only because this tree does not build, in a way that is not the one under study."""
        case = self.report.by_id.get(test.id)
        if not (case and case.broken and (case.failed_to_load or _DOES_NOT_BUILD.search(case.message))):
            return False
        return error_signature(case) != error_signature(test) and not _lines(case) & _lines(test)


def _belongs_to(case: Case, unit: Case) -> bool:
    """`unit` stands for a file, module or package."""
    same_file = unit.file is not None and case.file == unit.file
    return not case.failed_to_load and (same_file or f"{case.classname}.".startswith(f"{unit.id}."))


def _hides(unit: Case, test: Case) -> bool:
    return not test.file or (unit.file or "").endswith(_BUILT_AS_A_WHOLE) or _belongs_to(test, unit)


def _lines(case: Case) -> set[str]:
    """Its errors, wherever they stand: a later commit may move one, or add another."""
    return {re.sub(r"\d+", "", line).strip() for line in case.message.splitlines() if not line.startswith("#")} - {""}
