"""The `darner` command: pick a command, run it, and turn every failure into a message and an exit code."""

import argparse
import difflib
import importlib
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

from agent import __version__
from agent.cli.commands import COMMANDS
from agent.cli.output import print_json
from agent.errors import BadInput, Cancelled, DarnerError, explain, file_error
from agent.wiring.signals import leave_on_signals
from agent.wiring.streams import guard_streams, lost_output

_EXIT_CODES = "exit codes: 0 done, or the check holds; 1 the answer is no; 2 bad usage or input; 3 anything else failed"


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    guard_streams()
    arguments = list(sys.argv[1:] if argv is None else argv)
    # Until the arguments are parsed, this is the best guess. A command may also choose JSON by itself.
    args = argparse.Namespace(json="--json" in _own(arguments))
    try:
        with leave_on_signals():
            code = _dispatch(arguments, args)
    except KeyboardInterrupt:
        code = _fail(Cancelled("Stopped."), args)
    except Exception as error:
        if os.environ.get("DARNER_DEBUG") and not isinstance(error, DarnerError):
            raise
        code = _fail(explain(error), args)
    if failure := lost_output():
        print(f"darner: {file_error('write the output', failure)}", file=sys.stderr)
        return code or DarnerError.exit_code
    return code


def _own(arguments: list[str]) -> list[str]:
    """Leave out what follows `--`, which belongs to another program."""
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def _command_of(arguments: list[str]) -> tuple[str, list[str]]:
    """Split off the command's name. Options may stand before it; a task, or options alone, mean `chat`."""
    first, *rest = arguments or ["chat"]
    if not first.startswith("-"):
        # A single word is more likely a mistyped command than a task, and a task costs money.
        return (first, rest) if len(first.split()) == 1 and first.isascii() else ("chat", arguments)
    own = _own(arguments)
    for place, (before, word) in enumerate(pairwise(own), 1):
        if word in COMMANDS and before != "--session":
            leading, after = own[:place], arguments[place + 1 :]
            # The options of `eval` belong to its subcommand.
            cut = int(word == "eval")
            return word, [*after[:cut], *leading, *after[cut:]]
    return "chat", arguments


def _dispatch(arguments: list[str], args: argparse.Namespace) -> int:
    first, *rest = arguments or [""]
    if first in ("--version", "-V", "-v", "version"):
        print(f"darner {__version__}")
        return 0
    if first in ("--help", "-h", "-help", "-?", "help"):
        if not rest or rest[0].startswith("-"):
            print(_overview())
            return 0
        arguments = [*rest, "--help"]
    name, rest = _command_of(arguments)
    if name not in COMMANDS:
        nearest = difflib.get_close_matches(name.lower(), COMMANDS, n=1)
        hint = f"Did you mean `darner {nearest[0]}`?" if nearest else "See `darner --help`."
        raise BadInput(f"There is no command {name!r}. {hint} A task goes in quotes.")
    command = importlib.import_module(f"agent.cli.{name}")
    prog = f"darner {name}" if name in arguments else "darner"
    parser = _ArgumentParser(prog=prog, description=f"{COMMANDS[name]}.", epilog=_EXIT_CODES)
    parser.add_argument("--json", action="store_true", help="print one JSON object; progress goes to standard error")
    command.configure(parser)
    code: int = command.run(parser.parse_args(rest, args))
    return code


def _overview() -> str:
    rows = "\n".join(f"  {name:<9} {summary}" for name, summary in COMMANDS.items())
    return (
        "usage: darner COMMAND [options]\n"
        "       darner [--continue]       a conversation about this checkout\n"
        '       darner "TASK"             one task\n'
        "       pytest 2>&1 | darner      fix what is piped in, and print JSON\n\n"
        "A coding agent whose pull requests carry their own proof.\n\n"
        f"commands:\n{rows}\n\n"
        f"`darner COMMAND --help` lists a command's options.\n{_EXIT_CODES}"
    )


def _fail(error: DarnerError, args: argparse.Namespace) -> int:
    print(f"darner: {error}", file=sys.stderr)
    if args.json:
        print_json({"error": str(error), "exit_code": error.exit_code})
    return error.exit_code
