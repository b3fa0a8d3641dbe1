"""The line editor."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from agent.safety.redaction import Redactor


class _History(FileHistory):
    """A pasted secret is not stored, and a full disk does not cost the line."""

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            super().store_string(Redactor.from_environ(os.environ).text(string))


class _Commands(Completer):
    def __init__(self, summaries: Mapping[str, str]) -> None:
        self._summaries = summaries

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for name, summary in self._summaries.items():
            if typed and name.startswith(typed):
                yield Completion(name, -len(typed), display_meta=summary)


def line_reader(history: Path, commands: Mapping[str, str], status: Callable[[], str]) -> Callable[[], str]:
    """What is returned raises KeyboardInterrupt for Ctrl-C and EOFError for Ctrl-D."""
    session: PromptSession[str] = PromptSession(
        [("bold ansicyan", "> ")],
        history=_History(history),
        auto_suggest=AutoSuggestFromHistory(),
        completer=_Commands(commands),
        key_bindings=_keys(),
        bottom_toolbar=status,
        prompt_continuation="  ",
        reserve_space_for_menu=4,
        enable_open_in_editor=True,
        enable_suspend=True,
    )
    return session.prompt


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("enter", filter=~is_searching)
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("c-c", filter=~is_searching)
    def put_aside(event: KeyPressEvent) -> None:
        event.current_buffer.append_to_history()
        event.app.exit(exception=KeyboardInterrupt, style="class:aborting")

    return keys
