"""A command that is a child of this process."""

import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from agent.sandbox.base import Command, Exit, Limit, Stream

CHUNK_BYTES = 1 << 16


def feed(source: int, write: Callable[[bytes], object], close: Callable[[], object]) -> None:
    """Copy a command's input to it, in the background."""

    def copy() -> None:
        with suppress(OSError):
            while data := os.read(source, CHUNK_BYTES):
                write(data)
        with suppress(OSError):
            close()

    threading.Thread(target=copy, daemon=True).start()


class Child:
    def __init__(
        self,
        argv: Sequence[str],
        command: Command,
        *,
        env: Mapping[str, str],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._popen = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL if command.stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if command.merge_streams else subprocess.PIPE,
            bufsize=0,
            env=env,
            cwd="/",
            pass_fds=pass_fds,
            start_new_session=True,
        )
        self.last_output = b""
        self._pipes = selectors.DefaultSelector()
        for pipe, stream in ((self._popen.stdout, "stdout"), (self._popen.stderr, "stderr")):
            if pipe:
                self._pipes.register(pipe, selectors.EVENT_READ, stream)
        if command.stdin is not None and self._popen.stdin:
            feed(command.stdin, self._popen.stdin.write, self._popen.stdin.close)

    def read(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        if not self._pipes.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(seconds)
            return [] if self._popen.returncode is None else None
        exited = self._popen.poll() is not None
        ready = self._pipes.select(0 if exited else seconds)
        if exited and not ready:
            return None
        chunks = []
        for key, _ in ready:
            if data := os.read(key.fd, CHUNK_BYTES):
                chunks.append((key.data, data))
                self.last_output = data
            else:
                self._pipes.unregister(key.fileobj)
        return chunks

    def passed_limit(self) -> Limit | None:
        return None

    def end(self) -> Exit:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)
        code = self._popen.wait()
        self._pipes.close()
        for pipe in (self._popen.stdout, self._popen.stderr):
            if pipe:
                pipe.close()
        return Exit(code if code >= 0 else 128 - code)
