"""The changes in a repository's history that might make tasks, and the words that the agent gets for each."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.workspace.repository import Repository
from gates.change import FileChange
from gates.paths import is_docs, is_test_code

# These can hold their own tests.
_INLINE_TESTS = (".rs", ".py")


@dataclass(frozen=True)
class CommitRange:
    base: str
    commit: str
    # The commits that a merge brings in. It is worth trying whole if none of them makes a task alone.
    brings: frozenset[str] = frozenset()


def candidates(repo: Repository, head: str, most_commits: int) -> Iterator[CommitRange]:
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
                yield CommitRange(parents[commit][0], commit)
        if parents[landed]:
            yield CommitRange(parents[landed][0], landed, frozenset(commits))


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


def messages(repo: Repository, candidate: CommitRange) -> list[str]:
    """Return the last commit's message, then those of the others from the oldest."""
    log = repo.git(
        "log", "-z", "--topo-order", "--encoding=UTF-8", "--format=%B", f"{candidate.base}..{candidate.commit}"
    )
    last, *others = log.decode(errors="replace").split("\0")
    return [last, *reversed(others)]


_MOST_CHARACTERS = 20_000
_NO_MESSAGE = "Something is wrong, and the commit that fixed it has no message. Find it and fix it."
_BOOKKEEPING = re.compile(
    r"^(?:Merge (?:pull request|branch|remote-tracking branch|tag|commit) .*|See merge request .*"
    r"|[A-Z][\w-]*-[bB]y: .*|Change-Id: .*|git-svn-id: .*|\(cherry picked from commit .*|# ?(?:Conflicts:|\t.*))$\n?",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"\b(?:def|class|func(?: \([^)]*\))?|fn|function|struct|enum|interface|trait|type|const)\s+([A-Za-z_]\w*)"
    r"|^([A-Z][A-Z0-9_]+)\s*[:=]|\bpublic\b[^=(]*\s(\w+)\("
)


def statement(messages: Iterable[str], names: Sequence[str] = ()) -> str:
    cleaned = (_BOOKKEEPING.sub("", message.replace("\r\n", "\n")).strip() for message in messages)
    text = "\n\n".join(dict.fromkeys(filter(None, cleaned)))[:_MOST_CHARACTERS] or _NO_MESSAGE
    if not names:
        return text
    return f"{text}\n\nThe change is expected to define {', '.join(f'`{name}`' for name in names)}."


def new_names(source: Sequence[FileChange], test_patch: bytes) -> list[str]:
    """List the names that the fix defines and the hidden tests use, since nobody could guess them."""
    added = (line for line in test_patch.decode(errors="replace").split("\n") if line.startswith("+"))
    used = {word for line in added for word in re.findall(r"\w+", line)}
    known = {word for file in source for word in re.findall(r"\w+", file.old_text)}
    found = (match for file in source for _, line in file.added_lines for match in _DEFINITION.finditer(line[:500]))
    return sorted({"".join(match.groups("")) for match in found} & used - known)
