"""Writing and reading a journal: one JSON object a line, only ever appended to."""

import json
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from agent.errors import BadInput, file_error
from agent.journal.events import JOURNAL_FORMAT, Entry, Event, ModelCalled
from agent.safety.redaction import Redactor

Listener = Callable[[Entry], None]


class Journal:
    """Events are redacted before they are stored or shown. With no path, nothing is stored."""

    def __init__(
        self, path: Path | None = None, *, listeners: Iterable[Listener] = (), redactor: Redactor | None = None
    ) -> None:
        self._path = path
        self._listeners = list(listeners)
        self._redactor = redactor
        self._lock = threading.RLock()
        if path and path.exists():
            _drop_torn_line(path)

    def subscribe(self, listener: Listener) -> None:
        self._listeners.append(listener)

    def append(self, event: Event) -> None:
        entry = Entry(at=time.time(), event=event)
        data = entry.model_dump()
        if self._redactor and (redacted := self._redactor.data(data)) != data:
            data, entry = redacted, Entry.model_validate(redacted)
        with self._lock:
            if self._path:
                _append_line(self._path, json.dumps(data))
            for listener in self._listeners:
                listener(entry)


def _append_line(path: Path, line: str) -> None:
    try:
        with path.open("a", encoding="ascii") as file:
            file.write(f"{line}\n")
    except OSError as error:
        # A full disk may have taken half of the line, and the next one must not be joined to it.
        with suppress(OSError):
            _drop_torn_line(path)
        raise file_error(f"write the journal {path}", error) from error


def read_journal(path: Path) -> list[Entry]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise file_error(f"read the journal {path}", error) from error
    if not _is_json(lines[-1]):
        lines.pop()  # A run that was killed may have written half of its last line.
    return [_entry(line, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]


def _entry(line: bytes, where: str) -> Entry:
    try:
        data = json.loads(line)
        if isinstance(data, dict) and data.get("format", JOURNAL_FORMAT) != JOURNAL_FORMAT:
            raise BadInput(f"{where} has journal format {data['format']}. Upgrade Darner to read it.")
        return Entry.model_validate(data)
    except (ValueError, ValidationError) as error:
        raise BadInput(f"{where} is not an event of a Darner journal.") from error


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _drop_torn_line(path: Path) -> None:
    with path.open("r+b") as file:
        file.truncate(file.read().rfind(b"\n") + 1)


class Requests:
    """The requests that a run has paid for, by conversation. A turn that was repeated counts as it last went."""

    def __init__(self, history: Iterable[Entry] = ()) -> None:
        self._turns: dict[str, list[ModelCalled]] = {}
        for entry in history:
            self.note(entry)

    def note(self, entry: Entry) -> None:
        if isinstance(entry.event, ModelCalled):
            self._turns.setdefault(entry.event.conversation, [])[entry.event.turn :] = [entry.event]

    def of(self, conversation: str) -> list[ModelCalled]:
        return list(self._turns.get(conversation, ()))
