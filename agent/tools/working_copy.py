"""One worker's copy of the repository, with the index and the build that belong to it."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.errors import BadInput
from agent.index.index import Index
from agent.journal.log import Journal
from agent.safety.redaction import Redactor
from agent.sandbox.base import Completed
from agent.testing.run import build
from agent.testing.suites import Suite
from agent.tools.guides import Guides
from agent.tools.observation import Observation
from agent.workspace.copy import Copy
from agent.workspace.files import Files, PathRefused
from agent.workspace.ignored import LEFT_OUT
from agent.workspace.workspace import Workspace

_CACHES = frozenset(LEFT_OUT) - {".darner"}
_LEAST_TEST_SECONDS = 120


@dataclass
class KnownTests:
    """What a run has learned about the project's tests. Only these methods change it."""

    # The files that the suites run tests from, if that is known.
    files: frozenset[str] = frozenset()
    # Tests whose failures are not the coder's doing.
    red_at_start: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    # Tests that failed again when repeated, and need no second look.
    steady: set[str] = field(default_factory=set)
    excuses_red: bool = True
    # After this long, a run of tests is taken to hang.
    hang_seconds: float = math.inf

    def note_baseline(self, red: Iterable[str], files: frozenset[str], hang_seconds: float = math.inf) -> None:
        """Note what the suite has shown on the start. A slow suite's last results come while the coder works."""
        self.red_at_start, self.files = set(red) if self.excuses_red else set(), files
        self.hang_seconds = hang_seconds

    def note_reruns(self, *, flaky: Iterable[str] = (), steady: Iterable[str] = ()) -> None:
        self.flaky.update(flaky)
        self.steady.update(steady)

    def require_red_to_pass(self) -> None:
        """Stop excusing the tests that were red at the start, for a task that is to make them pass."""
        self.excuses_red = False
        self.red_at_start.clear()


@dataclass(frozen=True)
class RunServices:
    """What all the working copies of a run share."""

    workspace: Workspace
    settings: Settings
    journal: Journal
    guides: Guides
    # The commit that the work starts from.
    start: str
    seconds_left: Callable[[], float]
    build_index: Callable[[Path, str], Index]
    check: Check | None
    suites: Sequence[Suite] = ()
    # What the proof holds a change to.
    ci_checks: Sequence[Check] = field(default=(), kw_only=True)
    redactor: Redactor = field(default_factory=Redactor)
    # Fetches a package, by name and extras, as a tree declares it, for those suites, and says what was installed.
    supply: Callable[[str, Sequence[str], str, Sequence[Suite]], str] | None = None
    tests: KnownTests = field(default_factory=KnownTests, kw_only=True)


