"""The interactive mode: read a line, do what it says, and outlive whatever goes wrong with it."""

import os

from agent import __version__
from agent.cli.terminal.chat import COMMANDS, Chat
from agent.cli.terminal.prompt import line_reader
from agent.cli.terminal.views import describe_change
from agent.errors import Cancelled, DarnerError
from agent.text import printable


def converse(chat: Chat) -> None:
    shelf = chat.desk.folder.shelf
    shelf.create()
    chat.say(f"Darner {__version__} in {shelf.checkout}", "bold")
    if chat.desk.session.exchanges:
        chat.recap()
    else:
        chat.say("Say what to mend or build. The checkout changes only on /apply. /help lists the commands.")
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
        chat.say(f"Unexpected {type(error).__name__}: {error}. Set DARNER_DEBUG=1 to see where.", "red")


def _status(chat: Chat) -> str:
    desk = chat.desk
    return printable(f" {desk.settings.coder_model} · ${desk.session.cost_usd:.2f} · {describe_change(desk.session)}")
