"""Get the facts of many files: from the cache where their content is known, from workers otherwise."""

from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agent.index.cache import Cache, content_key
from agent.index.facts import Facts
from agent.index.folder import read_files
from agent.index.roles import read_limit
from agent.index.workers import Job, analyse_all
from gates.grammars import language_of

# Bounds the source that is held in memory at once.
_ROUND_BYTES = 64_000_000
_LOOKED_UP_AT_ONCE = 64


def scan(root: Path, paths: Iterable[str], cache: Cache, as_text: Container[str] = ()) -> dict[str, Facts]:
    """Paths that do not lead to a regular file are left out. Those in `as_text` are not parsed."""
    keys: dict[str, bytes] = {}
    known: dict[bytes, Facts] = {}
    waiting: dict[bytes, Job] = {}
    files = read_files(root, {path: read_limit(path) for path in paths})
    while batch := list(islice(files, _LOOKED_UP_AT_ONCE)):
        jobs = {path: Job(language_of(path) if data and path not in as_text else None, data) for path, data in batch}
        keys |= {path: content_key(*job) for path, job in jobs.items()}
        new = {keys[path]: job for path, job in jobs.items() if keys[path] not in known}
        for key, data in cache.get(new).items():
            with suppress(ValueError, TypeError):
                known[key] = Facts.decode(data)
        waiting |= {key: job for key, job in new.items() if key not in known}
        if sum(len(job.data) for job in waiting.values()) > _ROUND_BYTES:
            known |= _analysed(waiting, cache)
            waiting = {}
    known |= _analysed(waiting, cache)
    return {path: known[key] for path, key in keys.items()}


def _analysed(jobs: dict[bytes, Job], cache: Cache) -> dict[bytes, Facts]:
    encoded = dict(zip(jobs, analyse_all(list(jobs.values())), strict=True))
    cache.put(encoded)
    return {key: Facts.decode(data) for key, data in encoded.items()}
