"""What a command costs, as a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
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


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, for the docs."""
    print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
