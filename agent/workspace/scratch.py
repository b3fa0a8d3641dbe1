"""Folders that Darner makes and removes."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.sandbox.base import Owner

# Of an Action's container, only these are on the runner's disk, where a sibling container can mount them.
RUNNER_FOLDERS = (Path("/github/runner_temp"), Path("/github/home"))


@contextmanager
def scratch_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    parent = parent or next((folder for folder in RUNNER_FOLDERS if os.access(folder, os.W_OK)), None)
    folder = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=parent)).resolve()
    try:
        yield folder
    finally:
        remove(folder)


def remove(path: Path) -> None:
    """Remove what a sandbox left, however deep and whatever its permissions. Links are not followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    elif not _run("rm", "-rf", path):
        _run("chmod", "-R", "u+rwx", path)
        _run("rm", "-rf", path)


def give(path: Path | str, owner: Owner) -> None:
    """Where Darner is root and commands are not, make the path theirs."""
    if owner.uid != os.getuid():
        os.lchown(path, *owner)


def hand_over(folder: Path, owner: Owner) -> None:
    """`give` a folder with all that it holds."""
    if owner.uid != os.getuid():
        _run("chown", "-hR", f"{owner.uid}:{owner.gid}", folder)


def _run(program: str, *args: str | Path) -> bool:
    found = shutil.which(program, path=os.defpath) or program
    # A second Ctrl-C must not leave half a folder: it does not reach this session, and `wait` does not kill.
    quiet = subprocess.DEVNULL
    return subprocess.Popen([found, *args], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True).wait() == 0
