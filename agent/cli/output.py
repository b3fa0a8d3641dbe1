"""Consoles and JSON output for every command."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def stdout() -> "Console":
    return _console(stderr=False)


def stderr() -> "Console":
    return _console(stderr=True)


def _console(*, stderr: bool) -> "Console":
    # Imported here, because commands that print JSON should not wait for it.
    from rich.console import Console

    # Markup is off because most of what is printed is users' text.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    return console