class WorkingCopy:
    """One agent's files. Copy and index are made on first use: a reviewer who only reads the diff needs neither."""

    def __init__(self, services: RunServices, tree: str) -> None:
        self.services = services
        self.repo = services.workspace.repo
        self.tree = self.repo.tree_of(tree)
        # Test runs that the stage has not looked at yet.
        self.observations: list[Observation] = []
        self._start_tree = self.repo.tree_of(services.start)
        self._copy: Copy | None = None
        self._index: Index | None = None
        self._built: str | None = None
        self._throwaways: dict[str, WorkingCopy] = {}
        self._resources = ExitStack()
        self._lock = threading.RLock()

    def close(self) -> None:
        self._resources.close()

    @property
    def copy(self) -> Copy:
        with self._lock:
            if self._copy is None:
                # Made from the commit, so that `git diff`, `git stash` and `git checkout` go by the start of the work.
                copy = self._resources.enter_context(self.services.workspace.copy(self.services.start))
                if not self.untouched:
                    copy.restore(self.tree)
                self._copy = copy
            return self._copy

    @property
    def index(self) -> Index:
        with self._lock:
            if self._index is None:
                self._index = self.services.build_index(self.copy.root, self.tree)
            return self._index

    def throwaway(self, tree: str) -> "WorkingCopy":
        """Get a second copy, of that tree. It lasts as long as this one, so that it is made and built only once."""
        with self._lock:
            if tree not in self._throwaways:
                self._throwaways[tree] = self._resources.enter_context(closing(WorkingCopy(self.services, tree)))
            return self._throwaways[tree]

    def files_at(self, path: str) -> Files:
        """Get the files that a path from `relative_path` lies among: the repository's, or the sandbox's /tmp."""
        if not path.startswith("/"):
            return self.copy.files
        for folder, files in self.copy.temporary.items():
            if path.startswith(f"{folder}/"):
                return files
        raise PathRefused(
            f"{path} is outside the repository, which is at {self.copy.path}. {self.how_to_reach_outside}"
        )

    @property
    def how_to_reach_outside(self) -> str:
        settings = self.services.settings
        has_shell = settings.shell and "execute" in settings.permissions
        return "Use run_command, if you have it, for other places." if has_shell else "Give a path within it."

    @property
    def has_stash(self) -> bool:
        return self._copy is not None and os.path.lexists(self._copy.root / ".git/refs/stash")

    @property
    def untouched(self) -> bool:
        return self.tree == self._start_tree

    def changed_paths(self) -> list[str]:
        return [] if self.untouched else [change.path for change in self.repo.changes(self._start_tree, self.tree)]

    def related_tests(self, paths: Sequence[str]) -> list[str]:
        """List the related test files that a suite runs. Others, such as an example's, may not even load."""
        known = self.services.tests.files
        return [test for test in self.index.related_tests(paths) if not known or test in known]

    def sync(self) -> list[str]:
        """Take note of whatever changed in the copy, and say which paths did.

        A patch cannot be redacted, and it is uploaded even when it is not pushed. So a secret never gets into one.
        """
        before = self.tree
        paths = self._move_to(self._without_caches(self.copy.snapshot()))
        if leaking := [path for path in paths if self._gained_secret(path, before)]:
            self.restore(self.repo.graft(self.tree, before, leaking))
            raise BadInput(f"That put a secret into {', '.join(leaking[:5])}, so what it did there was undone.")
        return paths

    def discard_changes(self) -> None:
        """Undo whatever changed in the copy since the last `sync`."""
        if self.copy.snapshot() != self.tree:
            self.copy.restore(self.tree)

    def restore(self, tree: str) -> None:
        if self._copy:
            self._copy.restore(tree)
        self._move_to(tree)

    def timeout(self, wanted: float | None = None) -> float:
        left = max(self.services.seconds_left(), 1)
        return min(wanted or left, left)

    def timeout_for_tests(self) -> float:
        """A test that shows an endless loop must leave the time to fix it."""
        share = max(self.timeout() / 3, _LEAST_TEST_SECONDS)
        return self.timeout(min(self.services.tests.hang_seconds, share))

    def build(self) -> Completed | None:
        """Build, unless this tree has been built. Returns the command that failed, if one did."""
        if self._built == self.tree:
            return None
        done = build(self.copy, self.services.suites, self.services.settings, timeout=self.timeout())
        if done and done.exit_code != 0:
            return done
        self._built = self.tree
        return None

    def _without_caches(self, tree: str) -> str:
        """Remove the caches that tools have left, which many a project's `.gitignore` fails to name."""
        changes = self.repo.changes(self.tree, tree) if tree != self.tree else []
        if caches := [each.path for each in changes if each.status == "added" and _CACHES & set(each.path.split("/"))]:
            tree = self.repo.graft(tree, self.tree, caches)
            self.copy.restore(tree)
        return tree

    def _gained_secret(self, path: str, before: str) -> bool:
        file, finds = self.copy.root / path, self.services.redactor.finds
        content = os.fsencode(file.readlink()) if file.is_symlink() else b""
        with suppress(OSError, BadInput):
            content = content or self.copy.files.read(path)
        return finds(os.fsencode(path) + b"\n" + content) and not finds(self.repo.read(before, path) or b"")

    def _move_to(self, tree: str) -> list[str]:
        if tree == self.tree:
            return []
        changes = self.repo.changes(self.tree, tree)
        paths = sorted({path for change in changes for path in (change.path, change.old_path) if path})
        self.tree = tree
        if self._index:
            self._index.update(paths)
        return paths
