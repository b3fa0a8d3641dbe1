"""`/darner stop`. The run looks for it by itself, which needs no second job and no right to cancel workflows."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat

from agent.config.settings import Settings
from agent.domain.task import Task
from agent.errors import Cancelled, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.triggers.access import may_direct
from agent.triggers.commands import says_stop

# A run that should never have started is stopped early. Later, it looks half as often.
SECONDS_BETWEEN_LOOKS = 20.0
_EARLY_LOOKS = 6
_TIMEOUT = 5


def look_pauses() -> Iterator[float]:
    return chain(repeat(SECONDS_BETWEEN_LOOKS, _EARLY_LOOKS), repeat(2 * SECONDS_BETWEEN_LOOKS))


class StopWatcher:
    """Looks for `/darner stop`. Each look reads only the comments that are new since the last."""

    def __init__(self, github: GitHub, task: Task, settings: Settings, *, is_rerun: bool) -> None:
        self._github = github.hurried(_TIMEOUT)
        self._settings = settings
        self._number = task.number
        # Re-running a job overrules the orders before it. None means those that the first look finds.
        self._since = None if is_rerun else task.asked_at
        self._old: set[int] | None = None if self._since is None else set()
        self._read_until = task.asked_at
        self._given_by: str | None = None

    @contextmanager
    def obeyed(self) -> Iterator[None]:
        """Interrupt the block as a cancelled job would be, and raise `Cancelled` with the name of who asked."""
        self._look()
        self._raise_if_given()
        over = threading.Event()
        interrupting = threading.Lock()

        def watch() -> None:
            pauses = look_pauses()
            while not (self._given_by or over.wait(next(pauses))):
                self._look()
            with interrupting:
                if not over.is_set():
                    signal.pthread_kill(worker, signal.SIGINT)

        worker = threading.get_ident()
        if self._number and threading.current_thread() is threading.main_thread():
            threading.Thread(target=watch, name="stop-orders", daemon=True).start()
        try:
            yield
        except Cancelled:
            self._raise_if_given()
            raise
        finally:
            with interrupting:
                over.set()
        self._raise_if_given()

    def check(self) -> None:
        """Look once more, before anything is pushed."""
        self._look()
        self._raise_if_given()

    def _look(self) -> None:
        if self._number is None or self._given_by:
            return
        with suppress(ServiceFailed):
            comments = self._github.issues.comments(self._number, since=self._read_until)
            orders = [each for each in comments if says_stop(each.body)]
            self._old = {order.id for order in orders} if self._old is None else self._old
            for order in orders:
                is_new = order.id not in self._old and (self._since is None or order.created_at >= self._since)
                if is_new and order.user and may_direct(order.user, self._github, self._settings):
                    self._given_by = order.author
            # Only now, so that a command whose author could not be checked is read again.
            self._read_until = max((each.updated_at for each in comments), default=self._read_until)

    def _raise_if_given(self) -> None:
        if self._given_by:
            raise Cancelled(f"{self._given_by} stopped the run. Comment `/darner retry` to start it again.")
