"""A command that is a container."""

import select
import socket
import struct
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from agent.sandbox.base import KILLED, Exit, Limit, Stream
from agent.sandbox.child import CHUNK_BYTES, feed
from agent.sandbox.container.engine import Engine, failing_as

# Each piece of output comes after a header: its stream, and its length.
_HEADER = struct.Struct(">BxxxL")
_STDERR = 2


class ContainerProcess:
    def __init__(self, engine: Engine, container: AbstractContextManager[str], stdin: int | None = None) -> None:
        self._api = engine.api
        self._received = b""
        self._exited = False
        with failing_as("The sandbox's container did not start"), ExitStack() as stack:
            self._name = stack.enter_context(container)
            streams = {"stdout": 1, "stderr": 1, "stream": 1, "stdin": int(stdin is not None)}
            attached = self._api.attach_socket(self._name, streams)
            stack.callback(attached._response.close)
            self._socket: socket.socket = getattr(attached, "_sock", attached)
            self._api.start(self._name)
            if stdin is not None:
                self._socket.settimeout(None)
                feed(stdin, self._socket.sendall, partial(self._socket.shutdown, socket.SHUT_WR))
            self._resources = stack.pop_all()

    def read(self, seconds: float) -> list[tuple[Stream, bytes]] | None:
        if not select.select([self._socket], [], [], seconds)[0]:
            return []
        with failing_as("The sandbox's container was lost"):
            data = self._socket.recv(CHUNK_BYTES)
        self._exited = not data
        self._received += data
        chunks: list[tuple[Stream, bytes]] = []
        while len(self._received) >= _HEADER.size:
            stream, length = _HEADER.unpack_from(self._received)
            end = _HEADER.size + length
            if len(self._received) < end:
                break
            chunks.append(("stderr" if stream == _STDERR else "stdout", self._received[_HEADER.size : end]))
            self._received = self._received[end:]
        return None if self._exited else chunks

    def passed_limit(self) -> Limit | None:
        return None

    def end(self) -> Exit:
        with self._resources, failing_as("The sandbox's container was lost"):
            if not self._exited:
                return Exit(KILLED)
            code = self._api.wait(self._name, timeout=60)["StatusCode"]
            out_of_memory = code and self._api.inspect_container(self._name)["State"]["OOMKilled"]
            return Exit(code, "memory" if out_of_memory else None)

    def output(self) -> str:
        """All that one of Darner's own programs prints."""
        parts = []
        try:
            while (chunks := self.read(1)) is not None:
                parts += [data for _, data in chunks]
        finally:
            self.end()
        return b"".join(parts).decode(errors="replace")
