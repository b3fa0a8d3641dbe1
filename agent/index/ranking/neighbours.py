"""Evidence that a file gets from others: tests and docs that match the task, and its neighbours in the import graph."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

from agent.index.pairing import sources_of
from agent.index.ranking.clues import names_in
from agent.index.ranking.search import Evidence, Search, best
from agent.index.ranking.shortlist import Shortlist
from agent.index.roles import Role
from agent.index.terms import term_of_name

_VOTERS = 5


def matching_test(search: Search) -> Evidence:
    tests = _best_matches(search, Role.TEST)
    return _votes(search, tests, lambda test: sources_of(search.catalog, test), "tested by {}, which matches the task")


def matching_test_imports(search: Search) -> Evidence:
    tests = _best_matches(search, Role.TEST)
    return _votes(search, tests, search.graph.imports, "imported by {}, which matches the task")


def matching_docs(search: Search) -> Evidence:
    catalog = search.catalog

    def described(page: str) -> Iterable[str]:
        for name, is_code in names_in(catalog.text(page)).items():
            if is_code and term_of_name(name) in search.clues.terms:
                paths = [path for path in catalog.defining.get(name, ()) if path in search.sources]
                yield from paths if len(paths) == 1 else ()

    return _votes(search, _best_matches(search, Role.DOCS), described, "described in {}, which matches the task")


def imported_by_match(shortlist: Shortlist) -> Evidence:
    search = shortlist.search
    return _votes(search, best(shortlist.scores, _VOTERS, search.sources), search.graph.imports, "imported by {}")


def imports_match(shortlist: Shortlist) -> Evidence:
    search = shortlist.search

    def importers(path: str) -> list[str]:
        return [other for other in shortlist.scores if path in search.graph.imports(other)]

    return _votes(search, best(shortlist.scores, _VOTERS, search.sources), importers, "imports {}")


def same_folder(shortlist: Shortlist) -> Evidence:
    search = shortlist.search

    def siblings(path: str) -> list[str]:
        return [
            other for other in shortlist.scores if other != path and other.rpartition("/")[0] == path.rpartition("/")[0]
        ]

    return _votes(search, best(shortlist.scores, _VOTERS, search.sources), siblings, "beside {}")


def _best_matches(search: Search, role: Role) -> list[str]:
    text, title = search.scaled(search.text_scores), search.scaled(search.title_scores)
    paths = search.catalog.with_role(role)
    top_text = max((search.text_scores.get(path, 0.0) for path in paths), default=0.0) or 1.0
    top_title = max((search.title_scores.get(path, 0.0) for path in paths), default=0.0) or 1.0
    scores = {p: search.text_scores[p] / top_text + search.title_scores[p] / top_title / 2 for p in paths if p in text}
    return best(scores, _VOTERS)


def _votes(search: Search, voters: list[str], choose: Callable[[str], Iterable[str]], reason: str) -> Evidence:
    """Earlier voters count for more, and a vote that is spread over many files counts for less."""
    values: dict[str, float] = defaultdict(float)
    first_voter: dict[str, str] = {}
    for rank, voter in enumerate(voters, 1):
        chosen = search.sources.intersection(choose(voter))
        for path in chosen:
            values[path] += 1 / rank / math.sqrt(len(chosen))
            first_voter.setdefault(path, voter)
    return Evidence(values, lambda path: reason.format(first_voter[path]))
