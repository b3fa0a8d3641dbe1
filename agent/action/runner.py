"""Talking to the Actions runner: the log, annotations, outputs and the job's summary."""

import secrets
import threading
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TextIO

from agent.errors import DarnerError
from agent.hosts.github.checks import Annotation
from agent.journal.events import Entry, StageStarted
from agent.journal.narration import narrate
from agent.safety.redaction import Redactor

Level = Literal["notice", "warning", "error"]

_MESSAGE_CHARACTERS = 4000
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


class Runner:
    """The runner obeys commands in any output. Inside `with`, they are off, but for the moment of each of ours."""

    def __init__(self, environ: Mapping[str, str], stream: TextIO, redactor: Redactor) -> None:
        self._environ = environ
        self._stream = stream
        self._redactor = redactor
        self._token = secrets.token_hex(16)
        self._in_group = False
        self._lock = threading.RLock()

    def __enter__(self) -> "Runner":
        self._write(f"::stop-commands::{self._token}")
        return self

    def __exit__(self, *_: object) -> None:
        self.end_group()
        self._write(f"::{self._token}::")

    def log(self, text: str) -> None:
        self._write(self._redactor.text(text))

    def listen(self, entry: Entry) -> None:
        """The journal's listener: each stage is a group of the log."""
        if isinstance(entry.event, StageStarted):
            self.group(entry.event.stage)
        elif line := narrate(entry.event):
            self.log(line)

    def group(self, title: str) -> None:
        self.end_group()
        self._command("group", title)
        self._in_group = True

    def end_group(self) -> None:
        if self._in_group:
            self._command("endgroup", "")
            self._in_group = False

    def announce(self, level: Level, message: str) -> None:
        """Shown in the log, and on the page of the workflow run."""
        self.end_group()
        self._command(level, message, title="Darner")

    def explain(self, error: Exception) -> DarnerError:
        """A bug becomes a message like any other error. Its traceback is for the debug log only."""
        if isinstance(error, DarnerError):
            return error
        if self._environ.get("RUNNER_DEBUG") or self._environ.get("DARNER_DEBUG"):
            self.log("".join(traceback.format_exception(error)))
        return DarnerError(f"Unexpected {type(error).__name__}: {error}. Re-run with debug logging to see where.")

    def annotate(self, annotation: Annotation) -> None:
        level = "error" if annotation.level == "failure" else annotation.level
        self._command(level, annotation.message, file=annotation.path, line=annotation.line, title=annotation.title)

    def set_outputs(self, outputs: Mapping[str, object]) -> None:
        fence = secrets.token_hex(16)
        self._append(
            "GITHUB_OUTPUT", "".join(f"{name}<<{fence}\n{value}\n{fence}\n" for name, value in outputs.items())
        )

    def summarise(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", self._redactor.text(markdown))

    def _command(self, name: str, message: str, **properties: object) -> None:
        redact = self._redactor.text
        pairs = ",".join(
            f"{key}={redact(str(value)).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items()
        )
        data = redact(message)[:_MESSAGE_CHARACTERS].translate(_DATA_ESCAPES)
        self._write(f"::{self._token}::\n::{f'{name} {pairs}'.strip()}::{data}\n::stop-commands::{self._token}")

    def _write(self, text: str) -> None:
        with self._lock:
            self._stream.write(text.encode(errors="backslashreplace").decode() + "\n")
            self._stream.flush()

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            try:
                with Path(path).open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(text)
            except OSError as error:
                self.announce("warning", f"Cannot write {variable} at {path}: {error.strerror}.")
