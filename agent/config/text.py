"""Text files as people really save them."""

import codecs
from pathlib import Path

from agent.errors import BadInput

MAX_TEXT_BYTES = 10_000_000

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """The text, with `\\n` line ends, whichever editor wrote it."""
    text = data.decode(_encoding_of(data), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    if head[1::2].count(0) > len(head) / 4:
        return "utf-16-le"
    if head[0::2].count(0) > len(head) / 4:
        return "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def read_text(path: Path, what: str) -> str:
    """Read a file that the user named. `what` says which, as in "the issue file"."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {what} {path}: {error.strerror}.") from error
    return checked_text(data, f"{what} {path}")


def checked_text(data: bytes, what: str) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise BadInput(f"Cannot read {what}: it is larger than {MAX_TEXT_BYTES // 1_000_000} MB.")
    text = decode(data).rstrip("\0")
    if "\0" in text:
        raise BadInput(f"Cannot read {what}: it is not text.")
    return text
