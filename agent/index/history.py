"""What git knows of a checkout: its files, and which of them changed lately.

A repository's configuration can name programs for git to run. Each way in which these two commands would do so is
switched off here. The index itself never calls git.
"""

import os
from collections import Counter
from pathlib import Path

from gates.git import GitFailed, run_git, split_names

RECENT_COMMITS = 100
RECENT_CHANGES_ARGS = (
    *("log", f"--max-count={RECENT_COMMITS}", "--min-parents=1", "--no-merges", "--format=", "--name-only", "-z"),
    *("--no-renames", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"),
)
"""For a caller with a git of its own: append a commit, and give the output to `count_changes`."""

_SECONDS = 10
_NO_PROGRAMS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull}


def listed_files(folder: Path) -> list[str] | None:
    """Tracked and new files, or None where git has none to offer."""
    return split_names(_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")) or None


def recent_changes(folder: Path) -> dict[str, int]:
    return count_changes(_git(folder, *RECENT_CHANGES_ARGS, "--relative"))


def count_changes(log: bytes) -> dict[str, int]:
    """How many of the listed commits touched each file."""
    return Counter(filter(None, split_names(log)))


def _git(folder: Path, *args: str) -> bytes:
    """The output of git in the folder's own repository, or nothing if it fails."""
    # The user's own configuration names the files that they ignore everywhere.
    env = {"GIT_CONFIG_GLOBAL": "", "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", "")}
    # A partial clone would otherwise fetch what it lacks, by whatever transport its configuration names.
    env |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    try:
        return run_git(None, "-C", str(folder), *args, env=env, config=_NO_PROGRAMS, timeout=_SECONDS)
    except GitFailed:
        return b""
