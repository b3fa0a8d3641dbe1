"""Finds the commit that broke a test, through merges, commits that do not build and commits that lack the test."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.triage.sighting import State
from agent.workspace.repository import DEEPENING_STEPS, Repository
from gates.git import GitFailed

# The test's state in a commit or a tree.
StateIn = Callable[[str], State]

_MOST_SECOND_LOOKS = 3


@dataclass(frozen=True)
class Culprit:
    commit: str
    suspects: Sequence[str] = ()
    """The commits just before it, which could not be tested."""
    follows_good: bool = True
    """False if nothing before it could be tested, back to the base."""


def first_failing(commits: Sequence[str], state_in: StateIn) -> Culprit:
    """`commits` are oldest first. The last one fails, and what comes before the first does not."""
    good, bad = -1, len(commits) - 1
    untried = list(range(bad))
    while untried:
        index = untried.pop(len(untried) // 2)
        state = state_in(commits[index])
        if state is not State.UNUSABLE:
            good, bad = (good, index) if state is State.FAILED else (index, bad)
            untried = [other for other in untried if good < other < bad]
    return Culprit(commits[bad], commits[good + 1 : bad], follows_good=good >= 0)


def fetch_range(repo: Repository, base: str, head: str) -> None:
    """A shallow checkout gets the commits between the two, if its remote can be reached."""
    for step in DEEPENING_STEPS:
        ends = set(repo.shallow_commits())
        if not (ends and ends & set(_rev_list(repo, head, f"^{base}")) and repo.deepen(step)):
            return


class Bisection:
    def __init__(self, repo: Repository, base: str, state_in: StateIn, *, on_base: State) -> None:
        self._repo = repo
        self._base = base
        self._state_in = state_in
        self._on_base = on_base

    def culprit(self, head: str) -> Culprit | None:
        """None if the history between the base and `head` is not here."""
        found = self._along(self._line(head, self._base), self._base)
        return found if found and found.commit not in self._repo.shallow_commits() else None

    def _along(self, line: list[str], onto: str) -> Culprit | None:
        """Searches one line of first parents, and then the branch that its culprit merges."""
        if not line:
            return None
        found = first_failing(line, lambda commit: self._state(commit, onto))
        if mended := self._mended_after(found.commit, line, onto):
            later = self._along(line[line.index(mended) + 1 :], onto)
            return later and replace(later, follows_good=True)
        main, *sides = self._parents(found.commit) or [""]
        for side in sides:
            branch = self._line(side, main)
            if branch and self._state(side, main) is State.FAILED and (inner := self._along(branch, main)):
                return replace(inner, follows_good=found.follows_good or inner.follows_good)
        return self._among_unbuildable(found)

    def _state(self, commit: str, onto: str) -> State:
        """A commit of an older branch may lack the test, or a fix that `onto` has. Their merge shows its own doing."""
        state = self._state_in(commit)
        if state is State.PASSED or (state is State.ABSENT and self._on_base is not State.PASSED):
            return state
        with suppress(GitFailed):
            if _rev_list(self._repo, "--max-count=1", onto, f"^{commit}"):
                return self._state_in(self._repo.git("merge-tree", "--write-tree", onto, commit).decode().strip())
        return state

    def _mended_after(self, culprit: str, line: list[str], onto: str) -> str | None:
        """A test may break, be mended and break again. The mending would most likely touch the same files."""
        paths = self._paths(culprit)[:100]
        span = ("--first-parent", "--reverse", line[-1], f"^{culprit}")
        later = _rev_list(self._repo, *span, "--", *(f":(literal){path}" for path in paths)) if paths else []
        candidates = [commit for commit in later if commit != line[-1]][:_MOST_SECOND_LOOKS]
        return next((commit for commit in candidates if self._state(commit, onto) is State.PASSED), None)

    def _among_unbuildable(self, found: Culprit) -> Culprit:
        """Lays the failing commit's files over the last good one. If the test passes there, that commit is cleared."""
        parents = self._parents(found.suspects[0]) if found.suspects else []
        if not parents:
            return found
        tree = self._repo.graft(parents[0], found.commit, self._paths(found.commit))
        if self._state_in(tree) is State.PASSED:
            return replace(found, commit=found.suspects[-1], suspects=found.suspects[:-1])
        return found

    def _line(self, tip: str, other: str) -> list[str]:
        return _rev_list(self._repo, "--first-parent", "--reverse", tip, f"^{other}", f"^{self._base}")

    def _parents(self, commit: str) -> list[str]:
        return _rev_list(self._repo, "--parents", "--max-count=1", commit)[1:]

    def _paths(self, commit: str) -> list[str]:
        changes = (change for parent in self._parents(commit)[:1] for change in self._repo.changes(parent, commit))
        return [path for change in changes for path in (change.path, change.old_path) if path]


def _rev_list(repo: Repository, *arguments: str) -> list[str]:
    return repo.git("rev-list", *arguments).decode().split()
