"""What triage can run on a tree (a suite, or a command that only has an exit code), and what one run says."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

from agent.ci.logs.compare import findings_in
from agent.ci.logs.digest import digest_log
from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.project.causes import missing_names
from agent.sandbox.base import Completed
from agent.testing.describe import error_signature
from agent.testing.report import Case, Report
from agent.testing.result import NO_TESTS_CODES, NOT_RUNNABLE_CODES, RunState
from agent.testing.run import build, run_suite
from agent.testing.runners.registry import RUNNERS
from agent.testing.suites import Suite
from agent.triage.outage import find_outage
from agent.workspace.copy import Copy

_DOES_NOT_BUILD = re.compile(r"\b(?:Syntax|Indentation|Import|ModuleNotFound)Error\b")
# One file that does not compile keeps every test of the project from running.
_BUILT_AS_A_WHOLE = (".rs", ".java", ".kt")

Selection = Sequence[Case | str]
_COMPILED = {runner.name for runner in RUNNERS if runner.ecosystem in ("go", "rust", "jvm")}
_OUTPUT_CHARACTERS = 1500
_NO_RUNNER = re.compile(r": No module named \w+$|could not determine executable|no such (?:sub)?command", re.MULTILINE)


class CaseState(Enum):
    PASSED = auto()
    FAILED = auto()
    ABSENT = auto()
    """The tree has no such test, or skips it."""
    UNUSABLE = auto()
    """The tree does not build, so it says nothing."""
    OTHER_ERRORS = auto()
    """The command fails, but without the errors under study."""


@dataclass(frozen=True)
class ProbeResult:
    report: Report
    completed: Completed
    narrowed: bool = True
    stopped: bool = False
    """The command ended by itself with tests left to run."""
    rewrote: bool = False
    """The command failed, and left the tree's files changed."""

    @property
    def did_not_start(self) -> bool:
        done, ran_tests = self.completed, self.narrowed and self.report.cases
        return not ran_tests and (done.exit_code in NOT_RUNNABLE_CODES or bool(_NO_RUNNER.search(done.output)))

    @property
    def cut_short(self) -> bool:
        """Tests may be missing from it because the process ended early."""
        done = self.completed
        panicked = any("panic: " in case.message for case in self.report.failures)
        return bool(done.timed_out or done.limit or panicked or self.stopped)

    def state_of(self, test: Case) -> CaseState:
        if case := self.report.by_id.get(test.id):
            return (
                CaseState.FAILED if case.broken else CaseState.PASSED if case.status == "passed" else CaseState.ABSENT
            )
        if test.failed_to_load and any(_belongs_to(case, test) for case in self.report.cases):
            return CaseState.PASSED
        never_started = not self.report.cases and self.completed.exit_code not in NO_TESTS_CODES
        hidden = any(case.failed_to_load and _hides(case, test) for case in self.report.failures)
        return CaseState.UNUSABLE if never_started or hidden or self.cut_short else CaseState.ABSENT

    def state_in_the_past(self, test: Case, errors: frozenset[str]) -> CaseState:
        """Like `state_of`, for an earlier tree. A command counts as failing there only with all of these `errors`."""
        state, then = self.state_of(test), self.report.by_id.get(test.id)
        if state is not CaseState.FAILED or then is None:
            return state
        if something_lacking(f"{then.message}\n{then.output}", f"{test.message}\n{test.output}"):
            return CaseState.UNUSABLE
        if not errors:
            return state
        if self.completed.exit_code in NOT_RUNNABLE_CODES:
            return CaseState.UNUSABLE
        return state if errors <= findings_in(then.output) else CaseState.OTHER_ERRORS

    def is_another_breakage(self, test: Case) -> bool:
        """`test` fails here only because this tree does not build, in a way that is not the one under study."""
        case = self.report.by_id.get(test.id)
        if not (case and case.broken and (case.failed_to_load or _DOES_NOT_BUILD.search(case.message))):
            return False
        return error_signature(case) != error_signature(test) and not _lines(case) & _lines(test)


