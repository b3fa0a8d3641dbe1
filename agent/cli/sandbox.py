"""`darner sandbox`: run one command as a run would, to see what works in there."""

import argparse
import os
import shlex
import signal
import sys
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from agent.cli.options import add_settings_flags, overrides
from agent.cli.output import print_json
from agent.config.load import SETTINGS_PATH, load_settings
from agent.config.settings import Settings
from agent.errors import BadInput
from agent.sandbox.base import Completed, Stream
from agent.sandbox.credentials import is_credential_file
from agent.wiring.settings import settings_at
from agent.wiring.signals import cancel_on_signals
from agent.wiring.streams import discarded_bytes
from agent.workspace.checkout import NotARepository
from agent.workspace.copy import Copy
from agent.workspace.ignored import is_installed
from agent.workspace.repository import Repository, open_folder, open_repository
from agent.workspace.scan import folders_of
from agent.workspace.workspace import open_workspace

# Once the reader has left, a command still runs to its exit code, unless it prints without end as `yes` does.
_MOST_UNREAD_BYTES = 20_000_000
_LIMIT_KEYS = {
    "time": "sandbox_timeout_seconds",
    "memory": "sandbox_memory_mb",
    "processes": "sandbox_processes",
    "disk": "sandbox_disk_mb",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- CMD..."
    parser.add_argument("--timeout", metavar="S", help="stop the command after this many seconds, with exit code 124")
    parser.add_argument("--memory-mb", metavar="N", help="stop the command above this much memory, with exit code 137")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a program and its arguments, or one shell line")
    add_settings_flags(parser, "sandbox", "sandbox_image")


def run(args: argparse.Namespace) -> int:
    words = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not words:
        raise BadInput("Name a command, as in `darner sandbox -- pytest -q`.")
    flags = {"sandbox_timeout_seconds": args.timeout, "sandbox_memory_mb": args.memory_mb}
    chosen = overrides(args) | {key: value for key, value in flags.items() if value is not None}
    with cancel_on_signals(), _open_here() as repo:
        tree = _tree_on_disk(repo)
        settings = settings_at(repo, tree, chosen) if repo.user.git_dir else _folder_settings(repo.checkout, chosen)
        with open_workspace(repo, settings, commands=words) as workspace, workspace.copy(tree) as copy:
            done = _run(copy, words, Path.cwd().relative_to(repo.checkout).as_posix(), stream=not args.json)
    if args.json:
        print_json(asdict(done))
    if done.limit:
        key = _LIMIT_KEYS[done.limit]
        print(f"darner: stopped at the {done.limit} limit ({key}: {getattr(settings, key):g}).", file=sys.stderr)
    return done.exit_code


def _open_here() -> AbstractContextManager[Repository]:
    try:
        return open_repository(Path.cwd())
    except NotARepository:
        return open_folder(Path.cwd())


def _tree_on_disk(repo: Repository) -> str:
    """With uncommitted work, but without new credential files, or what was installed: copies get that separately."""
    tree = repo.working_tree()
    added = (
        change.path
        for change in repo.changes(repo.lookup("HEAD") or repo.empty_tree(), tree)
        if change.status == "added"
    )
    installed = {path for path in repo.untracked() if is_installed(repo.checkout / path, os.environ)}
    left_out = [
        path
        for path in added
        if any(map(is_credential_file, PurePosixPath(path).parts)) or installed & {path, *folders_of([path])}
    ]
    return repo.with_files(tree, dict.fromkeys(left_out)) if left_out else tree


def _folder_settings(folder: Path, chosen: dict[str, object]) -> Settings:
    file = folder / SETTINGS_PATH
    return load_settings(file.read_bytes() if file.is_file() else None, chosen)


def _run(copy: Copy, words: list[str], folder: str, *, stream: bool) -> Completed:
    is_line = len(words) == 1 and not Path(words[0]).exists()
    line = words[0] if is_line else shlex.join(words)
    stdin = sys.stdin.fileno() if sys.stdin and not sys.stdin.isatty() else None
    return copy.run(line, folder=folder, listener=_pass_on if stream else None, stdin=stdin)


def _pass_on(stream: Stream, data: bytes) -> None:
    sink = (sys.stdout if stream == "stdout" else sys.stderr).buffer
    sink.write(data)
    sink.flush()
    if discarded_bytes() > _MOST_UNREAD_BYTES:
        raise SystemExit(128 + signal.SIGPIPE)
