"""An extension works on the change, but its own files are those of a trusted commit."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.workspace.repository import Repository
from gates.commands.programs import script_started_by
from gates.commands.shell import calls
from gates.policy import path_matcher

SCRIPTS_FOLDER = ".github/darner"


@dataclass(frozen=True)
class Trusted:
    repo: Repository
    commit: str

    def lay_over(self, tree: str, patterns: Sequence[str]) -> str:
        """Return `tree` with the matching files as they are in the trusted commit."""
        return self._graft(tree, self.commit, patterns)

    def lift_off(self, edited: str, original: str, patterns: Sequence[str]) -> str:
        """Return what an extension made of `original`, without the files that were laid over it."""
        return self._graft(edited, original, patterns)

    def _graft(self, tree: str, source: str, patterns: Sequence[str]) -> str:
        # One matcher each, so that a `!` pattern cannot hand a script back to the change.
        matchers = [path_matcher([pattern]) for pattern in patterns]
        differing = (path for change in self.repo.changes(source, tree) for path in (change.path, change.old_path))
        paths = [path for path in differing if path and any(matches(path) for matches in matchers)]
        return self.repo.graft(tree, source, paths) if paths else tree


def own_files(command: str, uses: Sequence[str]) -> list[str]:
    """List patterns for the files that belong to an extension."""
    return [f"/{SCRIPTS_FOLDER}", *(f"/{glob.escape(path)}" for path in scripts_started_by(command)), *uses]


def scripts_started_by(command: str) -> Iterator[str]:
    """The repository's files that a shell line runs, as far as its words show: `python tools/check.py`."""
    for call in calls(command, nested=True):
        index = script_started_by(call)
        if index is None or not re.search(r"[./]", call.values[index]):
            continue
        path = posixpath.normpath(posixpath.join(call.folder, call.values[index]))
        if re.fullmatch(r"[\w .+@/-]+", path) and not path.startswith(("/", "..")):
            yield path
