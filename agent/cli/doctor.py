"""`darner doctor`: checks everything that a run needs."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from rich.console import Console

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stderr, stdout
from agent.cli.solving import github_of
from agent.setup.doctor import examine
from agent.setup.findings import RecipeLine
from agent.text import printable
from agent.wiring.settings import local_settings, trusted_commit
from agent.workspace.repository import open_repository

_MARKS = {"ok": ("✓", "green"), "failed": ("✗", "red"), "unknown": ("?", "yellow")}


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser, "test_command", "build_command", "sandbox")
    parser.add_argument(
        "--live", action="store_true", help="spend a few cents to try each role's model with its real prompt and tools"
    )


def run(args: argparse.Namespace) -> int:
    console, checks = stderr() if args.json else stdout(), []
    with open_repository(Path.cwd()) as repo:
        load, connect = partial(local_settings, repo, overrides(args)), partial(github_of, repo)
        for check in examine(repo, load, connect, os.environ, trusted=trusted_commit(repo), live=args.live):
            _show_recipe(console, check.recipe)
            mark, colour = _MARKS[check.status]
            console.print(f"{mark} {check.name:<14}", style=colour, end="")
            console.print(printable(check.message), soft_wrap=True)
            checks.append(check)
    healthy = all(check.status != "failed" for check in checks)
    if args.json:
        results = [{"name": check.name, "status": check.status, "message": check.message} for check in checks]
        recipe = [asdict(line) for check in checks for line in check.recipe]
        print_json({"ok": healthy, "checks": results, "recipe": recipe})
    return 0 if healthy else 1


def _show_recipe(console: Console, lines: Sequence[RecipeLine]) -> None:
    for number, line in enumerate(lines):
        command = "; ".join(line.command.splitlines())
        console.print(f"  {'' if number else 'recipe':<14}{line.part:<9}{printable(command)}", soft_wrap=True)
        source = f"from {line.origin}" + ("" if line.used else f"; not used. {line.note}")
        console.print(f"{'':<25}{printable(source)}", style="dim", soft_wrap=True)
