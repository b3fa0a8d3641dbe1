"""Decodes files that are too large to hold, and keeps the ends of text that is too long to keep."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

CHUNK_BYTES = 1 << 20

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decoded_chunks(stream: BinaryIO, encoding: str = "utf-8") -> Iterator[str]:
    """Text by its byte order mark, or else in `encoding`. Bytes that are not UTF-8 are read as Windows-1252."""
    data = stream.read(CHUNK_BYTES)
    encoding = _sniff(data) or encoding
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "utf-8" in encoding else "replace")
    while data:
        yield _without_escapes(decoder.decode(data))
        data = stream.read(CHUNK_BYTES)
    yield _without_escapes(decoder.decode(b"", final=True))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, with a count of what was dropped between them."""
    if len(text) <= limit:
        return text
    room = max(limit - len(f" [{len(text):,} characters cut] "), 0)
    head, tail = room - room // 3, room // 3
    return f"{text[:head]} [{len(text) - room:,} characters cut] {text[len(text) - tail :]}"[:limit]


def _sniff(head: bytes) -> str | None:
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:40:2], head[1:40:2]
    if len(odd) > 1 and any(even) != any(odd):
        return "utf-16-le" if any(even) else "utf-16-be"
    return None


def _without_escapes(text: str) -> str:
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.translate({0xDC00 + code: bytes([code]).decode("cp1252", "replace") for code in range(128, 256)})
    return text
