"""Evidence from reading the shortlisted files: the definitions and passages that fit the task best."""

import math
from collections.abc import Callable

from agent.index.ranking.search import SignalScore, bm25
from agent.index.ranking.shortlist import CodePassage, Shortlist
from agent.index.terms import parts_of_word, terms_of

_WINDOW = 40
"""Words: a few lines of code."""


def function_match(shortlist: Shortlist) -> SignalScore:
    return _best_passage(shortlist, lambda passage: passage.text_score, "task")


def title_function_match(shortlist: Shortlist) -> SignalScore:
    return _best_passage(shortlist, lambda passage: passage.title_score, "title")


def title_symbol_match(shortlist: Shortlist) -> SignalScore:
    weights = shortlist.search.title_weights

    def score(passage: CodePassage) -> float:
        terms = terms_of(passage.symbol.qualified_name)
        return bm25(weights, dict.fromkeys(terms, 1), len(terms) / 6)

    return _best_passage(shortlist, score, "title")


def spelled_name(shortlist: Shortlist) -> SignalScore:
    """A sentence such as "the last admin was removed" spells out `remove_admin` without naming it."""
    search = shortlist.search
    said = search.clues.prose_terms

    def score(name: str) -> float:
        parts = parts_of_word(name.encode())
        rarities = [search.rarity.get(part, 0.0) for part in parts if part in said]
        return sum(rarities) * (len(rarities) / len(parts)) ** 2 if rarities else 0.0

    files = search.catalog.files
    winners = {path: max(sorted(names), key=score) for path in shortlist.scores if (names := files[path].names)}
    values = search.scaled({path: score(name) for path, name in winners.items()})
    return SignalScore(values, lambda path: f"the task's words spell `{winners[path]}`")


def title_words_together(shortlist: Shortlist) -> SignalScore:
    weights = shortlist.search.title_weights
    wanted = frozenset(weights)

    def score(stems: list[str]) -> float:
        windows = {wanted.intersection(stems[at : at + _WINDOW]) for at in range(0, len(stems), _WINDOW // 2)}
        return max((math.fsum(weights[term] for term in window) for window in windows), default=0.0)

    return SignalScore(shortlist.search.scaled({path: score(stems) for path, stems in shortlist.stems.items()}))


def _best_passage(shortlist: Shortlist, score: Callable[[CodePassage], float], where: str) -> SignalScore:
    search = shortlist.search
    winners = {path: max(passages, key=score) for path, passages in shortlist.passages.items() if passages}
    values = search.scaled({path: score(passage) for path, passage in winners.items()})
    # A file with no definitions is one passage.
    whole = search.scaled(search.text_scores if where == "task" else search.title_scores)
    values |= {path: 0.7 * whole.get(path, 0.0) for path in shortlist.scores if path not in winners}

    def explain(path: str) -> str:
        return f"`{winners[path].symbol.qualified_name}` matches the {where}" if path in winners else ""

    return SignalScore(values, explain)
