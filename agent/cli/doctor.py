"""`darner doctor`: checks everything that a run needs."""

import argparse
import os
from dataclasses import asdict
from pathlib import Path

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json, stderr, stdout
from agent.cli.solving import github_of
from agent.setup.doctor import examine
from agent.text import printable
from agent.wiring.settings import local_settings
from agent.workspace.repository import open_repository

_MARKS = {"ok": ("✓", "green"), "failed": ("✗", "red"), "unknown": ("?", "yellow")}


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser, "test_command", "build_command", "sandbox")


def run(args: argparse.Namespace) -> int:
    console, checks = stderr() if args.json else stdout(), []
    with open_repository(Path.cwd()) as repo:
        for check in examine(repo, lambda: local_settings(repo, overrides(args)), lambda: github_of(repo), os.environ):
            mark, colour = _MARKS[check.status]
            console.print(f"{mark} {check.name:<14}", style=colour, end="")
            console.print(printable(check.message), soft_wrap=True)
            checks.append(check)
    healthy = all(check.status != "failed" for check in checks)
    if args.json:
        print_json({"ok": healthy, "checks": [asdict(check) for check in checks]})
    return 0 if healthy else 1
