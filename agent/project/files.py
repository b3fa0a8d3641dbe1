"""A tree's files, as the recipe reads them."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from agent.project.tool_environment import in_test_environments, with_environment
from agent.testing.runners.base import Folder
from agent.testing.suites import ecosystem_of_file
from agent.workspace.repository import Repository
from gates.commands.programs import Purpose
from gates.commands.shell import word_set
from gates.commands.wrappers import LeafCommand, Read, follow
from gates.manifests import load

_NOT_PROJECTS = word_set(
    "node_modules vendor third_party example examples sample samples demo doc docs test tests testdata fixtures "
    "__fixtures__ template templates benchmark benchmarks fuzz e2e"
)
_NOT_SOURCE = _NOT_PROJECTS - {"test", "tests"} | {"static", "website"}


class ProjectFiles:
    """The paths of a tree and their contents. Each file is read once, and each command followed once."""

    def __init__(self, paths: Iterable[str], read: Read) -> None:
        self.paths = frozenset(paths)
        self._read = cache(read)
        self._followed: dict[tuple[str, str], tuple[LeafCommand, ...]] = {}
        self.root = Folder(".", self.paths, self.read)

    @classmethod
    def of_tree(cls, repo: Repository, tree: str) -> "ProjectFiles":
        return cls(repo.list_files(tree), lambda path: repo.read(tree, path))

    def read(self, path: str) -> bytes | None:
        normal = posixpath.normpath(path)
        return self._read(normal) if normal in self.paths else None

    def follow(self, line: str, folder: str) -> tuple[LeafCommand, ...]:
        """Return the commands that a shell line runs in the end, through whatever wraps them."""
        if (line, folder) not in self._followed:
            leaves = _with_plain_tests(_with_plain_builds(follow(line, folder, self.read, self.paths)))
            self._followed[line, folder] = tuple(map(with_environment, in_test_environments(leaves)))
        return self._followed[line, folder]

    @cached_property
    def main_ecosystem(self) -> str:
        """The ecosystem that has the most source files, apart from docs, examples and others' code."""
        own = (path for path in sorted(self.paths) if _NOT_SOURCE.isdisjoint(path.split("/")[:-1]))
        counts = Counter(filter(None, map(ecosystem_of_file, own)))
        return counts.most_common(1)[0][0] if counts else ""


def is_own_project(folder: str) -> bool:
    """Tell a folder that may hold a part of the project from examples, fixtures, and what Go passes over (`_x`)."""
    return folder == "." or not any(part in _NOT_PROJECTS or part.startswith((".", "_")) for part in folder.split("/"))


def below(root: Folder, path: str) -> Folder:
    """Return a folder of the tree, by its path from the root."""
    if path == ".":
        return root
    files = frozenset(file.removeprefix(f"{path}/") for file in root.files if file.startswith(f"{path}/"))
    return Folder(path, files, root.read)


def manifest(folder: Folder, name: str) -> dict[str, Any]:
    """Parse one of a folder's manifests. It is empty if it is missing or broken."""
    return load(name, folder.text(name))


def _with_plain_builds(leaves: Sequence[LeafCommand]) -> list[LeafCommand]:
    """Take a task that is called a build at its word, where all that it does is copy and move files."""
    working = {task for leaf in leaves if leaf.purpose is not Purpose.OTHER for task in leaf.via}
    return [
        replace(leaf, program=replace(leaf.program, purpose=Purpose.BUILD))
        if leaf.via and leaf.via[-1].purpose is Purpose.BUILD and not working.intersection(leaf.via[-1:])
        else leaf
        for leaf in leaves
    ]


def _with_plain_tests(leaves: Sequence[LeafCommand]) -> list[LeafCommand]:
    """Take a task that is called a test at its word, where it starts no known runner but some unknown program."""
    testing = {leaf.via[0] for leaf in leaves if leaf.via and leaf.purpose is Purpose.TEST}
    return [
        replace(leaf, program=replace(leaf.program, purpose=Purpose.TEST, by_name=True))
        if leaf.purpose is Purpose.UNKNOWN
        and leaf.via
        and leaf.via[0].purpose is Purpose.TEST
        and leaf.via[0] not in testing
        else leaf
        for leaf in leaves
    ]
