"""Follows a command to its end: output, limits and cancellation work the same on every back end."""

import threading
import time
from collections.abc import Callable

from agent.errors import Cancelled
from agent.sandbox.base import KILLED, Completed, Limit, Process, Stream

TICK_SECONDS = 0.01
# A command that has run for long is looked at less often, since each look costs CPU.
_LONGEST_TICK_SECONDS = 0.1
TIMED_OUT = 124

Listener = Callable[[Stream, bytes], None]


class BoundedOutput:
    """Keeps the start and the end of a stream of any length."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self.dropped = 0

    def add(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._half)
        del self._tail[:excess]
        self.dropped += excess

    def text(self) -> str:
        gap = f"\n[{self.dropped} bytes dropped]\n".encode() if self.dropped else b""
        return (self._head + gap + self._tail).decode(errors="replace")


def supervise(
    process: Process,
    *,
    timeout: float,
    output_bytes: int,
    disk_is_full: Callable[[], bool],
    stop: threading.Event,
    listener: Listener | None = None,
    cut_off: threading.Event | None = None,
) -> Completed:
    """Wait for the command. However this function is left, the command and its children are gone.

    `stop` raises Cancelled. `cut_off` ends the command as its timeout would.
    """
    started = time.monotonic()
    output = BoundedOutput(output_bytes)
    limit: Limit | None = None
    try:
        while limit is None and (chunks := process.read(_tick(time.monotonic() - started))) is not None:
            for stream, data in chunks:
                output.add(data)
                if listener:
                    listener(stream, data)
            if stop.is_set():
                raise Cancelled("The command was stopped, because its workspace was closed.")
            if time.monotonic() - started > timeout or (cut_off and cut_off.is_set()):
                limit = "time"
            else:
                limit = "disk" if disk_is_full() else process.passed_limit()
    finally:
        ended = process.end()
    code = ended.code if limit is None else TIMED_OUT if limit == "time" else KILLED
    limit = limit or ended.limit or ("disk" if code and disk_is_full() else None)
    return Completed(
        exit_code=code,
        output=output.text(),
        dropped_bytes=output.dropped,
        timed_out=limit == "time",
        out_of_memory=limit == "memory",
        seconds=time.monotonic() - started,
        limit=limit,
    )


def _tick(elapsed: float) -> float:
    return min(max(elapsed / 30, TICK_SECONDS), _LONGEST_TICK_SECONDS)
