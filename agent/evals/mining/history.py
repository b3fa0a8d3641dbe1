"""The changes in a repository's history that might make tasks, newest first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.workspace.repository import Repository
from gates.paths import is_docs, is_test_code

# These can hold their own tests.
_INLINE_TESTS = (".rs", ".py")


@dataclass(frozen=True)
class Candidate:
    base: str
    commit: str
    # The commits that a merge brings in. It is worth trying whole if none of them makes a task alone.
    brings: frozenset[str] = frozenset()


def candidates(repo: Repository, head: str, most_commits: int) -> Iterator[Candidate]:
    """Yield the changes of a history, newest first. A merge comes after the commits that it brings in."""
    if repo.shallow_commits():
        repo.deepen(most_commits)
    listing = repo.git("rev-list", "--topo-order", "--parents", f"--max-count={most_commits}", head).decode()
    parents = {commit: rest for commit, *rest in map(str.split, listing.splitlines())}
    brought = brought_in(parents, head)
    for landed, commits in brought.items():
        for commit in commits:
            # A merge into a branch brings only what has landed already.
            if len(parents[commit]) == 1:
                yield Candidate(parents[commit][0], commit)
        if parents[landed]:
            yield Candidate(parents[landed][0], landed, frozenset(commits))


def brought_in(parents: Mapping[str, Sequence[str]], head: str) -> dict[str, list[str]]:
    """Map each first-parent commit to the others that arrived with it, all newest first."""
    line = [head]
    while parents[line[-1]] and parents[line[-1]][0] in parents:
        line.append(parents[line[-1]][0])
    landed_with = {commit: commit for commit in line}
    for landed in reversed(line):
        pending = list(parents[landed][1:])
        for commit in pending:
            if commit in parents and commit not in landed_with:
                landed_with[commit] = landed
                pending.extend(parents[commit])
    brought: dict[str, list[str]] = {commit: [] for commit in line}
    for commit in parents:
        if landed_with.get(commit, commit) != commit:
            brought[landed_with[commit]].append(commit)
    return brought


def may_hold_fix_and_tests(paths: Sequence[str]) -> bool:
    """Tell from paths alone whether a commit could be a task, which rules out most without reading a file."""
    code = [path for path in paths if not is_docs(path)]
    return any(path.endswith(_INLINE_TESTS) for path in code) or (len(code) > 1 and any(map(is_test_code, code)))


def messages(repo: Repository, candidate: Candidate) -> list[str]:
    """Return the last commit's message, then those of the others from the oldest."""
    log = repo.git(
        "log", "-z", "--topo-order", "--encoding=UTF-8", "--format=%B", f"{candidate.base}..{candidate.commit}"
    )
    last, *others = log.decode(errors="replace").split("\0")
    return [last, *reversed(others)]
