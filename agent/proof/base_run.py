"""Runs the whole suite on the base in the background, so that neither the planner nor a proof waits for it."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property

from agent.errors import Cancelled
from agent.project.trial import COMPILE_SECONDS, TriedRecipe
from agent.proof.evidence import Side, TreeRun, run_of
from agent.proof.executor import SuiteExecutor, SuiteJob
from agent.proof.progress import Sizes, SuiteProgress, declared_tests, expected_seconds
from agent.testing.suites import Suite

# Long enough to see that tests start, and for a small suite to end.
START_SECONDS = 5
# A suite that is on course for this long is not waited for at all.
_SLOW_SECONDS = 30


class BaseRun:
    """One tree's whole run. What it has shown so far can be read at any time, and every proof of a run shares it."""

    def __init__(self, executor: SuiteExecutor, tree: str) -> None:
        self.executor = executor
        self.tree = tree
        self._progress = SuiteProgress()
        self._future: Future[None] | None = None
        self._started = 0.0

    @cached_property
    def sizes(self) -> Sizes:
        return declared_tests(self.executor.repo, self.tree, self.executor.suites)

    @property
    def is_running(self) -> bool:
        return self._future is not None and not self._future.done()

    @property
    def has_results(self) -> bool:
        """Whether an earlier run has ended, or was cut off."""
        return bool(self._progress.ended)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def adopt(self, tried: TriedRecipe) -> None:
        """Take over the runs with which the recipe was tried. A suite that ended there is not run again."""
        self.executor.set_up_seconds = tried.set_up_seconds
        self._progress.ended |= {name: run_of(name, run) for name, run in tried.runs.items()}

    def so_far(self, suites: Sequence[Suite] | None = None) -> TreeRun:
        """Return the results until now. The run is `timed_out` unless every suite has ended by itself."""
        if self._future and self._future.done():
            self._future.result()  # Raises here what went wrong in its thread.
        return self._progress.so_far(self.executor.suites if suites is None else suites)

    def expected_seconds(self, suites: Sequence[Suite] | None = None) -> float:
        run = self.so_far(suites)
        return expected_seconds(run, self.sizes) if run.timed_out else run.seconds

    def start(self) -> None:
        """Start the suites that have not ended, unless that has been done."""
        if self._future is None:
            self._future, self._started = Future(), time.monotonic()
            threading.Thread(target=self._run, args=[self._future], daemon=True).start()

    def glimpse(self) -> None:
        """Wait until the run has ended, or has shown that its tests start and that it is slow."""
        was_cut_off = self.has_results and self.so_far().timed_out
        self.start()
        while self.is_running and not was_cut_off and not self._is_slow():
            self.wait(0.5)

    def _is_slow(self) -> bool:
        run = self.so_far()
        if not run.cases:
            compiles = any(suite.compiles for suite in self.executor.suites)
            return run.seconds >= (COMPILE_SECONDS if compiles else START_SECONDS)
        return run.seconds >= START_SECONDS or (run.seconds >= 2 and expected_seconds(run, self.sizes) > _SLOW_SECONDS)

    def wait(self, seconds: float) -> None:
        if self._future:
            wait([self._future], max(seconds, 0))

    def when_ended(self, callback: Callable[[], None]) -> None:
        """Call back once the run has ended or been stopped: at once, if it has."""
        if self._future:
            self._future.add_done_callback(lambda future: None if future.exception() else callback())

    def stop(self) -> None:
        """Cancel the run and keep its results so far. `start` begins it again."""
        if self._future and self.is_running:
            self._progress.pause()
            while self.is_running:
                self.executor.cancel()
                self.wait(0.1)
            self._future = None

    def _run(self, future: Future[None]) -> None:
        try:
            with suppress(Cancelled), self.executor:
                self._run_suites()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    def _run_suites(self) -> None:
        pending = [suite for suite in self.executor.suites if self._progress.of(suite.name).timed_out]
        if pending:
            job = SuiteJob(
                Side.BASE,
                self.tree,
                suites=pending,
                progress=self._progress,
                expected=self.expected_seconds,
                keeps_caches=True,
            )
            run = self.executor.run(job)
            if run.unbuilt:
                self._progress.ended |= {suite.name: run for suite in pending}
