"""Ctrl-C stops what is running; a closed window or `kill` also ends the conversation."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any

from agent.errors import Cancelled

_LEAVING = (signal.SIGTERM, signal.SIGHUP)


def leave_on_signals() -> AbstractContextManager[None]:
    """Unwinds, so that sandboxes and temporary folders are cleared away."""
    return _handled(_LEAVING, _leave)


@contextmanager
def cancel_first() -> Iterator[None]:
    """A signal cancels the run inside, which then saves its result. Only afterwards may it end the conversation."""
    received: list[int] = []

    def cancel(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            raise Cancelled(f"The run was cancelled ({signal.Signals(number).name}).")

    try:
        with _handled((signal.SIGINT, *_LEAVING), cancel):
            yield
    finally:
        for number in received:
            if signal.getsignal(number) is _leave:
                _leave(number, None)


def uninterrupted() -> AbstractContextManager[None]:
    """For writes. git inherits this, which matters because a terminal sends Ctrl-C to it as well."""
    return _handled([signal.SIGINT], signal.SIG_IGN)


def _leave(number: int, _frame: FrameType | None) -> None:
    for each in _LEAVING:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


@contextmanager
def _handled(numbers: Sequence[signal.Signals], handler: Any) -> Iterator[None]:
    # What is ignored, as a hang-up is under `nohup`, stays so.
    previous = {
        number: signal.signal(number, handler) for number in numbers if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
