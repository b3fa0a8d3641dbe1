"""What `run`, `demo`, `resume` and `replay` share."""

import argparse
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agent.cli.options import add_settings_flags, overrides
from agent.cli.progress import terminal_progress
from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.config.text import read_text
from agent.domain.result import Result
from agent.domain.task import Task
from agent.journal.folder import ResultFolder
from agent.wiring.signals import cancel_on_signals
from agent.wiring.solve import DEFAULT_OPTIONS, Options, solve
from agent.workspace.repository import Repository

if TYPE_CHECKING:
    from agent.hosts.github.client import GitHub


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(
        parser, "test_command", "build_command", "max_cost_usd", "max_turns", "max_minutes", "coder_model", "sandbox"
    )


def add_out_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the result folder; by default, in ~/.local/state/darner"
    )


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "darner"


def unique_name() -> str:
    """Make a folder's name that sorts by time, and that two commands started at once do not share."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def result_folder(out: Path | None, task: Task) -> ResultFolder:
    """Choose the result folder. By default it is outside the checkout, which a run never changes."""
    return ResultFolder(out or state_folder() / "runs" / f"{unique_name()}-{task.key}")


def recorded_settings(folder: ResultFolder, args: argparse.Namespace) -> Settings:
    text = read_text(folder.settings_path, "the run's settings")
    return load_settings(text.encode(), overrides(args), source=str(folder.settings_path))


def solve_with_progress(
    task: Task,
    settings: Settings,
    repo: Repository,
    folder: ResultFolder,
    *,
    resume: bool = False,
    options: Options = DEFAULT_OPTIONS,
    environ: Mapping[str, str] = os.environ,
) -> Result:
    with terminal_progress() as progress, cancel_on_signals():
        if sys.stdin.isatty() and sys.stderr.isatty():
            options = replace(options, approve=progress.confirm)
        return solve(
            task, settings, repo, folder, environ=environ, listeners=[progress], resume=resume, options=options
        )


def github_of(repo: Repository) -> "GitHub":
    # PyGithub is slow to import, and most runs in a terminal do not need it.
    from agent.hosts.github.client import connect_github, repository_of

    named = os.environ.get("GITHUB_REPOSITORY") or repository_of(repo.remote_url or "")
    return connect_github(os.environ, repository=named)


def publish_to(
    github: "GitHub", repo: Repository, folder: ResultFolder, settings: Settings, result: Result | None = None
) -> Result:
    from agent.publish.publisher import publish

    return publish(github, repo, folder, settings, environ=os.environ, result=result)
