"""What git knows of a checkout: its files, and which of them changed lately.

A repository's configuration can name programs for git to run. Each way in which these two commands would do so is
switched off here. The index itself never calls git.
"""

import os
import subprocess
from collections import Counter
from pathlib import Path

RECENT_COMMITS = 100
RECENT_CHANGES_ARGS = (
    *("log", f"--max-count={RECENT_COMMITS}", "--min-parents=1", "--no-merges", "--format=", "--name-only", "-z"),
    *("--no-renames", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"),
)
"""For a caller with a git of its own: append a commit, and give the output to `count_changes`."""

_SECONDS = 10


def listed_files(folder: Path) -> list[str] | None:
    """Tracked and new files, or None where git has none to offer."""
    return _names(_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")) or None


def recent_changes(folder: Path) -> dict[str, int]:
    return count_changes(_git(folder, *RECENT_CHANGES_ARGS, "--relative"))


def count_changes(log: bytes) -> dict[str, int]:
    """How many of the listed commits touched each file."""
    return Counter(_names(log))


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _git(folder: Path, *args: str) -> bytes:
    command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", *args]
    environ = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ}
    # A partial clone would otherwise fetch what it lacks, by whatever transport its configuration names.
    environ |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return done.stdout if done.returncode == 0 else b""
