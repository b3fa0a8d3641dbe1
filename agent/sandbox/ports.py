"""Makes the services that the settings name answer on localhost in a sandbox that has no network."""

import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings, SandboxFailed
from agent.sandbox.child import CHUNK_BYTES

T = TypeVar("T")
Address = tuple[str, int]
LISTEN_PROGRAM = Path(__file__).with_name("listen.py")
CONNECT_SECONDS = 20
MAX_CONNECTIONS = 200


def services(settings: SandboxKeys, machine: str) -> dict[int, Address]:
    """Each port in the sandbox, with the address behind it. `machine` is how Darner reaches the job's localhost."""
    if isinstance(settings.sandbox_ports, list):
        return {port: (machine, port) for port in settings.sandbox_ports}
    found = {}
    for port, address in settings.sandbox_ports.items():
        host, _, number = address.rpartition(":")
        if not (host and number.isdecimal() and 0 < int(number) < 65536):
            raise BadSettings(f"sandbox_ports: {address!r} is not an address. Write HOST:PORT, such as postgres:5432.")
        found[port] = (machine if host == "localhost" else host.strip("[]"), int(number))
    return found


@contextmanager
def forward(
    targets: Mapping[int, Address],
    start_listener: Callable[[Path], AbstractContextManager[T]],
    parent: Path | None,
) -> Iterator[T]:
    """Relay connections for as long as the block lasts. `start_listener` runs listen.py against the given socket."""
    with ExitStack() as stack:
        address = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=parent)), "s")
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.settimeout(CONNECT_SECONDS)
        try:
            server.bind(str(address))
            server.listen()
            started = stack.enter_context(start_listener(address))
            program = stack.enter_context(server.accept()[0])
            descriptors = socket.recv_fds(program, 1, len(targets))[1]
        except OSError as error:
            raise SandboxFailed(f"sandbox_ports could not be opened in the sandbox: {error}") from error
        if len(descriptors) != len(targets):
            raise SandboxFailed("sandbox_ports could not be opened in the sandbox.")
        for descriptor, target in zip(descriptors, targets.values(), strict=True):
            listener = stack.enter_context(socket.socket(fileno=descriptor))
            stack.callback(listener.shutdown, socket.SHUT_RDWR)
            threading.Thread(target=_accept, args=(listener, target), daemon=True).start()
        yield started


def forward_into_process(pid: int, targets: Mapping[int, Address]) -> AbstractContextManager[object]:
    def start(address: Path) -> subprocess.Popen[bytes]:
        argv = [sys.executable, "-IS", str(LISTEN_PROGRAM), str(address), str(pid), *map(str, targets)]
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    return forward(targets, start, None)


def _accept(listener: socket.socket, target: Address) -> None:
    slots = threading.Semaphore(MAX_CONNECTIONS)
    with suppress(OSError):
        while slots.acquire():
            threading.Thread(target=_relay, args=(listener.accept()[0], target, slots), daemon=True).start()


def _relay(client: socket.socket, target: Address, slots: threading.Semaphore) -> None:
    with client, suppress(OSError), socket.create_connection(target, CONNECT_SECONDS) as service:
        service.settimeout(None)
        for end in (client, service):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_pump, args=(service, client), daemon=True)
        answers.start()
        _pump(client, service)
        answers.join()
    slots.release()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(CHUNK_BYTES):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
