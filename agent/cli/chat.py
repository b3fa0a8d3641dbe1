"""`darner` with no command: a conversation, one task, or what is piped in."""

import argparse
import shlex
import sys
from contextlib import closing
from pathlib import Path

from agent.cli.commands import COMMANDS
from agent.cli.options import overrides
from agent.cli.output import print_json, stderr, stdout
from agent.cli.result_view import report
from agent.cli.solving import add_run_flags
from agent.cli.terminal import views
from agent.cli.terminal.chat import Chat
from agent.cli.terminal.controller import SessionController
from agent.cli.terminal.session import SessionFolder, SessionStore
from agent.config.text import MAX_TEXT_BYTES, checked_text
from agent.errors import BadInput, DarnerError
from agent.text import strip_ansi
from agent.workspace.checkout import read_checkout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", nargs="?", metavar="TEXT", help="do this one task and leave; piped input is added to it"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument("-c", "--continue", dest="go_on", action="store_true", help="take up the last session here")
    which.add_argument("--session", metavar="NAME", help="take up this session")
    which.add_argument("--sessions", action="store_true", help="list the sessions of this checkout")
    add_run_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.sessions:
        return _list(SessionStore(read_checkout(Path.cwd()).root), as_json=args.json)
    if args.text in COMMANDS:
        raise BadInput(f"`{args.text}` is a command, not a task. Run `darner {args.text}`.")
    at_a_terminal = bool(sys.stdin and sys.stdin.isatty())
    data = b"" if at_a_terminal or not sys.stdin else sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    # Whoever pipes something in gets JSON, even if the answer is an error.
    args.json = args.json or bool(data) or (not at_a_terminal and args.text is None)
    piped = strip_ansi(checked_text(data, "standard input"))
    text = "\n\n".join(part for part in (args.text, piped) if part and part != "-").strip()
    interactive = at_a_terminal and args.text is None
    if not text and not interactive:
        raise BadInput('The input is empty. Pipe something in, as in `pytest 2>&1 | darner`, or give a "task".')
    if interactive and (args.json or not sys.stdout.isatty()):
        raise BadInput('A conversation needs a terminal and has no JSON. Give one task: `darner "TASK" --json`.')

    shelf = SessionStore(read_checkout(Path.cwd()).root)
    new = not (args.go_on or args.session)
    flags = {key: str(value) for key, value in overrides(args).items()}
    notes = stderr()
    with closing(shelf.new() if new else shelf.find(args.session)) as folder:
        chat = Chat(SessionController(folder, flags, lambda text: views.say(notes, text, "dim"), new=new), stdout())
        if not interactive:
            return _once(chat, text, as_json=args.json)
        # prompt_toolkit is slow to import, and one task does not need it.
        from agent.cli.terminal.repl import converse

        converse(chat)
    return 0


def _once(chat: Chat, text: str, *, as_json: bool) -> int:
    desk = chat.desk
    exchange = desk.send("task", text)
    folder = desk.folder.run(exchange.number)
    result = folder.load()
    if as_json or (result.error_code and not result.turns):
        report(result, folder, as_json=as_json)
    else:
        chat.show(exchange)
    if desk.session.has_change:
        command = (
            f"git -C {shlex.quote(str(desk.folder.shelf.checkout))} apply {shlex.quote(str(desk.folder.patch_path))}"
        )
        views.say(stderr(), f"The checkout is as it was. To apply the change:\n  {command}", "dim")
    if result.turns:
        views.say(stderr(), "To go on in a conversation: darner --continue", "dim")
    return result.exit_code


def _list(shelf: SessionStore, *, as_json: bool) -> int:
    rows = [_summary(folder) for folder in shelf.stored()]
    if as_json:
        print_json({"sessions": rows})
    elif rows:
        views.show_rows(stdout(), [list(row.values()) for row in rows])
    else:
        print("This checkout has no session yet.")
    return 0


def _summary(folder: SessionFolder) -> dict[str, str]:
    try:
        session = folder.read()
        first, state = (
            "".join(views.headline(each, 40) for each in session.exchanges[:1]),
            views.describe_change(session),
        )
    except DarnerError as error:
        first, state = "", str(error)
    return {"name": folder.name, "first_message": first, "state": state}
