"""What the user's own git directory says. It is read once, as data, and never written."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent.errors import BadInput
from gates.git import GitFailed, run_git, split_names

# Left by tools, and never part of a change even where a project forgot to ignore them.
ALWAYS_IGNORED = b"""\
__pycache__/
*.pyc
*.egg-info/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
.coverage
.venv
node_modules
"""


class NotARepository(BadInput):
    pass


@dataclass(frozen=True)
class Checkout:
    root: Path
    head: str = "ref: refs/heads/main"
    """As in the file HEAD."""
    refs: dict[str, str] = field(default_factory=dict)
    default_branch: str | None = None
    config: dict[str, str] = field(default_factory=dict)
    excludes: bytes = ALWAYS_IGNORED
    """Ignore rules from outside the tree."""
    git_dir: Path | None = None
    common_dir: Path | None = None
    """Differs from `git_dir` in a linked worktree."""


def read_checkout(start: Path) -> Checkout:
    root, git_dir = _locate(start.resolve())
    common_dir = (git_dir / (_text(git_dir / "commondir") or ".")).resolve()
    listing = run_git(git_dir, "for-each-ref", "--format=%(refname) %(objectname) %(symref)")
    rows = [line.split(" ") for line in os.fsdecode(listing).split("\n") if line]
    default = next((target for name, _, target in rows if name == "refs/remotes/origin/HEAD"), "")
    try:
        head = "ref: " + os.fsdecode(run_git(git_dir, "symbolic-ref", "HEAD")).strip()
    except GitFailed:
        head = run_git(git_dir, "rev-parse", "HEAD").decode().strip()
    everywhere = {"GIT_CONFIG_GLOBAL": "", "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", "")}
    pairs = (entry.partition("\n") for entry in split_names(run_git(git_dir, "config", "-z", "-l", env=everywhere)))
    config = {key: value for key, _, value in pairs}
    personal = config.get("core.excludesfile") or f"{everywhere['XDG_CONFIG_HOME'] or '~/.config'}/git/ignore"
    personal = personal.replace("~/", f"{os.environ.get('HOME', '')}/", 1)
    rules = [_text(Path(personal)), _text(common_dir / "info/exclude")]
    rules += [f"/{glob.escape(found.parent.name)}" for found in root.glob("*/pyvenv.cfg")]
    return Checkout(
        root=root,
        head=head,
        refs={name: commit for name, commit, _ in rows if not name.startswith("refs/replace/")},
        default_branch=default.removeprefix("refs/remotes/origin/") or None,
        config=config,
        excludes=ALWAYS_IGNORED + os.fsencode("\n".join(rules)) + b"\n",
        git_dir=git_dir,
        common_dir=common_dir,
    )


def object_stores(objects: Path) -> list[Path]:
    """A folder of objects, and those that it borrows from."""
    stores = [objects]
    for store in stores:
        borrowed = ((store / line).resolve() for line in _text(store / "info/alternates").splitlines())
        stores.extend(other for other in borrowed if other.is_dir() and other not in stores)
    return stores


def _locate(start: Path) -> tuple[Path, Path]:
    """Found without git, which refuses a checkout that another user owns, as it is in an Action."""
    for folder in (start, *start.parents):
        marker = folder / ".git"
        git_dir = marker if marker.is_dir() else folder / _text(marker).removeprefix("gitdir: ")
        if marker.exists() and (git_dir / "HEAD").is_file():
            return folder, git_dir.resolve()
    raise NotARepository(f"{start} is not in a git repository. Run Darner in a checkout of the project.")


def _text(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes().removeprefix(b"\xef\xbb\xbf")).strip()
    return ""
