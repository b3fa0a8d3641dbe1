"""Lays a task's hidden tests over any solution. Mining and grading share this, so they cannot disagree."""

from collections.abc import Sequence

from agent.evals.task import EvalTask
from agent.proof.inline import with_doctests, with_rust_tests
from agent.proof.layers import Layers, TreeEdits, overlaid, split_change
from agent.proof.sections import Topic, with_settings
from agent.testing.suites import Suite
from agent.workspace.repository import Repository
from gates.change import Change
from gates.git import Git
from gates.manifests import TEST_KEYS


def layers_of(repo: Repository, base: str, tree: str, suites: Sequence[Suite]) -> Layers:
    return split_change(Change.between(Git(repo.git), base, tree), _commands(suites))


def paths_changed(repo: Repository, old: str, new: str) -> list[str]:
    """List the changed paths, with both names of a renamed file."""
    return [path for change in repo.changes(old, new) for path in (change.old_path, change.path) if path]


class HiddenTests:
    def __init__(self, repo: Repository, base: str, task: EvalTask, suites: Sequence[Suite]) -> None:
        self._repo = repo
        self._base = base
        self._suites = suites
        self.fixed = repo.apply(base, task.patch)
        self.tests_only = repo.apply(base, task.test_patch)
        self._fix_paths = set(paths_changed(repo, base, self.fixed))
        self._test_paths = paths_changed(repo, base, self.tests_only)
        # Files that hold source or other settings as well as tests.
        self._shared = set(layers_of(repo, base, self.tests_only, suites).tests_first.written)

    def over(self, solution: str) -> str:
        """Lay the hidden tests over a solution, and return that tree.

        The solution's own tests and test configuration are taken out, so that they have no say in its grade.
        """
        repo = self._repo
        own = layers_of(repo, self._base, solution, self._suites).old_tests
        # Whatever its name suggests, a file that the real fix changes is source.
        undo = TreeEdits([path for path in own.taken if path not in self._fix_paths], own.written)
        tree = overlaid(repo, solution, undo, self._base)
        whole = [path for path in self._test_paths if path not in self._shared]
        merged = {path: self._merged(path, repo.read(tree, path)) for path in self._shared}
        return overlaid(repo, tree, TreeEdits(whole, merged), self.tests_only)

    def _merged(self, path: str, own: bytes | None) -> bytes | None:
        hidden = self._repo.read(self.tests_only, path) or b""
        if path.endswith((".rs", ".py")):
            return own and (with_rust_tests if path.endswith(".rs") else with_doctests)(own, hidden)
        return with_settings(path, own or b"", hidden, Topic(TEST_KEYS, _commands(self._suites)))


def _commands(suites: Sequence[Suite]) -> str:
    return "\n".join(suite.command for suite in suites)
