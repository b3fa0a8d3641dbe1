"""Ends the trial of a slow suite early, since a run that does not get to its end is thrown away."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from agent.testing.report import Case
from agent.testing.suites import Suite
from agent.workspace.copy import Copy

OVERTIME = 1.5
"""A run that works and is about to end may take this many times its seconds, rather than start again."""

_GLANCE_SECONDS = 1

IsSlow = Callable[[Suite, Sequence[Case], float], bool]
"""Tells from the tests that have ended, and the seconds that have passed, that a suite will not end in its trial."""

_ReadCases = Callable[[], list[Case]]


@dataclass(frozen=True)
class Cutoff:
    is_slow: IsSlow
    may_be_red: bool
    """Whether the command would be accepted with some tests failing, and not compared with another."""

    @contextmanager
    def watching(self, copy: Copy, suite: Suite, seconds: float) -> Iterator[Callable[[_ReadCases], None]]:
        """Give an `on_start` that cuts off a run that works once it is seen to be slow, and others after `seconds`."""
        ended = threading.Event()

        def watch(read: _ReadCases) -> None:
            started = time.monotonic()
            while not ended.wait(_GLANCE_SECONDS):
                cases, elapsed = read(), time.monotonic() - started
                is_over = self.is_slow(suite, cases, elapsed) if self._works(cases) else elapsed >= seconds
                if is_over and not ended.is_set():
                    copy.cut_off()

        try:
            yield lambda read: threading.Thread(target=watch, args=[read], daemon=True).start()
        finally:
            ended.set()

    def _works(self, cases: Sequence[Case]) -> bool:
        passed, broken = sum(case.status == "passed" for case in cases), sum(case.broken for case in cases)
        return passed > broken and (self.may_be_red or not broken)
