"""Git LFS without its filter: a tree holds pointers, and the checkout's own store holds what they point to."""

import hashlib
import re
from pathlib import Path

POINTER_BYTES = range(100, 1024)


def content_id(pointer: bytes) -> str | None:
    found = re.match(rb"version \S+/spec/v1\noid sha256:([0-9a-f]{64})\n", pointer)
    return found[1].decode() if found else None


def stored_content(store: Path, pointer: bytes) -> Path | None:
    """The file that a pointer stands for, if the checkout has downloaded it."""
    oid = content_id(pointer)
    return store / oid[:2] / oid[2:4] / oid if oid and (store / oid[:2] / oid[2:4] / oid).is_file() else None


def points_to(pointer: bytes, file: Path) -> bool:
    oid = content_id(pointer)
    if oid is None or file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == oid
