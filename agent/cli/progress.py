"""Live progress on standard error: the stage, the turn, the dollars so far, and the model's words as they come."""

import select
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from agent.cli.output import stderr
from agent.journal.events import Entry, Event, ModelCalled, ModelFailed, RunStarted, StageStarted, is_turn
from agent.journal.narration import narrate
from agent.text import printable

POLL_SECONDS = 0.2


class Progress:
    """A listener for the journal."""

    def __init__(self) -> None:
        self._console = stderr()
        self._spinner = Spinner("dots", style="green")
        self._stage = "prepare"
        self._turns = 0
        self._dollars = 0.0
        # The line of the model's that is not complete yet.
        self._words = ""
        self._live: Live | None = None
        # While a question is open, what other threads report waits here.
        self._held: list[RenderableType] | None = None
        self._lock = threading.RLock()
        self._asking = threading.Lock()
        self._over = threading.Event()

    def __call__(self, entry: Entry) -> None:
        event = entry.event
        with self._lock:
            self._flush()
            if isinstance(event, RunStarted):
                self._turns, self._dollars = event.turns, event.spent_usd
            if isinstance(event, ModelCalled | ModelFailed):
                self._turns += is_turn(event)
                self._dollars += event.cost_usd
            if isinstance(event, StageStarted):
                self._stage = event.stage
                self._print(Text(f"● {self._tally()}", "bold"))
            elif not _is_an_interruption(event) and (line := narrate(event)):
                # A terminal wraps it under its indent. A log keeps it on one line.
                self._print(_indented(line, "dim") if self._console.is_terminal else Text(f"  {line}"))

    def stream(self, piece: str) -> None:
        with self._lock:
            done, newline, self._words = (self._words + printable(piece)).rpartition("\n")
            if newline:
                self._print(_indented(done))

    def confirm(self, risk: str) -> bool:
        with self._asking:
            with self._lock:
                self._hide()
                self._held = []
            try:
                return confirm(self._console, f"{risk}. Allow it?", self._over)
            finally:
                with self._lock:
                    held, self._held = self._held, None
                    self._console.print(Group(*held))
                    self.start()

    def start(self) -> None:
        # FORCE_COLOR, which CI often sets, makes rich take a log for a terminal.
        if self._console.is_terminal and self._console.file.isatty() and not self._over.is_set():
            self._live = Live(
                console=self._console, transient=True, refresh_per_second=10, get_renderable=self._foot_of_the_screen
            )
            self._live.start()

    def stop(self) -> None:
        """Stop showing progress, and withdraw any question that another thread has open."""
        self._over.set()
        with self._asking, self._lock:
            self._hide()

    def _print(self, shown: RenderableType) -> None:
        if self._held is None:
            self._console.print(shown, soft_wrap=isinstance(shown, Text))
        else:
            self._held.append(shown)

    def _hide(self) -> None:
        self._flush()
        if self._live:
            self._live.stop()
            self._live = None

    def _flush(self) -> None:
        words, self._words = self._words, ""
        if words:
            self._print(_indented(words))

    def _foot_of_the_screen(self) -> Group:
        self._spinner.update(text=Text(self._tally()))
        return Group(*([_indented(words)] if (words := self._words) else []), self._spinner)

    def _tally(self) -> str:
        return f"{self._stage} · turn {self._turns} · ${self._dollars:.2f}" if self._turns else self._stage


def confirm(console: Console, question: str, withdrawn: threading.Event | None = None) -> bool:
    """Ask a yes-or-no question. Anything but a yes is a no, and what was typed before it appeared is discarded."""
    with suppress(termios.error, OSError):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    console.print(Text.assemble((printable(question), "bold"), " [y/N] "), end="", soft_wrap=True)
    while not (withdrawn and withdrawn.is_set()):
        if select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
            return sys.stdin.readline().strip().lower() in ("y", "yes")
    return False


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    progress = Progress()
    progress.start()
    try:
        yield progress
    finally:
        progress.stop()


def _is_an_interruption(event: Event) -> bool:
    """Tell whether a failed call was only cancelled: whoever pressed Ctrl-C should not read that the model failed."""
    return isinstance(event, ModelFailed) and event.error.startswith("The run was cancelled")


def _indented(words: str, style: str = "") -> Padding:
    return Padding(Text(words, style), (0, 0, 0, 2), expand=False)
