"""Keeps two runs from writing to one folder."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent.errors import BadInput, file_error

# The folders that this process holds, each with its thread.
_held: set[tuple[Path, int]] = set()


@contextmanager
def exclusive(folder: Path, *, busy: str | None = None, reentrant: bool = False) -> Iterator[None]:
    """Make the folder and lock it. The kernel ends the lock with the process, however that ends.

    If another has it, raises `BadInput(busy)`, or waits if there is no such message. With `reentrant`, a thread
    that has it may take it again.
    """
    key = folder.resolve(), threading.get_ident()
    if reentrant and key in _held:
        yield
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise file_error(f"make the folder {folder}", error) from error
    with ExitStack() as stack:
        stack.callback(os.close, descriptor)
        with suppress(OSError):  # Some network file systems have no locks.
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (fcntl.LOCK_NB if busy else 0))
            except BlockingIOError as error:
                raise BadInput(busy) from error
        _held.add(key)
        stack.callback(_held.discard, key)
        yield