def something_lacking(output: str, elsewhere: str) -> str:
    """Name a program, a module or the network, if `output` shows it to be missing and `elsewhere` does not."""
    here, there = find_outage(output), find_outage(elsewhere)
    if here and here.certain and here.finds_no_network and not (there and there.finds_no_network):
        return "the network"
    missing = (each.name for each in missing_names(output) if each.kind != "path")
    return next((f"`{name}`" for name in missing if name not in elsewhere), "")


def _belongs_to(case: Case, unit: Case) -> bool:
    """`unit` stands for a file, module or package."""
    same_file = unit.file is not None and case.file == unit.file
    return not case.failed_to_load and (same_file or f"{case.classname}.".startswith(f"{unit.id}."))


def _hides(unit: Case, test: Case) -> bool:
    return not test.file or (unit.file or "").endswith(_BUILT_AS_A_WHOLE) or _belongs_to(test, unit)


def _lines(case: Case) -> set[str]:
    """Its errors, wherever they stand: a later commit may move one, or add another."""
    return {re.sub(r"\d+", "", line).strip() for line in case.message.splitlines() if not line.startswith("#")} - {""}


class Probe(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def compiles(self) -> bool:
        """Whether a run leaves build products that make the next one quicker."""

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> ProbeResult:
        """With nothing selected, everything runs as it does in CI."""


@dataclass(frozen=True)
class SuiteProbe:
    suite: Suite

    @property
    def name(self) -> str:
        return self.suite.name

    @property
    def compiles(self) -> bool:
        return self.suite.runner in _COMPILED

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> ProbeResult:
        built = build(copy, [self.suite], settings, timeout=timeout)
        if built and (built.exit_code or built.timed_out):
            return ProbeResult(Report(problems=[f"The build exited with code {built.exit_code}."]), built)
        ran = run_suite(copy, self.suite, settings, select=select, timeout=timeout, in_order=bool(select))
        # A test that was interrupted may hang, which its runs alone will show.
        report = replace(ran.report, cases=[*ran.report.cases, *ran.interrupted])
        return ProbeResult(report, ran.completed, ran.narrowed, ran.state is RunState.STOPPED)


@dataclass(frozen=True)
class ExitProbe:
    """A suite that is red though no test is: it does not start, or misses a coverage floor."""

    inner: SuiteProbe

    @property
    def name(self) -> str:
        return self.inner.suite.command

    @property
    def compiles(self) -> bool:
        return self.inner.compiles

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> ProbeResult:
        seen = self.inner.run(copy, settings, (), timeout)
        # Failing tests explain the exit code, so they are not the failure under study.
        skipped = Report([Case(self.name, self.name, status="skipped")])
        return (
            ProbeResult(skipped, seen.completed, False) if seen.report.failures else _as_case(self.name, seen.completed)
        )


@dataclass(frozen=True)
class CheckProbe:
    name: str
    check: Check

    @property
    def compiles(self) -> bool:
        return bool({"cargo", "go", "mvn", "./mvnw", "gradle", "./gradlew"} & set(self.check.command.split()))

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> ProbeResult:
        check = self.check
        if check.command != settings.build_command:
            build(copy, (), settings, timeout=timeout)  # If that fails and matters, the check says so.
        as_built = copy.snapshot()
        done = copy.run(check.command, folder=check.folder, env=check.env, timeout=timeout)
        return replace(_as_case(self.name, done), rewrote=bool(done.exit_code) and copy.snapshot() != as_built)


def evidence_in(done: Completed) -> str:
    return digest_log(io.BytesIO(done.output.encode(errors="replace")), limit=_OUTPUT_CHARACTERS).text


def _as_case(name: str, done: Completed) -> ProbeResult:
    """A command is a suite of one test."""
    case = Case(name, name)
    if done.exit_code or done.timed_out:
        case.status, case.message = "failed", evidence_in(done) or f"It exited with code {done.exit_code}."
        case.output = done.output
    return ProbeResult(Report([case]), done, narrowed=False)
