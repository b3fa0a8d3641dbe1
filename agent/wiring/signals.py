import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from agent.errors import Cancelled

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def cancel_on_signals() -> Iterator[None]:
    """The first SIGINT or SIGTERM raises `Cancelled`. Later ones are ignored, so that saving the result can finish."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def cancel(number: int, _frame: FrameType | None) -> None:
        for each in _SIGNALS:
            signal.signal(each, lambda *_: None)
        raise Cancelled(f"The run was cancelled ({signal.Signals(number).name}).")

    previous = {number: signal.signal(number, cancel) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
