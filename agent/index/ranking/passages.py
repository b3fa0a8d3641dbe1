"""Evidence from reading the shortlisted files: their best function, and wording that they share with the task."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from agent.index.ranking.search import Evidence, bm25
from agent.index.ranking.shortlist import Passage, Shortlist
from agent.index.terms import terms_of, terms_of_word, words

_Phrase = tuple[bytes, ...]


def function_match(shortlist: Shortlist) -> Evidence:
    return _best_passage(shortlist, lambda passage: passage.text_score, "task")


def title_function_match(shortlist: Shortlist) -> Evidence:
    return _best_passage(shortlist, lambda passage: passage.title_score, "title")


def title_symbol_match(shortlist: Shortlist) -> Evidence:
    weights = shortlist.search.title_weights

    def score(passage: Passage) -> float:
        terms = terms_of(passage.symbol.qualified_name)
        return bm25(weights, dict.fromkeys(terms, 1), len(terms) / 6)

    return _best_passage(shortlist, score, "title")


def names_match(shortlist: Shortlist) -> Evidence:
    search = shortlist.search
    values = {}
    for path in shortlist.scores:
        terms = terms_of(search.catalog.files[path].packed_names)
        values[path] = bm25(search.text_weights, Counter(terms), len(terms) / 150)
    return Evidence(search.scaled(values))


def quoted_message(shortlist: Shortlist) -> Evidence:
    return _shared_phrases(shortlist, shortlist.search.clues.messages, "holds the quoted message")


def shared_wording(shortlist: Shortlist) -> Evidence:
    return _shared_phrases(shortlist, shortlist.search.clues.text.splitlines(), "has the same wording")


def _best_passage(shortlist: Shortlist, score: Callable[[Passage], float], where: str) -> Evidence:
    search = shortlist.search
    winners = {path: max(passages, key=score) for path, passages in shortlist.passages.items() if passages}
    values = search.scaled({path: score(passage) for path, passage in winners.items()})
    # A file with no definitions is one passage.
    whole = search.scaled(search.text_scores if where == "task" else search.title_scores)
    values |= {path: 0.7 * whole.get(path, 0.0) for path in shortlist.scores if path not in winners}

    def explain(path: str) -> str:
        return f"`{winners[path].symbol.qualified_name}` matches the {where}" if path in winners else ""

    return Evidence(values, explain)


def _shared_phrases(shortlist: Shortlist, lines: Iterable[str], verb: str) -> Evidence:
    """Runs of three words survive a message's placeholders and line breaks. One that many files hold says little."""
    rarity = shortlist.search.rarity
    origin = {phrase: line for line in lines for phrase in _phrases(line.encode(errors="replace"))}
    wanted = set(origin)
    held = {path: wanted.intersection(_phrases(source)) for path, source in shortlist.sources.items() if wanted}
    holders = Counter(phrase for path in held if path in shortlist.search.sources for phrase in held[path])

    def weight(phrase: _Phrase) -> float:
        rare = sum(max((rarity.get(term, 0.0) for term in terms_of_word(word)), default=0.0) for word in phrase)
        return min(rare, 8) / 8 / max(holders[phrase], 1) ** 2

    def explain(path: str) -> str:
        line = origin[max(sorted(held[path]), key=weight)].strip()
        return f'{verb} "{line[:60]}{"…" if line[60:] else ""}"'

    return Evidence({path: math.log1p(math.fsum(map(weight, held[path]))) / 2 for path in held}, explain)


def _phrases(text: bytes) -> Iterator[_Phrase]:
    held = words(text)
    return zip(held, held[1:], held[2:], strict=False)
