"""Runs probes on any tree, each time from a clean copy, before a deadline."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from agent.config.settings import Settings
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.proof.bench import shares_state
from agent.triage.probes import Probe, Selection
from agent.triage.sighting import Sighting
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace

T = TypeVar("T")

# A copy that took longer than this to make and build is cleaned and used again.
_COSTLY_SECONDS = 5
_MOST_WORKERS = 4
# The shares of all the time that one run may take, so that a test which hangs leaves time to find out since when.
_WHOLE_SHARE = 0.45
_SELECTION_SHARE = 0.2


class OutOfTime(Exception):
    pass


class Lab(ExitStack):
    def __init__(self, workspace: Workspace, settings: Settings, journal: Journal, seconds: float) -> None:
        super().__init__()
        self.repo = workspace.repo
        self.settings = settings
        self.seconds = seconds
        self.runs = 0
        self._workspace = workspace
        self._journal = journal
        self._started = time.monotonic()
        self._kept: Copy | None = None
        self._turn = threading.Lock()
        self._is_costly = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.elapsed

    def say(self, text: str) -> None:
        self._journal.append(Notice(topic="triage", text=text))

    def workers(self, probe: Probe) -> int:
        takes_turns = probe.compiles or self._is_costly or shares_state(self.settings)
        return 1 if takes_turns else min(len(os.sched_getaffinity(0)), _MOST_WORKERS)

    def run(self, probe: Probe, tree: str, select: Selection = (), *, limit: float | None = None) -> Sighting:
        """Raises OutOfTime, where a run that merely takes longer than its share is reported as timed out."""
        left, share = self.seconds_left, self.seconds * (_SELECTION_SHARE if select else _WHOLE_SHARE)
        timeout = min(left, limit or share, self.settings.test_timeout_seconds)
        if timeout <= 0:
            raise OutOfTime
        started = time.monotonic()
        with self._copy(probe, tree) as copy:
            seen = probe.run(copy, self.settings, select, timeout)
        self._is_costly |= time.monotonic() - started - seen.completed.seconds > _COSTLY_SECONDS
        self.runs += 1
        if seen.completed.timed_out and timeout == left:
            raise OutOfTime
        return seen

    def side_by_side(self, probe: Probe, tasks: Sequence[Callable[[], T]]) -> list[T]:
        if self.workers(probe) == 1 or len(tasks) < 2:
            return [task() for task in tasks]
        pool = ThreadPoolExecutor(self.workers(probe))
        try:
            return [future.result() for future in [pool.submit(task) for task in tasks]]
        finally:
            # A cancelled run must not wait for tests. Closing the workspace ends them.
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _copy(self, probe: Probe, tree: str) -> Iterator[Copy]:
        """A fresh copy, so that no run pollutes the next. One that holds a build is put back in order instead."""
        if not (probe.compiles or self._is_costly) or not self._turn.acquire(blocking=False):
            with self._workspace.copy(tree) as copy:
                yield copy
            return
        try:
            if self._kept is None:
                self._kept = self.enter_context(self._workspace.copy(tree))
            else:
                self._kept.restore(tree)
            yield self._kept
        finally:
            self._turn.release()
