"""Runs the suites on any tree, from a clean copy, before a deadline."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from agent.config.settings import Settings
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.proof.evidence import TreeRun, joined, run_of
from agent.proof.progress import SuiteProgress, describe_progress, now_and_then
from agent.testing.journal_entry import journal_entry
from agent.testing.report import Case
from agent.testing.run import build, run_suite
from agent.testing.suites import Suite, suites_for
from agent.text import shorten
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

    @classmethod
    def of(cls, run: TreeRun, tests: Iterable[str]) -> "Selection":
        """Select single tests of an earlier run."""
        cases: dict[str, list[Case]] = {}
        for test in tests:
            cases.setdefault(run.suite_of[test], []).append(run.cases[test])
        return cls(cases)


@dataclass(frozen=True)
class SuiteJob:
    subject: str
    tree: str
    # None stands for every test.
    selection: Selection | None = None
    # Seconds for the tests, not counting the build.
    limit: float = math.inf
    # None stands for all of the executor's.
    suites: Sequence[Suite] | None = None
    # For a caller that reads the results while the job runs.
    progress: SuiteProgress | None = None
    # Estimates the seconds that the job takes, for its reports of progress.
    expected: Callable[[], float] | None = None
    # Whether the tree will be run again, so that its build caches are worth keeping.
    keeps_caches: bool = False


class SuiteExecutor(CopyPool):
    def __init__(
        self, workspace: Workspace, suites: Sequence[Suite], settings: Settings, journal: Journal, seconds: float
    ) -> None:
        super().__init__(workspace, settings, seconds)
        self.suites = suites
        self.workers = self.most_workers
        self.journal = journal

    def has_time_for(self, seconds: float) -> bool:
        return self.seconds_left > 1.5 * seconds + self.set_up_seconds

    def run_all(self, jobs: Sequence[SuiteJob]) -> list[TreeRun]:
        return self.in_parallel([partial(self.run, job) for job in jobs])

    def in_parallel(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return run_in_threads(tasks, self.workers)

    def run(self, job: SuiteJob, *, reuse: bool = False) -> TreeRun:
        # A whole run compiles more than an earlier narrow one did.
        keep = job.keeps_caches and (job.selection is None or not self.workspace.has_caches_of(job.tree))
        with self.borrow(job.tree, self.build, reuse=reuse, keep_caches=keep) as (copy, failure):
            return failure or self.run_in(copy, job)

    def build(self, copy: Copy) -> TreeRun | None:
        """Build the copy. If that fails, returns a run that says why."""
        done = build(copy, self.suites, self.settings, timeout=max(self.seconds_left, 1))
        if done is None or not (done.exit_code or done.timed_out):
            return None
        problem = "The build ran out of time." if done.timed_out else f"The build exited with code {done.exit_code}."
        return TreeRun(
            problem=problem, output=shorten(done.output.strip(), _OUTPUT_CHARACTERS), exit_code=1, unbuilt=True
        )

    def run_in(self, copy: Copy, job: SuiteJob) -> TreeRun:
        """Run the job in a copy that is built already. A long run reports its progress in the journal."""
        progress, whole = job.progress or SuiteProgress(), TreeRun()
        limit = min(job.limit, self.seconds_left, self.settings.test_timeout_seconds * len(self.suites))
        with now_and_then(partial(self._report, job, progress, limit, self.elapsed)):
            for suite in job.suites or self.suites:
                select = self._select(copy, suite, job.selection) if job.selection else []
                if job.selection is not None and not select:
                    continue
                timeout = max(min(job.limit - whole.seconds, self.seconds_left), 0.1)
                follow = partial(progress.follow, suite.name)
                ran = run_suite(copy, suite, self.settings, select=select, timeout=timeout, on_start=follow)
                self.journal.append(journal_entry(job.subject, suite.name, select, ran))
                progress.end(suite.name, run := run_of(suite.name, ran))
                whole = joined(whole, run)
        return whole

    def _report(self, job: SuiteJob, progress: SuiteProgress, limit: float, started: float) -> None:
        expected = job.expected() if job.expected else 0
        run = replace(progress.so_far(self.suites), seconds=self.elapsed - started)
        text = describe_progress(job.subject, run, expected=expected, limit=limit)
        self.journal.append(Notice(topic="progress", text=text))

    def _select(self, copy: Copy, suite: Suite, selection: Selection) -> list[Case | str]:
        own = (path for path in selection.files if suite in suites_for(self.suites, [path]))
        files = list(filter(copy.files.exists, own))
        return [*files, *(case for case in selection.cases.get(suite.name, ()) if case.file not in files)]
