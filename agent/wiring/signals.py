"""Turns signals into exceptions, so that an ending is saved and temporary folders are removed."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

from agent.errors import Cancelled

# Beside SIGINT, the signals that end a process unless it handles them.
_FATAL = [
    signal.SIGTERM,
    signal.SIGHUP,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
    signal.SIGXCPU,
    signal.SIGVTALRM,
    signal.SIGPROF,
]


def leave_on_signals() -> AbstractContextManager[None]:
    """Exit with 128 plus the signal's number, after unwinding. Ctrl-C stays a `KeyboardInterrupt`."""
    return _handled(_heeded(_FATAL), _leave)


@contextmanager
def cancel_on_signals() -> Iterator[list[int]]:
    """Raise `Cancelled` for the first signal. Later ones are only listed, so that saving the result can finish."""
    received: list[int] = []

    def cancel(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            raise Cancelled(f"The run was cancelled ({signal.Signals(number).name}).")

    # A shell starts background jobs with SIGINT ignored, and that is the signal with which a runner cancels.
    with _handled([signal.SIGINT, *_heeded(_FATAL)], cancel):
        yield received


@contextmanager
def cancel_first() -> Iterator[None]:
    """Cancel the run inside, which saves its result. Only then does a signal other than Ctrl-C end the process."""
    received: list[int] = []
    try:
        with cancel_on_signals() as received:
            yield
    finally:
        for number in received:
            if signal.getsignal(number) is _leave:
                _leave(number, None)


def uninterrupted() -> AbstractContextManager[None]:
    """Ignore Ctrl-C during a write. git inherits this, which matters because a terminal signals it as well."""
    return _handled([signal.SIGINT], signal.SIG_IGN)


def _heeded(numbers: Iterable[signal.Signals]) -> list[signal.Signals]:
    """Leave out what is ignored, as a hang-up is under `nohup`."""
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]


def _leave(number: int, _frame: FrameType | None) -> None:
    for each in _FATAL:
        signal.signal(each, signal.SIG_IGN)
    raise SystemExit(128 + number)


@contextmanager
def _handled(
    numbers: Iterable[signal.Signals], handler: Callable[[int, FrameType | None], None] | signal.Handlers
) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
