"""Talks to the Actions runner: the log, annotations, outputs and the job's summary."""

import io
import re
import secrets
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TextIO

from pydantic import ConfigDict

from agent.domain.record import Record
from agent.domain.result import Outcome, Result
from agent.errors import Cancelled, DarnerError, LimitReached, explain
from agent.hosts.github.checks import Annotation
from agent.journal.events import Entry, StageStarted
from agent.journal.narration import narrate
from agent.publish.render import render
from agent.safety.redaction import Redactor
from agent.triggers.event import Ignored

Level = Literal["notice", "warning", "error"]

_MESSAGE_CHARACTERS = 4000
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
# `::name::` after any indent, and `##[name]` anywhere. The runner also ends a line at a lone CR.
_MAY_BE_COMMAND = re.compile(r"(?:^|[\r\n])[^\w\r\n]*::|##\[")


class _LogStream(io.StringIO):
    def __init__(self, log: Callable[[str], None]) -> None:
        super().__init__()
        self._log = log

    def write(self, text: str) -> int:
        if text.strip():
            self._log(text.rstrip("\n"))
        return len(text)


class ActionsRunner:
    """The runner obeys commands in any output, so all of it goes through `log`: inside `with`, standard error too."""

    def __init__(self, environ: Mapping[str, str], stream: TextIO, redactor: Redactor) -> None:
        self._environ = environ
        self._stream = stream
        self._redactor = redactor
        self._redirection = redirect_stderr(_LogStream(self.log))
        self._in_group = False
        self._lock = threading.RLock()

    def __enter__(self) -> "ActionsRunner":
        self._redirection.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.end_group()
        self._redirection.__exit__(None, None, None)

    def log(self, text: str) -> None:
        """Write text that is never obeyed. The runner echoes `stop-commands`, so only text that needs it gets it."""
        text = self._redactor.text(text)
        if _MAY_BE_COMMAND.search(text):
            token = secrets.token_hex(16)
            text = f"::stop-commands::{token}\n{text}\n::{token}::"
        self._write(text)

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
        is_debugging = self._environ.get("RUNNER_DEBUG") or self._environ.get("DARNER_DEBUG")
        if is_debugging and not isinstance(error, DarnerError):
            self.log("".join(traceback.format_exception(error)))
        return explain(error, debug_advice="Re-run with debug logging to see where.")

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
        self._write(f"::{f'{name} {pairs}'.strip()}::{data}")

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


class Outputs(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)

    outcome: Outcome
    """How the run ended, such as `proven`, `unproven`, `needs_answers`, `skipped` or `failed`."""

    pull_request: str = ""
    """The address of the pull request, if there is one."""

    branch: str = ""
    """The branch that holds the change, if it was pushed."""

    cost_usd: float = 0.0
    """What the model cost, in dollars."""

    result_folder: str = ""
    """The folder that holds the result, the patch and the journal, for `actions/upload-artifact`."""

    sarif: str = ""
    """In the mode `verify`, the file that holds the gates' findings as SARIF."""

    parts: str = "[]"
    """In the mode `plan`, the parts of the work as a JSON list, for a job's matrix."""

    ref: str = ""
    """In the mode `route`, the commit to check out and set up. It is empty if the event asks for no work."""

    numbers: str = "[]"
    """In the mode `route`, the issues or pull requests to work on as a JSON list, for a job's matrix. 0 stands for a
    task that has none. Only a push can give several."""

    versions: str = "{}"
    """In the mode `route`, the versions that a red run's failed leg sets up, as JSON such as `{"python": "3.9"}`."""


@dataclass(frozen=True)
class StepResult:
    """What a mode hands back to the workflow."""

    outputs: Outputs
    exit_code: int
    # One line for the log, and Markdown for the job's summary.
    message: str
    summary: str

    @classmethod
    def of_result(cls, result: Result, summary: str, error: DarnerError | None = None) -> Self:
        outputs = Outputs(
            outcome=outcome_of(error) if error else result.outcome,
            pull_request=result.pull_request or "",
            branch=result.branch or "",
            cost_usd=round(result.cost_usd, 4),
        )
        message = " ".join(filter(None, [str(error or result.message or result.outcome), result.pull_request]))
        return cls(outputs, (error or result).exit_code, message, summary)

    @classmethod
    def of_error(cls, error: DarnerError) -> Self:
        outcome = outcome_of(error)
        return cls(Outputs(outcome=outcome), error.exit_code, str(error), render("notice", outcome=outcome, text=error))


def outcome_of(error: DarnerError) -> Outcome:
    kinds = {Ignored: Outcome.SKIPPED, Cancelled: Outcome.CANCELLED, LimitReached: Outcome.LIMIT_REACHED}
    return next((outcome for kind, outcome in kinds.items() if isinstance(error, kind)), Outcome.FAILED)
