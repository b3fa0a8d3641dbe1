"""Runs the suites on any tree, from a clean copy, before a deadline."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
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
from agent.workspace.workspace import Workspace

T = TypeVar("T")

# A copy that took longer than this to make and build is cleaned and used again. Any other serves one run.
_COSTLY_SECONDS = 10
_MOST_WORKERS = 4
_OUTPUT_CHARACTERS = 1500


@dataclass(frozen=True)
class Selection:
    # By the name of their suite.
    cases: Mapping[str, Sequence[Case]] = field(default_factory=dict)
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    subject: str
    tree: str
    # None stands for every test.
    selection: Selection | None = None
    # Seconds for the tests, not counting the build.
    limit: float = math.inf


def shares_state(settings: Settings) -> bool:
    """Runs can reach something that outlives their copy."""
    return bool(settings.reset_command or settings.sandbox_ports) or settings.sandbox == "none"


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


class Bench(ExitStack):
    def __init__(
        self, workspace: Workspace, suites: Sequence[Suite], settings: Settings, journal: Journal, seconds: float
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self.repo = workspace.repo
        self.suites = suites
        self.settings = settings
        self.workers = 1 if shares_state(settings) else min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
        # The longest that making and building a copy has taken.
        self.set_up_seconds = 0.0
        self._journal = journal
        self._deadline = time.monotonic() + seconds
        self._built: dict[str, tuple[Copy, str]] = {}
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def has_time_for(self, seconds: float) -> bool:
        return self.seconds_left > 1.5 * seconds + self.set_up_seconds

    def run_all(self, jobs: Sequence[Job]) -> list[Run]:
        return self.side_by_side([partial(self.run, job) for job in jobs])

    def side_by_side(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        if self.workers == 1 or len(tasks) == 1:
            return [task() for task in tasks]
        pool = ThreadPoolExecutor(self.workers)
        try:
            return [future.result() for future in [pool.submit(task) for task in tasks]]
        finally:
            # A cancelled run must not wait for tests. Closing the workspace ends them.
            pool.shutdown(wait=False, cancel_futures=True)

    def run(self, job: Job) -> Run:
        with self._built_copy(job.tree) as (copy, failure):
            return failure or self.run_in(copy, job)

    def build(self, copy: Copy) -> Run | None:
        """A run that says why, if the copy does not build."""
        done = build(copy, self.suites, self.settings, timeout=max(self.seconds_left, 1))
        if done is None or not (done.exit_code or done.timed_out):
            return None
        problem = "The build ran out of time." if done.timed_out else f"The build exited with code {done.exit_code}."
        return Run(problem=problem, output=shorten(done.output.strip(), _OUTPUT_CHARACTERS), exit_code=1)

    def run_in(self, copy: Copy, job: Job) -> Run:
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

    @contextmanager
    def _built_copy(self, tree: str) -> Iterator[tuple[Copy, Run | None]]:
        with self._lock:
            kept = self._built.pop(tree, None)
        with ExitStack() as stack:
            failure = None
            if kept:
                copy, as_built = kept
                copy.restore(as_built)
            else:
                started = time.monotonic()
                copy = stack.enter_context(self.workspace.copy(tree))
                failure = self.build(copy)
                seconds = time.monotonic() - started
                self.set_up_seconds = max(self.set_up_seconds, seconds)
                if seconds > _COSTLY_SECONDS and not failure:
                    kept = copy, copy.snapshot()
                    self.enter_context(stack.pop_all())
            yield copy, failure
        if kept:
            with self._lock:
                self._built[tree] = kept
