"""Live progress on standard error: the stage, the turn and the dollars so far."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.prompt import Confirm
from rich.text import Text

from agent.cli.output import stderr
from agent.journal.events import Entry, ModelCalled, ModelFailed, StageStarted
from agent.journal.narration import narrate, printable


class Progress:
    """A listener for the journal."""

    def __init__(self) -> None:
        self._console = stderr()
        self._status = self._console.status("")
        self._stage = "prepare"
        self._turns = 0
        self._dollars = 0.0

    def __call__(self, entry: Entry) -> None:
        event = entry.event
        if isinstance(event, ModelCalled | ModelFailed):
            self._turns += isinstance(event, ModelCalled)
            self._dollars += event.cost_usd
        if isinstance(event, StageStarted):
            self._stage = event.stage
            self._console.print(f"● {self._tally()}", style="bold")
        elif line := narrate(event):
            self._console.print(f"  {line}", style="dim", soft_wrap=True)
        self._status.update(Text(self._tally()))

    def confirm(self, risk: str) -> bool:
        self.stop()
        try:
            return Confirm.ask(Text(f"{printable(risk)}. Allow it?"), console=self._console, default=False)
        except EOFError:
            return False
        finally:
            self.start()

    def start(self) -> None:
        if self._console.is_terminal:
            self._status.start()

    def stop(self) -> None:
        self._status.stop()

    def _tally(self) -> str:
        return f"{self._stage} · turn {self._turns} · ${self._dollars:.2f}" if self._turns else self._stage


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    progress = Progress()
    progress.start()
    try:
        yield progress
    finally:
        progress.stop()
