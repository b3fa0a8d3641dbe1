"""What a command costs, as a whole process."""

import ctypes
import os
import platform
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

DARNER = str(Path(sys.executable).with_name("darner"))
# Linux starts a child's peak memory at its parent's, so the command is started by a fresh, small interpreter.
_LAUNCHER = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, with those of its children. On a busy machine this is the steadier measure."""
    megabytes: float
    """The peak of the largest process."""


def cost_of(command: Sequence[str | Path], *, cwd: Path | None = None, codes: tuple[int, ...] = (0,)) -> Cost:
    environ = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    started = time.perf_counter()
    launch = [sys.executable, "-IS", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, cwd=cwd, env=environ, capture_output=True, text=True, check=True)
    code, cpu, kilobytes = done.stdout.split()
    if int(code) not in codes:
        sys.exit(f"{command[0]} exited with {code}:\n{done.stderr[-2000:]}")
    return Cost(time.perf_counter() - started, float(cpu), int(kilobytes) / 1024)


@contextmanager
def whole_cpu() -> Iterator[Callable[[], float]]:
    """Count the CPU seconds of this thread and of every process that it starts, by the kernel's task clock.

    `getrusage` misses what runs in a sandbox, since the first process of a PID namespace is not waited for.
    """
    software, size, task_clock, inherit = 1, 128, 1, 2
    attributes = struct.pack("IIQ24xQ", software, size, task_clock, inherit).ljust(size, b"\0")
    counter = ctypes.CDLL(None, use_errno=True).syscall(_PERF_EVENT_OPEN[platform.machine()], attributes, 0, -1, -1, 0)
    if counter < 0:
        sys.exit(f"perf_event_open: {os.strerror(ctypes.get_errno())}. Run this benchmark as root.")
    try:
        yield lambda: struct.unpack("Q", os.read(counter, 8))[0] / 1e9
    finally:
        os.close(counter)


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, for the docs."""
    print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
