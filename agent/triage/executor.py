"""Runs probes on any tree, each time from a clean copy, before a deadline."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from agent.config.settings import Settings
from agent.install.environments import environments_of
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.triage.probes import Probe, ProbeResult, Selection
from agent.workspace.pool import COSTLY_SECONDS, CopyPool, run_in_threads
from agent.workspace.workspace import Workspace

T = TypeVar("T")

# The shares of all the time that one run may take, so that a test which hangs leaves time to find out since when.
_WHOLE_SHARE = 0.45
_SELECTION_SHARE = 0.2


class OutOfTime(Exception):
    pass


class ProbeExecutor(CopyPool):
    def __init__(self, workspace: Workspace, settings: Settings, journal: Journal, seconds: float) -> None:
        super().__init__(workspace, settings, seconds)
        self.runs = 0
        self._journal = journal
        self._is_costly = False

    def say(self, text: str) -> None:
        self._journal.append(Notice(topic="triage", text=text))

    def lacks(self, tree: str) -> list[str]:
        """Say why the tree's copies do not get the dependencies that it declares, if they do not."""
        environments = environments_of(self.workspace)
        return environments.of(tree).missing if environments else []

    def workers(self, probe: Probe) -> int:
        return 1 if self._reuses_copy(probe) else self.most_workers

    def run(self, probe: Probe, tree: str, select: Selection = (), *, limit: float | None = None) -> ProbeResult:
        """Runs the probe once. Past its share of the time it times out; past the deadline this raises OutOfTime."""
        left, share = self.seconds_left, self.seconds * (_SELECTION_SHARE if select else _WHOLE_SHARE)
        timeout = min(left, limit or share, self.settings.test_timeout_seconds)
        if timeout <= 0:
            raise OutOfTime
        started = time.monotonic()
        with self.borrow(tree, reuse=self._reuses_copy(probe)) as (copy, _):
            seen = probe.run(copy, self.settings, select, timeout)
        self._is_costly |= time.monotonic() - started - seen.completed.seconds > COSTLY_SECONDS
        self.runs += 1
        if seen.completed.timed_out and timeout == left:
            raise OutOfTime
        return seen

    def in_parallel(self, probe: Probe, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return run_in_threads(tasks, self.workers(probe))

    def _reuses_copy(self, probe: Probe) -> bool:
        """Whether runs take turns in one copy, where each builds only what changed since the last."""
        return probe.compiles or self._is_costly
