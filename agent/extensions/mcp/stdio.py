"""A server that runs in the sandbox, and speaks on its standard input and output."""

import json
import os
import selectors
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue

from agent.extensions.mcp.client import MAX_MESSAGE_BYTES, Json, ServerFailed
from agent.sandbox.base import Stream
from agent.workspace.copy import Copy

LOG_BYTES = 2_000
MAX_UNREAD_MESSAGES = 1_000
STOP_SECONDS = 10

# The line ends when the server does, or a second after its input does: not every server takes that hint.
_SUPERVISED = """\
exec 3<&0; trap 'exit 0' USR1
{{ cat <&3; exec >&-; sleep 1; kill -USR1 $$; }} | {{ (
{command}
) 3<&-; kill -USR1 $$; }} &
wait"""


class StdioTransport:
    def __init__(self, copy: Copy, command: str, lifetime: float) -> None:
        self._copy = copy
        self._source, self._sink = os.pipe()
        os.set_blocking(self._sink, False)
        self._messages: Queue[bytes | None] = Queue(MAX_UNREAD_MESSAGES)
        self._partial = bytearray()
        self._log = b""
        self._thread = threading.Thread(target=self._serve, args=(command, lifetime), daemon=True)
        self._thread.start()

    def send(self, message: Json, deadline: float) -> Iterator[bytes]:
        data = json.dumps(message).encode() + b"\n"
        with selectors.DefaultSelector() as selector:
            selector.register(self._sink, selectors.EVENT_WRITE)
            while data and selector.select(max(deadline - time.monotonic(), 0)):
                data = data[os.write(self._sink, data) :]
        return self._receive(deadline)

    def agree_on(self, version: str) -> None:
        """Do nothing: only HTTP repeats the version."""

    def admit(self, tool: str, input_schema: Json) -> bool:
        return True

    def close(self) -> None:
        """Stop the server, and leave the copy with whatever it wrote."""
        os.close(self._sink)
        self._thread.join(STOP_SECONDS)
        if self._thread.is_alive():
            self._copy.close()
        os.close(self._source)

    def _receive(self, deadline: float) -> Iterator[bytes]:
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                if (message := self._messages.get(timeout=left)) is None:
                    raise ServerFailed(f"it stopped. {self._log.decode(errors='replace').strip()}".strip())
                yield message

    def _serve(self, command: str, lifetime: float) -> None:
        try:
            line = _SUPERVISED.format(command=command)
            if limit := self._copy.run(line, timeout=lifetime, listener=self._hear, stdin=self._source).limit:
                self._log += f"\nIt passed the {limit} limit.".encode()
        except Exception as error:
            self._log = str(error).encode(errors="replace")
        with suppress(Full):
            self._messages.put_nowait(None)

    def _hear(self, stream: Stream, data: bytes) -> None:
        if stream == "stderr":
            self._log = (self._log + data)[-LOG_BYTES:]
            return
        self._partial += data
        if len(self._partial) > MAX_MESSAGE_BYTES:
            raise ServerFailed(f"It sent a message of more than {MAX_MESSAGE_BYTES // 1_000_000} MB.")
        if b"\n" in data:
            *lines, self._partial = self._partial.split(b"\n")
            for line in lines:
                self._messages.put(bytes(line), timeout=STOP_SECONDS)
