"""The things that can be run on a tree: a suite, or a command that only has an exit code."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from agent.ci.logs.digest import digest_log
from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.sandbox.base import Completed
from agent.testing.report import Case, Report
from agent.testing.result import RunState
from agent.testing.run import build, run_suite
from agent.testing.runners.registry import RUNNERS
from agent.testing.suites import Suite
from agent.triage.sighting import Sighting
from agent.workspace.copy import Copy

Selection = Sequence[Case | str]

_COMPILED = {runner.name for runner in RUNNERS if runner.ecosystem in ("go", "rust", "jvm")}
_OUTPUT_CHARACTERS = 1500


class Probe(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def compiles(self) -> bool:
        """Whether a run leaves build products that make the next one quicker."""

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> Sighting:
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

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> Sighting:
        built = build(copy, [self.suite], settings, timeout=timeout)
        if built and (built.exit_code or built.timed_out):
            return Sighting(Report(problems=[f"The build exited with code {built.exit_code}."]), built)
        ran = run_suite(copy, self.suite, settings, select=select, timeout=timeout, in_order=bool(select))
        # A test that was interrupted may hang, which its runs alone will show.
        report = replace(ran.report, cases=[*ran.report.cases, *ran.interrupted])
        return Sighting(report, ran.completed, ran.narrowed, ran.state is RunState.STOPPED)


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

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> Sighting:
        seen = self.inner.run(copy, settings, (), timeout)
        # Failing tests explain the exit code, so they are not the failure under study.
        skipped = Report([Case(self.name, self.name, status="skipped")])
        return Sighting(skipped, seen.completed, False) if seen.report.failures else _as_case(self.name, seen.completed)


@dataclass(frozen=True)
class CheckProbe:
    name: str
    check: Check

    @property
    def compiles(self) -> bool:
        return bool({"cargo", "go", "mvn", "./mvnw", "gradle", "./gradlew"} & set(self.check.command.split()))

    def run(self, copy: Copy, settings: Settings, select: Selection, timeout: float) -> Sighting:
        check = self.check
        if check.command != settings.build_command:
            build(copy, (), settings, timeout=timeout)  # If that fails and matters, the check says so.
        return _as_case(self.name, copy.run(check.command, folder=check.folder, env=check.env, timeout=timeout))


def evidence_in(done: Completed) -> str:
    return digest_log(io.BytesIO(done.output.encode(errors="replace")), limit=_OUTPUT_CHARACTERS).text


def _as_case(name: str, done: Completed) -> Sighting:
    """A command is a suite of one test."""
    case = Case(name, name)
    if done.exit_code or done.timed_out:
        case.status, case.message = "failed", evidence_in(done) or f"It exited with code {done.exit_code}."
    return Sighting(Report([case]), done, narrowed=False)
