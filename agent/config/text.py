"""Text files as people really save them."""

from pathlib import Path

import gates.text
from agent.errors import BadInput, file_error

MAX_TEXT_BYTES = 10_000_000


def decode(data: bytes) -> str:
    """The text, with `\\n` line ends, whichever editor wrote it."""
    return gates.text.decode(data).replace("\r", "\n").removesuffix("\x1a")


def read_text(path: Path, what: str) -> str:
    """Read a file that the user named. `what` says which, as in "the issue file"."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise file_error(f"read {what} {path}", error) from error
    return checked_text(data, f"{what} {path}")


def checked_text(data: bytes, what: str) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise BadInput(f"Cannot read {what}: it is larger than {MAX_TEXT_BYTES // 1_000_000} MB.")
    text = decode(data).rstrip("\0")
    if "\0" in text:
        raise BadInput(f"Cannot read {what}: it is not text.")
    return text
