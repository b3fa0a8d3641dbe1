"""Darner in a real pseudo-terminal, with an emulator that keeps what a person would see."""

import os
import signal
import time
from contextlib import contextmanager

import pexpect
import pyte

from tests.support.project import DARNER

ROWS, COLUMNS = 500, 140
PATIENCE_SECONDS = 180
UP, ALT_ENTER, CTRL_C, CTRL_D = "\x1b[A", "\x1b\r", "\x03", "\x04"


class Terminal:
    def __init__(self, process):
        self.process = process
        self.screen = pyte.Screen(COLUMNS, ROWS)
        # A real terminal answers when it is asked where the cursor is.
        self.screen.write_process_input = process.send
        self._stream = pyte.ByteStream(self.screen)
        self._top = 0

    @property
    def text(self):
        """What has appeared since the last `enter` at the prompt."""
        return "\n".join(self._row(number) for number in range(self._top, self.screen.cursor.y + 1))

    def enter(self, line):
        self.wait_for_prompt()
        self._top = self.screen.cursor.y
        self.press(f"{line}\r")
        self._until(lambda: self._row(self._top) != ">" or self._cleared(), "the echo")

    def do(self, line):
        """Enter a line, and return all that is shown before the next prompt."""
        self.enter(line)
        return self.wait_for_prompt()

    def answer(self, question, keys):
        self.wait_for(question)
        self.press(f"{keys}\r")

    def press(self, keys):
        self.process.send(keys)

    def wait_for(self, text):
        return self._until(lambda: text in self.text, repr(text))

    def wait_for_prompt(self):
        return self._until(lambda: self._row(self.screen.cursor.y) == ">", "the prompt")

    def colour_of(self, text):
        row = next(number for number in range(self._top, ROWS) if text in self._row(number))
        return self.screen.buffer[row][self._row(row).index(text)].fg

    def exit_code(self):
        self.process.expect(pexpect.EOF, timeout=PATIENCE_SECONDS)
        self._stream.feed(self.process.before)
        return self.process.wait()

    def _cleared(self):
        if cleared := self.screen.cursor.y < self._top:
            self._top = 0
        return cleared

    def _row(self, number):
        row = self.screen.buffer[number]
        return "".join(row[column].data for column in range(max(row, default=-1) + 1)).rstrip()

    def _until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain for {what}:\n{self.text}"
            try:
                self._stream.feed(self.process.read_nonblocking(1 << 16, timeout=1))
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                raise AssertionError(f"Darner left before {what}:\n{self.text}") from None
            self._cleared()
        return self.text


def _hear_signals():
    """Tests that were started in the background, or under nohup, would pass on that these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def terminal_in(project, *arguments, env=None):
    environ = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")}
    environ |= {"TERM": "xterm-256color"} | (env or {})
    process = pexpect.spawn(
        DARNER, list(arguments), cwd=project.root, env=environ, dimensions=(ROWS, COLUMNS), preexec_fn=_hear_signals
    )
    process.delaybeforesend = None
    try:
        yield Terminal(process)
    finally:
        if process.isalive():
            process.kill(signal.SIGTERM)
            process.expect(pexpect.EOF, timeout=PATIENCE_SECONDS)
            process.wait()
        process.close()
