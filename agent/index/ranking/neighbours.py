"""Evidence that a file gets from others: tests that match the task, and likely files that import it or lie near it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from posixpath import dirname

from agent.index.pairing import sources_of
from agent.index.ranking.search import SignalScore, TaskSearch, best
from agent.index.roles import Role

_VOTERS = 5


def matching_test(search: TaskSearch) -> SignalScore:
    tests = _best_tests(search)
    return _votes(search, tests, lambda test: sources_of(search.catalog, test), "tested by {}, which matches the task")


def matching_test_imports(search: TaskSearch) -> SignalScore:
    tests = _best_tests(search)
    return _votes(search, tests, search.graph.imports, "imported by {}, which matches the task")


def imported_by_match(search: TaskSearch, chances: Mapping[str, float]) -> SignalScore:
    """A task tends to name the code that its author called, and the fault lies in what that code uses."""
    imports = {path: set(search.graph.imports(path)) for path in chances}
    return _passed_on(chances, lambda giver, path: path in imports[giver], "imported by {}")


def same_folder(_search: TaskSearch, chances: Mapping[str, float]) -> SignalScore:
    folders = {path: dirname(path) for path in chances}
    return _passed_on(chances, lambda giver, path: folders[giver] == folders[path], "beside {}")


def folder_below(_search: TaskSearch, chances: Mapping[str, float]) -> SignalScore:
    """In a likely file's folder or below it. The top folder holds everything, so it does not count."""
    inside = {path: f"{dirname(path)}/" for path in chances if path.count("/") > 1}
    return _passed_on(chances, lambda giver, path: giver in inside and path.startswith(inside[giver]), "")


def _passed_on(chances: Mapping[str, float], is_linked: Callable[[str, str], bool], reason: str) -> SignalScore:
    """`chances` has the likeliest file first."""
    givers = {path: [giver for giver in chances if giver != path and is_linked(giver, path)] for path in chances}
    values = {path: math.sqrt(sum(chances[giver] for giver in found)) for path, found in givers.items() if found}
    return SignalScore(values, lambda path: reason.format(givers[path][0]))


def _best_tests(search: TaskSearch) -> list[str]:
    text, title = search.text_scores, search.title_scores
    paths = [path for path in search.catalog.with_role(Role.TEST) if text.get(path)]
    top_text = max((text[path] for path in paths), default=1.0)
    top_title = max((title[path] for path in paths), default=0.0) or 1.0
    return best({path: text[path] / top_text + title[path] / top_title / 2 for path in paths}, _VOTERS)


def _votes(search: TaskSearch, voters: list[str], choose: Callable[[str], Iterable[str]], reason: str) -> SignalScore:
    """Earlier voters count for more, and a vote that is spread over many files counts for less."""
    values: dict[str, float] = defaultdict(float)
    first_voter: dict[str, str] = {}
    for rank, voter in enumerate(voters, 1):
        chosen = search.sources.intersection(choose(voter))
        for path in chosen:
            values[path] += 1 / rank / math.sqrt(len(chosen))
            first_voter.setdefault(path, voter)
    return SignalScore(values, lambda path: reason.format(first_voter[path]))
