"""Runs the suites on any tree, from a clean copy, before a deadline."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from agent.config.settings import Settings
from agent.journal.events import TestsRan
from agent.journal.log import Journal
from agent.proof.evidence import Run
from agent.testing.report import Case, Report, worse
from agent.testing.run import SuiteRun, build, find_problem, run_suite
from agent.testing.streams import shorten
from agent.testing.suites import Suite, suites_for
from agent.workspace.copy import Copy
from agent.workspace.pool import CopyPool, run_in_threads
from agent.workspace.workspace import Workspace

T = TypeVar("T")

_OUTPUT_CHARACTERS = 1500


@dataclass(frozen=True)
class Selection:
    # By the name of their suite.
    cases: Mapping[str, Sequence[Case]] = field(default_factory=dict)
    files: Sequence[str] = ()


@dataclass(frozen=True)
class SuiteJob:
    subject: str
    tree: str
    # None stands for every test.
    selection: Selection | None = None
    # Seconds for the tests, not counting the build.
    limit: float = math.inf


def _problem(ran: SuiteRun) -> str | None:
    """An exit code alone is left to the verdict, because a coverage floor fails every run of only some tests."""
    done = ran.completed
    is_whole = ran.report.cases and 0 < done.exit_code < 126 and not done.timed_out and not done.out_of_memory
    return None if is_whole and ran.problem == find_problem(Report(ran.report.cases), done) else ran.problem


def _joined(first: Run, second: Run) -> Run:
    """Two suites as one. A test that both run is red if either says so."""
    both = {test: worse(first.cases[test], case) for test, case in second.cases.items() if test in first.cases}
    return replace(
        first if first.problem or (first.exit_code and not second.problem) else second,
        cases={**first.cases, **second.cases, **both},
        seconds=first.seconds + second.seconds,
        suite_of={**first.suite_of, **second.suite_of},
    )


class SuiteExecutor(CopyPool):
    def __init__(
        self, workspace: Workspace, suites: Sequence[Suite], settings: Settings, journal: Journal, seconds: float
    ) -> None:
        super().__init__(workspace, settings, seconds)
        self.suites = suites
        self.workers = self.most_workers
        self._journal = journal

    def has_time_for(self, seconds: float) -> bool:
        return self.seconds_left > 1.5 * seconds + self.set_up_seconds

    def run_all(self, jobs: Sequence[SuiteJob]) -> list[Run]:
        return self.in_parallel([partial(self.run, job) for job in jobs])

    def in_parallel(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return run_in_threads(tasks, self.workers)

    def run(self, job: SuiteJob, *, reuse: bool = False) -> Run:
        with self.borrow(job.tree, self.build, reuse=reuse) as (copy, failure):
            return failure or self.run_in(copy, job)

    def build(self, copy: Copy) -> Run | None:
        """A run that says why, if the copy does not build."""
        done = build(copy, self.suites, self.settings, timeout=max(self.seconds_left, 1))
        if done is None or not (done.exit_code or done.timed_out):
            return None
        problem = "The build ran out of time." if done.timed_out else f"The build exited with code {done.exit_code}."
        return Run(problem=problem, output=shorten(done.output.strip(), _OUTPUT_CHARACTERS), exit_code=1)

    def run_in(self, copy: Copy, job: SuiteJob) -> Run:
        whole = Run()
        for suite in self.suites:
            select = self._select(copy, suite, job.selection) if job.selection else []
            if job.selection is None or select:
                whole = _joined(whole, self._run_suite(copy, suite, job.subject, select, job.limit - whole.seconds))
        return whole

    def _run_suite(self, copy: Copy, suite: Suite, subject: str, select: list[Case | str], limit: float) -> Run:
        timeout = max(min(limit, self.seconds_left), 0.1)
        ran = run_suite(copy, suite, self.settings, select=select, timeout=timeout)
        done = ran.completed
        cases = ran.report.by_id
        output = shorten(done.output.strip(), _OUTPUT_CHARACTERS) if ran.problem or done.exit_code else ""
        suite_of = dict.fromkeys(cases, suite.name)
        run = Run(cases, _problem(ran), output, done.exit_code, done.timed_out, done.seconds, suite_of)
        passed, failed = len(run.passing), len(run.failing)
        self._journal.append(
            TestsRan(
                subject=subject,
                suite=suite.name,
                selection=[one if isinstance(one, str) else one.id for one in select[:50]],
                passed=passed,
                failed=failed,
                skipped=len(cases) - passed - failed,
                seconds=done.seconds,
            )
        )
        return run

    def _select(self, copy: Copy, suite: Suite, selection: Selection) -> list[Case | str]:
        own = (path for path in selection.files if suite in suites_for(self.suites, [path]))
        files = list(filter(copy.files.exists, own))
        return [*files, *(case for case in selection.cases.get(suite.name, ()) if case.file not in files)]
