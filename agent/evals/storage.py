"""Reads records from JSON and JSON Lines, and writes files that are never seen half done."""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.config.text import decode
from agent.errors import BadInput
from agent.journal.folder import write_atomically

MAX_BYTES = 500_000_000

Row = Mapping[str, Any]

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"


def read_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Yield each record, with its place in the file for messages."""
    text = decode(_read(path)).rstrip("\0")
    if text.lstrip().startswith("["):
        numbered = [(f"record {number}", row) for number, row in enumerate(_parse(text, path, 1), 1)]
    elif (single := _single_record(text)) is not None:
        numbered = [("record 1", single)]
    else:
        lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        numbered = [(f"line {number}", _parse(line, path, number)) for number, line in lines]
    for place, row in numbered:
        if not isinstance(row, dict):
            raise BadInput(f"{path}, {place} is not a JSON object.")
        yield f"{path}, {place}", row


def write_file(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="replace"))


def write_rows(path: Path, rows: list[Row]) -> None:
    """Write a JSON array if the name ends in `.json`, and otherwise JSON Lines."""
    lines = [json.dumps(row) for row in rows]
    as_array = "[\n" + ",\n".join(lines) + "\n]\n"
    write_file(path, as_array if path.suffix == ".json" else "".join(f"{line}\n" for line in lines))


def _read(path: Path) -> bytes:
    too_large = BadInput(f"Cannot read {path}: it is larger than {MAX_BYTES // 1_000_000} MB.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        with path.open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if len(data) > MAX_BYTES:
        raise too_large
    if data.startswith(_PARQUET):
        raise BadInput(f"{path} is a Parquet file. Export it as JSON Lines first, as `Dataset.to_json` does.")
    return data


def _single_record(text: str) -> object:
    """Parse the text as one object that is spread over many lines, if it is one."""
    with suppress(ValueError, RecursionError):
        if "\n" in text.strip():
            return json.loads(text)
    return None


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {first_line + error.lineno - 1} is not valid JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}, line {first_line} is too large or too deeply nested to be a record.") from error
