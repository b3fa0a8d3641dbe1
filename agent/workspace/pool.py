"""Lends clean copies of any tree for test runs that share one deadline."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from agent.config.settings import Settings
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace

T = TypeVar("T")

# A copy that took longer than this to make and build, or to build, is cleaned and used again. Any other serves one run.
COSTLY_SECONDS = 10
_COSTLY_BUILD_SECONDS = 2
_MOST_WORKERS = 4


def shares_state(settings: Settings) -> bool:
    """Whether runs can reach something that outlives their copy."""
    return bool(settings.reset_command or settings.sandbox_ports) or settings.sandbox == "none"


def run_in_threads(tasks: Sequence[Callable[[], T]], workers: int) -> list[T]:
    if workers == 1 or len(tasks) < 2:
        return [task() for task in tasks]
    pool = ThreadPoolExecutor(workers)
    try:
        return [future.result() for future in [pool.submit(task) for task in tasks]]
    finally:
        # A cancelled run must not wait for tests. Closing the workspace ends them.
        pool.shutdown(wait=False, cancel_futures=True)


class CopyPool(ExitStack):
    def __init__(self, workspace: Workspace, settings: Settings, seconds: float) -> None:
        super().__init__()
        self.workspace = workspace
        self.repo = workspace.repo
        self.settings = settings
        self.seconds = seconds
        self.most_workers = 1 if shares_state(settings) else min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
        # The longest that making and building a copy has taken.
        self.set_up_seconds = 0.0
        self._started = time.monotonic()
        self._idle: dict[str | None, tuple[Copy, str | None, Any]] = {}
        self._lent: set[Copy] = set()
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return max(self.seconds - self.elapsed, 0)

    def cancel(self) -> None:
        """End the commands in every copy. Those who run them get Cancelled."""
        for copy in self._lent.copy():
            copy.close()

    @contextmanager
    def borrow(
        self,
        tree: str,
        build: Callable[[Copy], T | None] | None = None,
        *,
        reuse: bool = False,
        keep_caches: bool = False,
    ) -> Iterator[tuple[Copy, T | None]]:
        """A clean copy of the tree, and what `build` says of its failure, if it fails.

        The copy is new, unless building it is costly or `reuse` is set. One that is reused keeps its ignored files.
        With `build` it goes back to its state as built, and serves that tree alone; without, it serves any tree.
        """
        key = tree if build else None
        with self._lock:
            kept = self._idle.pop(key, None) if build or reuse else None
        with ExitStack() as stack:
            if kept:
                copy, as_built, failure = kept
                copy.restore(as_built or tree)
            else:
                started = time.monotonic()
                copy = stack.enter_context(self.workspace.copy(tree, keep_caches=keep_caches))
                self._lent.add(copy)
                stack.callback(self._lent.discard, copy)
                copying = time.monotonic() - started
                failure = build(copy) if build else None
                seconds = time.monotonic() - started
                self.set_up_seconds = max(self.set_up_seconds, seconds)
                is_costly = seconds > min(COSTLY_SECONDS, copying + _COSTLY_BUILD_SECONDS)
                if reuse or (is_costly and not failure):
                    kept = copy, copy.snapshot() if build else None, failure
                    self.enter_context(stack.pop_all())
                    self.callback(self._idle.pop, key, None)
            yield copy, failure
        if kept:
            with self._lock:
                self._idle[key] = kept
