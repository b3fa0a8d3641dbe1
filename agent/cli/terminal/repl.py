"""The interactive mode: read a line, do what it says, and outlive whatever goes wrong with it."""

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

from agent import __version__
from agent.cli.terminal.chat import COMMANDS, Chat
from agent.cli.terminal.views import describe_change
from agent.errors import Cancelled, DarnerError, explain
from agent.safety.redaction import Redactor
from agent.text import printable


def converse(chat: Chat) -> None:
    shelf = chat.desk.folder.shelf
    shelf.create()
    chat.say(f"Darner {__version__} in {shelf.checkout}", "bold")
    if chat.desk.session.exchanges:
        chat.recap()
    else:
        chat.say("Say what to fix or build. The checkout changes only on /apply. /help lists the commands.")
    read = line_reader(
        shelf.history_path, {name: each.summary for name, each in COMMANDS.items()}, lambda: _status(chat)
    )
    while not chat.is_over:
        try:
            line = read()
        except KeyboardInterrupt:
            chat.say("Ctrl-D or /exit leaves. Up brings back what you typed.")
        except EOFError:
            break
        else:
            _handle(chat, line)
    if chat.desk.session.exchanges:
        chat.say(f"The session is saved; {describe_change(chat.desk.session)}.\nTo take it up: darner --continue")


def _handle(chat: Chat, line: str) -> None:
    try:
        chat.handle(line)
    except (KeyboardInterrupt, Cancelled):
        chat.say("\nStopped.", "yellow")
    except DarnerError as error:
        chat.say(str(error), "red")
    except Exception as error:
        if os.environ.get("DARNER_DEBUG"):
            raise
        chat.say(str(explain(error)), "red")


def _status(chat: Chat) -> str:
    desk = chat.desk
    return printable(f" {desk.settings.coder_model} · ${desk.session.cost_usd:.2f} · {describe_change(desk.session)}")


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
