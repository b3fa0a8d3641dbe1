"""How a test run ended: not started, cut off, stopped half way, failed or passed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from agent.sandbox.base import Completed
from agent.testing.report import Case, Report

IN_PROGRESS = "The process ended during this test."
"""How the message starts with which a reporter marks the test that was running."""

NOT_RUNNABLE_CODES = (126, 127)
NO_TESTS_CODES = (0, 5)
"""How runners exit when they find nothing to run."""

_MISSING_DEPENDENCY = re.compile(
    r"No module named|Cannot find (?:module|package) '[^./]|cannot load such file|GOPROXY=off"
)


class RunState(StrEnum):
    """From worst to best. Only the last two say how every test did."""

    NOT_STARTED = "did not start"
    CUT_OFF = "was cut off"
    """Darner ended it, at a limit on time or resources."""
    STOPPED = "stopped half way"
    """It ended by itself with tests left to run: a crash, or a command in a chain that failed."""
    FAILED = "failed"
    PASSED = "passed"

    @property
    def is_complete(self) -> bool:
        return self in (RunState.FAILED, RunState.PASSED)


def worst(states: Collection[RunState]) -> RunState:
    """The state of several suites together."""
    return min(states, key=list(RunState).index, default=RunState.PASSED)


@dataclass(frozen=True)
class SuiteRun:
    report: Report
    completed: Completed
    problem: str | None = None
    """Why the report is not the whole story. A run with a problem is never green, and neither is its report."""
    narrowed: bool = True
    """False if a selection was asked for, but everything ran."""
    interrupted: Sequence[Case] = ()
    """The tests that were running when it was cut off. They neither passed nor failed, and are not in the report."""
    stopped: bool = False
    """The command ended by itself before all of its tests had run."""

    @property
    def passed(self) -> int:
        return sum(case.status == "passed" for case in self.report.cases)

    @property
    def found_no_tests(self) -> bool:
        return not self.report.cases and self.completed.exit_code in NO_TESTS_CODES and not self.completed.timed_out

    @property
    def state(self) -> RunState:
        cases = self.report.cases
        if self.completed.timed_out or self.completed.limit:
            return RunState.CUT_OFF
        if (not cases and self.problem) or lacks_environment(cases):
            return RunState.NOT_STARTED
        if self.stopped:
            return RunState.STOPPED
        return RunState.FAILED if self.problem or self.report.failures else RunState.PASSED


def lacks_environment(cases: Collection[Case]) -> bool:
    """Whether every test file failed to load, for want of a package or with no place in the project to blame."""
    return bool(cases) and all(
        case.failed_to_load and (_MISSING_DEPENDENCY.search(case.message) or not (case.file or case.frames))
        for case in cases
    )


def conclude_run(report: Report, completed: Completed, never_started: Sequence[str] = ()) -> SuiteRun:
    """Reads a report beside how its command ended. `never_started` are the runners that its chain did not reach."""
    problem = find_problem(report, completed)
    if completed.timed_out or completed.limit:
        running = [case for case in report.failures if case.message.startswith(IN_PROGRESS)]
        report = replace(report, cases=[case for case in report.cases if case not in running])
        if running:
            problem = f"{problem} They were cut off during {running[0].id}, which neither passed nor failed."
        return replace(run_with_problem(report, completed, problem), interrupted=running)
    if never_started:
        problem = f"The test command ended with code {completed.exit_code}, and `{never_started[0]}` never started."
    crashed = any(case.message.startswith(IN_PROGRESS) for case in report.failures)
    stopped = bool(never_started or report.problems or crashed)
    return replace(run_with_problem(report, completed, problem), stopped=stopped)


def run_with_problem(report: Report, completed: Completed, problem: str | None) -> SuiteRun:
    return SuiteRun(replace(report, problems=[problem]) if problem else report, completed, problem)


def find_problem(report: Report, completed: Completed) -> str | None:
    if completed.timed_out:
        return f"The tests timed out after {completed.seconds:.0f} s."
    if completed.limit:
        return f"The tests went over the sandbox's limit on {completed.limit}."
    if report.problems:
        return f"The run is incomplete. {' '.join(report.problems[:3])}"
    if not report.cases and completed.exit_code in NOT_RUNNABLE_CODES:
        return f"The test command could not be started (exit code {completed.exit_code})."
    if not report.cases:
        return f"The test command exited with code {completed.exit_code} and reported no tests."
    if completed.exit_code and not report.failures:
        return f"The test command exited with code {completed.exit_code}, though no test in its report failed."
    return None
