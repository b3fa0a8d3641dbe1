"""The task's words, against each file's text and path."""

import math
from collections import Counter
from collections.abc import Mapping
from posixpath import splitext

from agent.index.catalog import Catalog
from agent.index.ranking.clues import meaningful
from agent.index.ranking.search import SignalScore, TaskSearch, best, quoted, rarity
from agent.index.terms import terms_of, terms_of_word, words

_OPENING = 400


def text_match(search: TaskSearch) -> SignalScore:
    def explain(path: str) -> str:
        return f"shares the task's words {_strongest_words(search, search.text_weights, search.counts[path])}"

    return SignalScore(search.scaled(search.text_scores), explain)


def title_match(search: TaskSearch) -> SignalScore:
    def explain(path: str) -> str:
        return f"shares the title's words {_strongest_words(search, search.title_weights, search.counts[path])}"

    return SignalScore(search.scaled(search.title_scores), explain)


def opening_match(search: TaskSearch) -> SignalScore:
    """A report says what is wrong first. Versions, workarounds and thanks come later."""
    return SignalScore(search.scaled(search.score_files(search.weigh(meaningful(search.clues.prose[:_OPENING])))))


def path_match(search: TaskSearch) -> SignalScore:
    return _match_paths(search, search.clues.terms, "task")


def title_path_match(search: TaskSearch) -> SignalScore:
    return _match_paths(search, search.clues.title_terms, "title")


def _match_paths(search: TaskSearch, terms: Mapping[str, int], where: str) -> SignalScore:
    path_terms = search.catalog.table(_path_terms)
    matched = {path: shared for path, held in path_terms.items() if (shared := terms.keys() & held)}
    holders = Counter(term for path, shared in matched.items() if path in search.sources for term in shared)
    weights = {term: rarity(holders[term], len(search.sources)) * (1 + math.log(terms[term])) for term in terms}
    values = {
        path: math.fsum(weights[term] for term in shared) / (3 + len(path_terms[path]))
        for path, shared in matched.items()
    }

    def explain(path: str) -> str:
        return f"its path has the {where}'s {_strongest_words(search, weights, dict.fromkeys(matched[path], 1))}"

    return SignalScore(search.scaled(values), explain)


def _path_terms(catalog: Catalog) -> dict[str, frozenset[str]]:
    return {path: frozenset(terms_of(splitext(path)[0])) for path, facts in catalog.files.items() if facts.length}


def _strongest_words(search: TaskSearch, weights: Mapping[str, float], counts: Mapping[str, int]) -> str:
    """Terms are stems, so show the words of the task that they came from."""
    written: dict[str, str] = {}
    for word in sorted(set(words(search.clues.text.encode(errors="replace"))), key=lambda word: (len(word), word)):
        for term in terms_of_word(word):
            written.setdefault(term, word.decode(errors="replace"))
    strength = {term: weights[term] * count / (count + 2) for term, count in counts.items() if term in weights}
    return quoted(dict.fromkeys(written.get(term, term) for term in best(strength, 3)))
