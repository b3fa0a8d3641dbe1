"""The container's view of the runner's folders."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agent.action.inputs import Inputs
from agent.errors import BadInput
from agent.workspace.checkout import NotARepository, read_checkout

# The home folder of a Docker action. It lies in the runner's temporary folder, which the runner must be able to clear.
_CONTAINER_HOME = Path("/github/home")
# Enough for `path: go/src/github.com/owner/name`.
_CHECKOUT_DEPTH = 6


def workspace(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("GITHUB_WORKSPACE") or ".").absolute()


def checkout(environ: Mapping[str, str]) -> Path:
    """This repository's checkout: the workspace, or the folder that `actions/checkout` was given as its `path`."""
    top, name = workspace(environ), environ.get("GITHUB_REPOSITORY", "")
    if (top / ".git").exists() and _is_clone_of(top, name):
        return top
    found = list(_checkouts(top, _CHECKOUT_DEPTH))
    own = [folder for folder in found if _is_clone_of(folder, name)]
    # A fork has another name. What lies within another checkout is then a submodule or a dependency.
    outermost = [folder for folder in found if set(found).isdisjoint(folder.parents)]
    match own or outermost:
        case []:
            raise BadInput("The workspace holds no checkout. Put an `actions/checkout` step before Darner's.")
        case [only]:
            return only
        case several:
            folders = ", ".join(str(folder.relative_to(top)) for folder in several)
            raise BadInput(
                f"The workspace holds several checkouts ({folders}), and Darner cannot tell which to work in. "
                f"Check {name} out once, or leave `path:` out of the step whose checkout it should use."
            )


def _checkouts(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / ".git").exists():
        yield folder
    if depth:
        with suppress(OSError):
            for inner in sorted(folder.iterdir()):
                if inner.is_dir() and not inner.is_symlink() and inner.name not in (".git", "node_modules"):
                    yield from _checkouts(inner, depth - 1)


def _is_clone_of(folder: Path, name: str) -> bool:
    try:
        origin = read_checkout(folder).config.get("remote.origin.url", "")
    except NotARepository:
        return False
    return re.search(rf"[/:]{re.escape(name)}(\.git)?/?$", origin, re.IGNORECASE) is not None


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
