"""Who reviews a change. GitHub asks code owners by itself only once a pull request is no draft."""

import re
from collections.abc import Iterable, Sequence

from agent.config.text import decode
from agent.errors import ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import Refused
from agent.workspace.repository import Repository
from gates.policy import path_matcher

# In the order in which GitHub looks. Only the first that exists counts.
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
# GitHub's own limits.
_MAX_BYTES = 3_000_000
_MAX_REVIEWERS = 15
_RULE = re.compile(r"\s*((?:\\.|[^\s#\\])(?:\\.|[^\s\\])*)([^#]*)")
_HANDLE = re.compile(r"(?<!\S)@([\w-]+(?:/[\w.-]+)?)(?!\S)")


def code_owners(repo: Repository, commit: str, paths: Sequence[str]) -> list[str]:
    content = next((content for place in _PLACES if (content := repo.read(commit, place)) is not None), b"")
    return owners_of(decode(content), paths) if len(content) <= _MAX_BYTES else []


def owners_of(codeowners: str, paths: Iterable[str]) -> list[str]:
    """Logins, and teams as `org/team`. An owner who is named by e-mail address cannot be asked through the API."""
    unowned, owners = set(paths), []
    for line in reversed(codeowners.splitlines()):
        if unowned and (rule := _RULE.match(line)) and (matched := _matching(rule[1], unowned)):
            unowned -= matched
            owners += _HANDLE.findall(rule[2])
    return list({owner.lower(): owner for owner in owners}.values())


def request_reviews(github: GitHub, number: int, reviewers: Iterable[str]) -> list[str]:
    """Returns warnings: the pull request stands whether or not anyone could be asked."""
    try:
        own = github.accounts.own_login.lower()
        wanted = [name for name in reviewers if name.lower() != own][:_MAX_REVIEWERS]
        if not wanted or _accepted(github, number, wanted):
            return []
        refused = [name for name in wanted if len(wanted) == 1 or not _accepted(github, number, [name])]
    except ServiceFailed as error:
        return [str(error)]
    hint = " A team takes an App's token that may read the organisation's members." * any("/" in n for n in refused)
    return [f"GitHub did not let Darner request a review from {', '.join(refused)}.{hint}"] if refused else []


def _accepted(github: GitHub, number: int, names: Sequence[str]) -> bool:
    people = [name for name in names if "/" not in name]
    teams = [name.partition("/")[2] for name in names if "/" in name]
    try:
        github.reviews.request(number, people=people, teams=teams)
    except Refused:
        return False
    return True


def _matching(pattern: str, paths: set[str]) -> set[str]:
    """As in `.gitignore`, but with no negation and no ranges, and `docs/*` stops short of subfolders."""
    if pattern.startswith("!"):
        return set()
    try:
        matches = path_matcher([re.sub(r"(?<!\\)([][])", r"\\\1", pattern)])
    except ValueError:
        return set()
    found = set(filter(matches, paths))
    return {path for path in found if not matches(path.rpartition("/")[0])} if pattern.endswith("/*") else found
