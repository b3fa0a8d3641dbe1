"""The container's view of the runner's folders."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agent.action.inputs import Inputs

# The home folder of a Docker action. It lies in the runner's temporary folder, which the runner must be able to clear.
_CONTAINER_HOME = Path("/github/home")


def workspace(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("GITHUB_WORKSPACE") or ".").absolute()


def result_path(inputs: Inputs, environ: Mapping[str, str]) -> Path:
    if inputs.own.result_folder:
        return workspace(environ) / inputs.own.result_folder
    temporary = Path(environ.get("RUNNER_TEMP") or "/github/runner_temp")
    # Older runners do not mount their temporary folder.
    return temporary / "darner" if temporary.is_dir() else workspace(environ) / "darner-result"


def for_later_steps(path: Path, inputs: Inputs, environ: Mapping[str, str]) -> str:
    """The runner rewrites paths on their way into the container, but not on their way out."""
    if path.is_relative_to(workspace(environ)):
        return str(path.relative_to(workspace(environ)))
    inside = environ.get("RUNNER_TEMP", "")
    outside = inputs.own.runner_temp.removeprefix("host:")
    if inside and outside and path.is_relative_to(inside):
        return str(outside / path.relative_to(inside))
    return str(path)


def first_missing(path: Path) -> Path:
    """The topmost folder that making `path` would make, or `path` itself if it is there."""
    return next((folder for folder in reversed(path.parents) if not folder.exists()), path)


def hand_back(made: Path, environ: Mapping[str, str]) -> None:
    """The container runs as root, and later steps cannot change or clear away root's files."""
    if os.geteuid() != 0 or not workspace(environ).exists():
        return
    owner = workspace(environ).stat()
    home = [_CONTAINER_HOME] if environ.get("HOME") == str(_CONTAINER_HOME) else []
    for top in [made, *home]:
        inner = (Path(folder, name) for folder, folders, files in os.walk(top) for name in folders + files)
        for path in [top, *inner]:
            with suppress(OSError):
                if path.lstat().st_uid == 0:
                    os.lchown(path, owner.st_uid, owner.st_gid)
