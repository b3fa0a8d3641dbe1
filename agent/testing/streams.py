"""Decodes files that are too large to hold, and keeps the ends of text that is too long to keep."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from gates.text import encoding_of

CHUNK_BYTES = 1 << 20


def decoded_chunks(stream: BinaryIO, encoding: str = "utf-8") -> Iterator[str]:
    """The text of a stream, piece by piece. `encoding` is what it declares, which counts only if it is not UTF-8."""
    data = stream.read(CHUNK_BYTES)
    found = encoding_of(data) if encoding == "utf-8" else encoding
    decoder = codecs.getincrementaldecoder(found)("replace")
    while data:
        if found == encoding or found.startswith("utf"):
            yield decoder.decode(data)
        else:  # Many programs write to one log or report, and one stray byte must not garble the others' UTF-8.
            pieces = re.split(rb"(?<=[\n>])", data + stream.readline(CHUNK_BYTES))
            yield "".join(piece.decode(encoding_of(piece), "replace") for piece in pieces)
        data = stream.read(CHUNK_BYTES)
    yield decoder.decode(b"", final=True)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, with a count of what was dropped between them."""
    if len(text) <= limit:
        return text
    room = max(limit - len(f" [{len(text):,} characters cut] "), 0)
    head, tail = room - room // 3, room // 3
    return f"{text[:head]} [{len(text) - room:,} characters cut] {text[len(text) - tail :]}"[:limit]
