"""Get the facts of many files: from the cache where their content is known, from workers otherwise."""

from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from agent.index.cache import Cache, content_key
from agent.index.facts import Facts
from agent.index.folder import read_files
from agent.index.roles import read_limit
from agent.index.workers import Job, analyse_all
from gates.grammars import language_of

# Bounds the source that is held in memory at once.
_ROUND_BYTES = 64_000_000


def scan(root: Path, paths: Iterable[str], cache: Cache, as_text: Container[str] = ()) -> dict[str, Facts]:
    """Paths that do not lead to a regular file are left out. Those in `as_text` are not parsed."""
    keys: dict[str, bytes] = {}
    known: dict[bytes, Facts] = {}
    waiting: dict[bytes, Job] = {}
    waiting_bytes = 0
    for path, data in read_files(root, {path: read_limit(path) for path in paths}):
        job = Job(language_of(path) if data and path not in as_text else None, data)
        key = keys[path] = content_key(*job)
        if key in known or key in waiting:
            continue
        if facts := _cached(cache, key):
            known[key] = facts
            continue
        waiting[key] = job
        waiting_bytes += len(data)
        if waiting_bytes > _ROUND_BYTES:
            known |= _analysed(waiting, cache)
            waiting, waiting_bytes = {}, 0
    known |= _analysed(waiting, cache)
    return {path: known[key] for path, key in keys.items()}


def _cached(cache: Cache, key: bytes) -> Facts | None:
    with suppress(ValueError, TypeError):
        if data := cache.get(key):
            return Facts.decode(data)
    return None


def _analysed(jobs: dict[bytes, Job], cache: Cache) -> dict[bytes, Facts]:
    encoded = dict(zip(jobs, analyse_all(list(jobs.values())), strict=True))
    cache.put(encoded)
    return {key: Facts.decode(data) for key, data in encoded.items()}
