"""The files beneath every copy: what the checkout ignores, what its install steps have left, and its submodules."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from agent.journal.folder import ResultFolder
from agent.safety.redaction import Redactor
from agent.sandbox.base import MEGABYTE, Owner
from agent.sandbox.credentials import is_credential_file, without_credentials
from agent.sandbox.survey import is_venv
from agent.workspace.files import Files, PathRefused
from agent.workspace.repository import Repository
from agent.workspace.scan import folders_of
from agent.workspace.scratch import give
from agent.workspace.trees import SUBMODULE
from gates.grammars import language_of
from gates.license.manifests import is_lock_file

# Remembered results could outlive the code that gave them.
LEFT_OUT = (
    ".git",
    ".darner",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".eslintcache",
)
# Below these, a `credentials` folder or a `.pem` file is part of a library.
DEPENDENCIES = ("node_modules", "site-packages", "vendor", "target", ".tox", ".nox", ".yarn", ".bundle")
COMPILED = (".so", ".a", ".o", ".node", ".wasm", ".jar", ".class", ".dll")
SEARCH_DEPTH = 3
SMALL_FILES, SMALL_BYTES = 200, 16 * MEGABYTE
MAX_SEARCHED_BYTES = 64 * 1024


@dataclass(frozen=True)
class IgnoredFiles:
    checkout: Path
    paths: frozenset[str]
    """Shown, with all that they hold except `hidden`."""
    hidden: frozenset[str]
    installed: frozenset[str] = frozenset()
    """Untracked paths that count as ignored."""
    withheld: frozenset[str] = frozenset()
    """What tests might miss: other untracked paths, and files that may hold a secret."""
    cleaned: Mapping[str, bytes] = field(default_factory=dict)
    """Hidden settings files, as copies get them."""

    @classmethod
    def find(cls, repo: Repository, environ: Mapping[str, str] = {}) -> "IgnoredFiles":
        root = repo.checkout
        untracked = set(repo.untracked())
        installed = {path for path in untracked if is_installed(root / path, environ)}
        head = repo.entries("HEAD") if repo.lookup("HEAD") else {}
        listed = {*repo.ignored(), *installed, *(path for path, entry in head.items() if entry.mode == SUBMODULE)}
        outermost = {
            path
            for path in listed
            if listed.isdisjoint(folders_of([path])) and not repo.scratch.is_relative_to(root / path)
        }
        search = _Search(root, Redactor.from_environ(environ))
        for path in outermost:
            search.visit(root / path, SEARCH_DEPTH, read=path in installed)
        return cls(
            root,
            paths=frozenset(outermost - search.hidden),
            hidden=frozenset(search.hidden - outermost),
            installed=frozenset(installed),
            withheld=frozenset((untracked - installed) | search.secret),
            cleaned=search.cleaned,
        )

    @property
    def excludes(self) -> bytes:
        """Ignore rules for the installed paths, which keep them out of snapshots and of `git status`."""
        patterns = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in sorted(self.installed))
        return os.fsencode("".join(f"/{pattern}\n" for pattern in patterns))

    def write_cleaned(self, root: Path, owner: Owner) -> None:
        for path, content in self.cleaned.items():
            with suppress(PathRefused, NotADirectoryError):  # A tracked file or link has taken its folder's name.
                if not os.path.lexists(root / path):
                    Files(root, owner=owner).write(path, content)

    def are_small(self) -> bool:
        """Whether copying them costs less than a mount."""
        size = 0
        for count, (_, status) in enumerate(self._walk()):
            size += status.st_size
            if count > SMALL_FILES or size > SMALL_BYTES:
                return False
        return True

    def copy_into(self, root: Path, owner: Owner) -> None:
        """Copy them beneath the tracked files in `root`. They keep their times, and so look older than those."""
        folders = {""}
        above = ((folder, stat.S_IFDIR) for folder in sorted(folders_of(self.paths)))
        for path, mode in chain(above, ((path, status.st_mode) for path, status in self._walk())):
            target = root / path
            if path.rpartition("/")[0] not in folders:  # A tracked file or link has taken its folder's name.
                continue
            if not os.path.lexists(target):
                with suppress(PermissionError, FileNotFoundError):
                    _copy(self.checkout / path, target, mode, owner)
            if target.is_dir() and not target.is_symlink():
                folders.add(path)

    def write_mask(self, mask: Path) -> None:
        """Make the overlay layer that, laid over the checkout, leaves only these files to be seen."""
        above = folders_of(self.paths)
        covered = set(self.hidden)
        for folder in ("", *above):
            with suppress(OSError):
                covered.update(str(Path(folder, entry.name)) for entry in (self.checkout / folder).iterdir())
        for path in covered - above - self.paths:
            (mask / path).parent.mkdir(parents=True, exist_ok=True)
            os.mknod(mask / path, stat.S_IFCHR, os.makedev(0, 0))

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """Folders come before what they hold."""
        pending = list(self.paths)
        while pending:
            path = pending.pop()
            with suppress(OSError):
                status = (self.checkout / path).lstat()
                if stat.S_ISDIR(status.st_mode):
                    inner = (f"{path}/{entry.name}" for entry in (self.checkout / path).iterdir())
                    pending.extend(entry for entry in inner if entry not in self.hidden)
                yield path, status


def is_installed(untracked: Path, environ: Mapping[str, str]) -> bool:
    """Whether an untracked file or folder comes from an install step.

    Outside a workflow it may be work that someone forgot to commit, which must not help a test to pass. In one, a
    single file of text or data may be a secret that a step wrote down, and that Darner was never told of.
    """
    if environ.get("GITHUB_ACTIONS") != "true":
        return _holds_libraries(untracked)
    is_code = language_of(untracked.name) or untracked.suffix in COMPILED or os.access(untracked, os.X_OK)
    return bool(is_code) or untracked.is_dir() or is_lock_file(untracked.name)


def _copy(source: Path, target: Path, mode: int, owner: Owner) -> None:
    if stat.S_ISDIR(mode):
        target.mkdir()
    elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        shutil.copy2(source, target, follow_symlinks=False)
    give(target, owner)


class _Search:
    """Finds what must stay out of the sandbox."""

    def __init__(self, checkout: Path, redactor: Redactor) -> None:
        self.hidden: set[str] = set()
        self.secret: set[str] = set()
        self.cleaned: dict[str, bytes] = {}
        self._checkout = checkout
        self._redactor = redactor

    def visit(self, path: Path, depth: int, *, read: bool) -> None:
        """With `read`, files are also judged by their content, and results of Darner's own are left out."""
        name = str(path.relative_to(self._checkout))
        try:
            if _is_left_out(path) or (read and ResultFolder(path).journal_path.exists()):
                self.hidden.add(name)
            elif (content := without_credentials(path)) is not None:
                self.hidden.add(name)
                self.cleaned[name] = content
            elif (is_credential_file(path.name) and not is_venv(path)) or (read and self._holds_secret(path)):
                self.hidden.add(name)
                self.secret.add(name)
            elif depth and path.is_dir() and not path.is_symlink():
                self._visit_entries(path, depth - 1, read=read)
            elif read:
                self._hide_git(path, SEARCH_DEPTH)
        except OSError:
            self.hidden.add(name)

    def _visit_entries(self, folder: Path, depth: int, *, read: bool) -> None:
        holds_libraries = _holds_libraries(folder)
        with suppress(OSError):
            for path in folder.iterdir():
                if holds_libraries and path.is_dir():
                    self._hide_git(path, 0)
                else:
                    self.visit(path, depth, read=read)

    def _hide_git(self, folder: Path, depth: int) -> None:
        """Another `actions/checkout` step may have left its token in there."""
        if not folder.is_symlink():
            for level in range(depth + 1):
                self.hidden.update(str(git.relative_to(self._checkout)) for git in folder.glob("*/" * level + ".git"))

    def _holds_secret(self, path: Path) -> bool:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SEARCHED_BYTES:
            return False
        text = path.read_text(encoding="utf-8", errors="replace")
        return self._redactor.text(text) != text


def _is_left_out(path: Path) -> bool:
    return path.name in LEFT_OUT or path.suffix == ".pyc" or path.is_socket() or path.is_fifo()


def _holds_libraries(folder: Path) -> bool:
    return folder.name in DEPENDENCIES or is_venv(folder)
