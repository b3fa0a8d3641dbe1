"""Ctrl-C stops what is running; a closed window or `kill` ends the session. Neither may tear a write."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any

_LEAVING = (signal.SIGTERM, signal.SIGHUP)


def leave(number: int, _frame: FrameType | None) -> None:
    """Unwinds, so that sandboxes and temporary folders are cleared away."""
    for each in _LEAVING:
        signal.signal(each, lambda *_: None)
    raise SystemExit(128 + number)


def leave_on_signals() -> AbstractContextManager[None]:
    # Under `nohup` a hang-up is ignored, and stays so.
    return _handled([number for number in _LEAVING if signal.getsignal(number) != signal.SIG_IGN], leave)


def uninterrupted() -> AbstractContextManager[None]:
    """git inherits this, which matters because a terminal sends Ctrl-C to it as well."""
    return _handled([signal.SIGINT], signal.SIG_IGN)


@contextmanager
def _handled(numbers: Sequence[signal.Signals], handler: Any) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
