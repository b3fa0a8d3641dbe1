"""Facts stored under a digest of the content that they came from.

Neither paths nor times are part of a key, so the cache holds for any checkout of any branch on any machine. It is only
ever a short cut: whatever is wrong with it, the files are analysed again.
"""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

VERSION = 1
"""Raise this whenever `analyse` gives other facts for the same content."""
MAX_BYTES = 512_000_000
_BUSY_SECONDS = 5


def default_cache_dir(environ: Mapping[str, str] = os.environ) -> Path | None:
    if chosen := environ.get("DARNER_CACHE_DIR"):
        return Path(chosen)
    if shared := environ.get("XDG_CACHE_HOME"):
        return Path(shared, "darner")
    return Path(home, ".cache", "darner") if (home := environ.get("HOME")) else None


def content_key(language: str | None, data: bytes) -> bytes:
    digest = hashlib.sha256(f"{language}\0".encode())
    digest.update(data)
    return digest.digest()


class Cache:
    """One pass over a folder's files. Without a usable folder, it stores nothing."""

    def __init__(self, folder: Path | None, *, max_bytes: int = MAX_BYTES) -> None:
        self._path = folder / f"index-v{VERSION}.sqlite" if folder else None
        self._max_bytes = max_bytes
        self._used: set[bytes] = set()
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        self._connect()
        return self

    def __exit__(self, *_: object) -> None:
        if self._database:
            self._database.close()

    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        """The sound entries among a few hundred keys. One query for each would spend its time on file locks."""
        self._used.update(keys)
        if self._database:
            with self._tolerating_faults():
                query = f"SELECT key, data, crc FROM facts WHERE key IN ({','.join('?' * len(keys))})"
                rows = self._database.execute(query, list(keys))
                return {key: data for key, data, crc in rows if isinstance(data, bytes) and _check(key, data) == crc}
        return {}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        self._used.update(entries)
        if self._database and entries:
            rows = ((key, data, _check(key, data)) for key, data in entries.items())
            with self._tolerating_faults(), self._database as database:
                database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", rows)

    def trim(self) -> None:
        """Once the file is over its limit, keep only what this pass used."""
        if self._database and self._path:
            with self._tolerating_faults():
                if self._path.stat().st_size <= self._max_bytes:
                    return
                stale = [row for row in self._database.execute("SELECT key FROM facts") if row[0] not in self._used]
                if stale:
                    with self._database as database:
                        database.executemany("DELETE FROM facts WHERE key = ?", stale)
                    self._database.execute("VACUUM")

    def _connect(self) -> None:
        if self._path is None:
            return
        for _ in range(2):  # The first attempt may only remove a damaged file.
            with suppress(OSError, sqlite3.Error):
                self._database = _open(self._path)
                return

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if self._database and self._path:
                self._database.close()
                self._database = None
                if _is_damage(error):
                    with suppress(OSError):
                        self._path.unlink()
                    self._connect()


def _check(key: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key))


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    database = sqlite3.connect(path, timeout=_BUSY_SECONDS)
    try:
        database.executescript(
            "PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS facts (key BLOB PRIMARY KEY, data BLOB, crc INTEGER)"
        )
    except sqlite3.Error as error:
        with closing(database):
            if _is_damage(error):
                path.unlink()
        raise
    return database


def _is_damage(error: Exception) -> bool:
    """As opposed to a busy, full or read-only file, which may serve again later."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
