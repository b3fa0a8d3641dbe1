"""What `darner eval` and `darner stats` share."""

import argparse
import math
import sys
from collections.abc import Mapping
from pathlib import Path

from agent.cli.output import stdout
from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.safety.markdown import without_workflow_commands
from agent.text import printable
from agent.wiring.settings import local_settings
from agent.workspace.checkout import NotARepository
from agent.workspace.repository import open_repository


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, got {text!r}")
    return int(text)


def amount(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")
    return number


def settings_here(overrides: Mapping[str, object]) -> Settings:
    """Load the current checkout's settings, or the defaults outside one: a public benchmark needs no checkout."""
    try:
        with open_repository(Path.cwd()) as repo:
            return local_settings(repo, overrides)
    except NotARepository:
        return load_settings(None, overrides)


def say(text: str) -> None:
    """Print a line of progress, which may quote a commit or a test."""
    print(without_workflow_commands(printable(text)), file=sys.stderr, flush=True)


def show_markdown(text: str) -> None:
    """Render Markdown on a terminal, and print it as it is for a file or a job's summary."""
    if not sys.stdout.isatty():
        print(text, end="")
        return
    from rich.markdown import Markdown

    stdout().print(Markdown(text))
