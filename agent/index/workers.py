"""Analyse files on all cores.

Each worker is a fresh interpreter behind two pipes. Forking is unsafe while the caller has threads, and
`multiprocessing`'s other methods import from the current folder, which here is somebody else's code. A separate process
also means that a file which crashes or hangs a grammar costs only that file's structure.
"""

import gc
import marshal
import os
import resource
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent.index.syntax import analyse

_BATCH_BYTES = 200_000
_BYTES_WORTH_A_WORKER = 50_000
_MAX_WORKERS = 16
_CPU_SECONDS_PER_FILE = 10
_MEMORY_BYTES = 2 << 30


class AnalysisJob(NamedTuple):
    language: str | None
    data: bytes


def analyse_all(jobs: Sequence[AnalysisJob]) -> list[bytes]:
    """The encoded facts of each job, in order."""
    size = sum(len(job.data) for job in jobs)
    if size < _BYTES_WORTH_A_WORKER:
        return [analyse(*job).encode() for job in jobs]
    results = [b""] * len(jobs)
    batches = deque(_batches(jobs))
    count = min(_cores(), _MAX_WORKERS, 1 + size // (4 * _BATCH_BYTES))
    with ThreadPoolExecutor(count) as pool:
        try:
            for drained in [pool.submit(_drain, batches, jobs, results) for _ in range(count)]:
                drained.result()
        finally:
            batches.clear()
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(jobs: Sequence[AnalysisJob]) -> Iterator[list[int]]:
    """Large files go first, so that no worker is left alone with one at the end."""
    batch: list[int] = []
    size = 0
    for number in sorted(range(len(jobs)), key=lambda number: -len(jobs[number].data)):
        batch.append(number)
        size += len(jobs[number].data)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _drain(batches: deque[list[int]], jobs: Sequence[AnalysisJob], results: list[bytes]) -> None:
    """Feed one worker until no batch is left, and replace it if it dies."""
    while batches:
        with _start_worker() as worker:
            while batch := _take(batches):
                answers = _ask(worker, [jobs[number] for number in batch])
                if answers is None:
                    if len(batch) > 1:
                        batches.extend([number] for number in batch)
                    else:
                        results[batch[0]] = analyse(None, jobs[batch[0]].data).encode()
                    break
                for number, answer in zip(batch, answers, strict=True):
                    results[number] = answer


def _take(batches: deque[list[int]]) -> list[int]:
    try:
        return batches.popleft()
    except IndexError:
        return []


def _start_worker() -> "subprocess.Popen[bytes]":
    # Code that parses strangers' files gets none of the caller's secrets.
    environ = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}
    environ["PYTHONPATH"] = os.pathsep.join(entry for entry in sys.path if Path(entry).is_absolute())
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environ, cwd="/")


def _ask(worker: "subprocess.Popen[bytes]", batch: list[AnalysisJob]) -> list[bytes] | None:
    """None if the worker died on this batch."""
    assert worker.stdin is not None
    assert worker.stdout is not None
    with suppress(BrokenPipeError):
        marshal.dump([tuple(job) for job in batch], worker.stdin)
        worker.stdin.flush()
    answers = [worker.stdout.readline() for _ in batch]
    return [answer[:-1] for answer in answers] if answers[-1].endswith(b"\n") else None


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends a worker by closing its input.
    with suppress(ValueError, OSError):  # There is a lower limit already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    gc.disable()  # Analysis makes no cycles, and looking for them takes a tenth of the time.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        for language, data in marshal.load(sys.stdin.buffer):
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_PER_FILE)  # Its signal ends the process.
            sys.stdout.buffer.write(analyse(language, data).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
