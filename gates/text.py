"""Bytes as text, however people saved it: with a byte order mark, as UTF-16, with CRLF, or in a legacy encoding."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

CHUNK_BYTES = 1 << 20

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1")
_SAMPLE = 8000


def encoding_of(data: bytes) -> str:
    """The name of the codec for these bytes. Nothing else in Darner chooses one."""
    if data.isascii() and b"\0" not in data:  # Loading chardet takes longer than many a command.
        return "utf-8"
    import chardet

    data = data * 5 if len(data) < 10 else data  # It wants ten bytes to judge by.
    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes) -> str:
    """The text, with LF for CRLF. It never fails. A lone CR is kept, so that line numbers stay git's."""
    return data.decode(encoding_of(data), "replace").replace("\r\n", "\n")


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


def is_binary(data: bytes) -> bool:
    """Whether this is no text. For git one NUL in a comment is enough, which would hide a source file's diff."""
    if b"\0" not in data[:_SAMPLE]:
        return False
    encoding = encoding_of(data)
    sample = data[:_SAMPLE].decode(encoding, "replace")
    # A few NULs can pass ASCII source off as Chinese in UTF-16, where no gate would see what it says.
    if encoding.endswith(("-le", "-be")) and sum(map(str.isascii, sample)) < 0.7 * len(sample):
        return True
    return sample.count("\0") + sample.count("\ufffd") > max(1, len(sample) // 100)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, breaks at LF alone."""
    return text.removesuffix("\n").split("\n") if text else []


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
