"""The `darner` command: pick a command, run it, and turn every failure into a message and an exit code."""

import argparse
import difflib
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from agent import __version__
from agent.cli.commands import COMMANDS
from agent.cli.output import print_json
from agent.errors import BadInput, Cancelled, DarnerError

_EXIT_CODES = "exit codes: 0 done, or the check holds; 1 the answer is no; 2 bad usage or input; 3 a service failed"


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Until the arguments are parsed, this is the best guess. A command may also choose JSON by itself.
    own_arguments = arguments[: arguments.index("--")] if "--" in arguments else arguments
    args = argparse.Namespace(json="--json" in own_arguments)
    try:
        return _dispatch(arguments, args)
    except DarnerError as error:
        return _fail(error, args)
    except KeyboardInterrupt:
        return _fail(Cancelled("Stopped."), args)
    except BrokenPipeError:
        # The reader left, as `head` does. Python flushes once more at exit, and must not complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if os.environ.get("DARNER_DEBUG"):
            raise
        bug = DarnerError(f"Unexpected {type(error).__name__}: {error}. Set DARNER_DEBUG=1 to see where.")
        return _fail(bug, args)


def _dispatch(arguments: list[str], args: argparse.Namespace) -> int:
    name, *rest = arguments or ["chat"]
    if name in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if name == "--version":
        print(f"darner {__version__}")
        return 0
    # A single word is more likely a mistyped command than a task, and a task costs money.
    if name.startswith("-") or len(name.split()) != 1 or not name.isascii():
        name, rest = "chat", arguments
    if name not in COMMANDS:
        nearest = difflib.get_close_matches(name, COMMANDS, n=1)
        hint = f"Did you mean `darner {nearest[0]}`?" if nearest else "See `darner --help`."
        raise BadInput(f"There is no command {name!r}. {hint} A task goes in quotes.")
    command = importlib.import_module(f"agent.cli.{name}")
    parser = _ArgumentParser(prog=f"darner {name}", description=f"{COMMANDS[name]}.", epilog=_EXIT_CODES)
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
        "       pytest 2>&1 | darner      mend what is piped in, and print JSON\n\n"
        "A coding agent whose pull requests carry their own proof.\n\n"
        f"commands:\n{rows}\n\n"
        f"`darner COMMAND --help` lists a command's options.\n{_EXIT_CODES}"
    )


def _fail(error: DarnerError, args: argparse.Namespace) -> int:
    print(f"darner: {error}", file=sys.stderr)
    if args.json:
        print_json({"error": str(error), "exit_code": error.exit_code})
    return error.exit_code
