"""What `locate` and `map` share: reading the task, and indexing the current folder."""

import argparse
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from agent.config.text import MAX_TEXT_BYTES, checked_text, read_text
from agent.errors import BadInput
from agent.index.cache import default_cache_dir
from agent.index.history import listed_files, recent_changes
from agent.index.index import Index

if TYPE_CHECKING:
    from agent.config.index import IndexKeys

_SETTINGS_FILE = Path(".github/darner.yml")


def add_index_flags(parser: argparse.ArgumentParser) -> None:
    task = parser.add_mutually_exclusive_group()
    task.add_argument("text", nargs="?", help="the task in words, or - to read it from standard input")
    task.add_argument(
        "--issue-file", type=Path, metavar="FILE", help="a file with the task; its first line is the title"
    )
    cache = parser.add_mutually_exclusive_group()
    cache.add_argument("--cache-dir", type=Path, metavar="DIR", help="default: $DARNER_CACHE_DIR, or ~/.cache/darner")
    cache.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def read_task(args: argparse.Namespace) -> str | None:
    """Read the task from the arguments, a file or standard input; None if none was given."""
    if "-" in (args.text, str(args.issue_file)):
        task = checked_text(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "standard input")
    else:
        task = read_text(args.issue_file, "the issue file") if args.issue_file else args.text
    if task is not None and not task.strip():
        raise BadInput(f"The task in {args.issue_file or 'the arguments'} is empty. Describe what should change.")
    return task


def folder_settings() -> "IndexKeys | None":
    """Load the folder's settings if it has any. Importing the loader takes as long as a small search."""
    if not _SETTINGS_FILE.is_file():
        return None
    from agent.config.load import load_settings

    return load_settings(read_text(_SETTINGS_FILE, "the settings file").encode())


def index_here(args: argparse.Namespace, settings: "IndexKeys | None", *, parse_tests: bool) -> Index:
    """Index the current folder. It may be a stranger's, so its settings do not choose where the cache is written."""
    gc.disable()  # The process ends soon, and collecting among the index's many small objects would slow it by a tenth.
    folder = Path.cwd()
    return Index.build(
        folder,
        cache_dir=None if args.no_cache else args.cache_dir or default_cache_dir(),
        paths=listed_files(folder),
        changes=recent_changes(folder),
        exclude=settings.index_exclude if settings else (),
        parse_tests=parse_tests,
    )
