"""Measures what a sandbox uses, from outside it, for the limits that need neither root nor a cgroup."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from agent.sandbox.base import MEGABYTE, Limit

# A gauge rests this many times as long as its last reading took, which bounds its share of a processor.
REST_FACTOR = 20
DISK_RECOUNT_SECONDS = 5

_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.M)
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.M)
_PROPORTIONAL = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.M)


class ProcessGauge:
    """The memory and threads of everything in the PID namespace whose first process is `pid`."""

    def __init__(self, pid: int, *, memory_bytes: int, processes: int) -> None:
        self._root = Path(f"/proc/{pid}/root")
        self._memory_bytes = memory_bytes
        self._processes = processes
        self._due = 0.0

    def passed_limit(self) -> Limit | None:
        if time.monotonic() < self._due:
            return None
        began = time.thread_time()
        try:
            return self._measure()
        except OSError:  # The sandbox is not set up yet, or has just ended.
            return None
        finally:
            self._due = time.monotonic() + min(0.25, (time.thread_time() - began) * REST_FACTOR)

    def _measure(self) -> Limit | None:
        proc = self._root / "proc"
        if (proc / "self").exists():  # Only the machine's own /proc knows this process.
            return None
        members = [entry for entry in proc.iterdir() if entry.name.isdigit()]
        if len(members) > self._processes:
            return "processes"
        statuses = {member: _read(member / "status") for member in members}
        if sum(_total(_THREADS, status) for status in statuses.values()) > self._processes:
            return "processes"
        shared = shutil.disk_usage(self._root / "dev/shm").used
        resident = {member: _total(_RESIDENT, status) for member, status in statuses.items()}
        if shared + 1024 * sum(resident.values()) <= self._memory_bytes:
            return None
        # Forked workers share pages. Counting each page once is slow, so it is done only to confirm.
        exact = sum(_total(_PROPORTIONAL, _read(member / "smaps_rollup")) or kb for member, kb in resident.items())
        return "memory" if shared + 1024 * exact > self._memory_bytes else None


class DiskGauge:
    """How much was written under a folder since the gauge was made."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self._folder = folder
        self._limit = self._ceiling = limit_bytes
        self._since = time.time_ns()
        self._used = 0
        self._free = shutil.disk_usage(folder).free
        self._due = time.monotonic() + DISK_RECOUNT_SECONDS

    def begin_command(self) -> None:
        """Once over the limit, a command may still run, and so tidy up, as long as it adds next to nothing."""
        if self._used >= self._limit:
            self._used = self._count()
        self._ceiling = self._limit if self._used < self._limit else self._used + MEGABYTE

    def is_full(self) -> bool:
        """Free space is cheap to read but is shared with other programs, so it only says when to count."""
        free = shutil.disk_usage(self._folder).free
        if self._used + self._free - free < self._ceiling and time.monotonic() < self._due:
            return False
        began = time.thread_time()
        self._used, self._free = self._count(), free
        self._due = time.monotonic() + max(DISK_RECOUNT_SECONDS, (time.thread_time() - began) * REST_FACTOR)
        return self._used >= self._ceiling

    def _count(self) -> int:
        sizes = {}
        pending = [str(self._folder)]
        while pending:
            with suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with suppress(OSError):
                        status = entry.stat(follow_symlinks=False)
                        if status.st_ctime_ns >= self._since:
                            sizes[status.st_ino] = status.st_blocks * 512
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
        return sum(sizes.values())


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _total(pattern: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, pattern.findall(text)))
