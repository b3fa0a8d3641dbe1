"""Live progress on standard error: the stage, the turn and the dollars so far."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.text import Text

from agent.cli.output import stderr
from agent.journal.events import Entry, ModelCalled, ModelFailed, StageStarted
from agent.journal.log import Listener
from agent.journal.narration import narrate


class _Tally:
    def __init__(self) -> None:
        self._stage = "prepare"
        self._turns = 0
        self._dollars = 0.0

    def count(self, entry: Entry) -> None:
        if isinstance(entry.event, StageStarted):
            self._stage = entry.event.stage
        elif isinstance(entry.event, ModelCalled | ModelFailed):
            self._turns += 1
            self._dollars += entry.event.cost_usd

    def __str__(self) -> str:
        return f"{self._stage} · turn {self._turns} · ${self._dollars:.2f}" if self._turns else self._stage


@contextmanager
def terminal_progress() -> Iterator[Listener]:
    console = stderr()
    tally = _Tally()
    status = console.status(Text(str(tally))) if console.is_terminal else None

    def show(entry: Entry) -> None:
        tally.count(entry)
        if isinstance(entry.event, StageStarted):
            console.print(f"● {tally}", style="bold")
        elif line := narrate(entry.event):
            console.print(f"  {line}", style="dim", soft_wrap=True)
        if status:
            status.update(Text(str(tally)))

    with status or nullcontext():
        yield show
