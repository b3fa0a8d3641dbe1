"""The few files that are worth reading closely, and what reading them finds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain
from typing import NamedTuple

from agent.index.facts import Symbol
from agent.index.ranking.clues import FILLER_TERMS
from agent.index.ranking.search import TaskSearch, bm25
from agent.index.terms import parts_of_word, terms_of_word, words

_USUAL_WORDS = 120
_LENGTH_PENALTY = 0.4
"""Less than for files: a long function is also a likelier place for a fault."""


class CodePassage(NamedTuple):
    """A definition's own lines, without those of the definitions inside it."""

    symbol: Symbol
    text_score: float
    title_score: float


class Shortlist:
    def __init__(self, search: TaskSearch, scores: Mapping[str, float]) -> None:
        self.search = search
        self.scores = scores
        """Each listed file's score from the signals that need no reading."""
        terms = search.clues.terms
        self._wanted = cache(lambda word: [term for term in terms_of_word(word) if term in terms])

    @cached_property
    def sources(self) -> dict[str, bytes]:
        return {path: self.search.catalog.source(path) for path in self.scores}

    @cached_property
    def words(self) -> dict[str, list[bytes]]:
        return {path: words(source) for path, source in self.sources.items()}

    @cached_property
    def stems(self) -> dict[str, list[str]]:
        return {path: stems_of(held) for path, held in self.words.items()}

    @cached_property
    def passages(self) -> dict[str, list[CodePassage]]:
        return {path: list(self._read_passages(path, source)) for path, source in self.sources.items()}

    def _read_passages(self, path: str, source: bytes) -> Iterator[CodePassage]:
        search = self.search
        symbols = search.catalog.files[path].symbols(path)  # A test that was left unparsed counts as one passage.
        both = search.text_weights, search.title_weights
        starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
        for number, symbol in enumerate(symbols):
            last = symbol.last_line
            if symbol.kind not in ("function", "method") and symbols[number + 1 :][:1]:
                last = max(min(last, symbols[number + 1].first_line - 1), symbol.first_line)
            if last >= len(starts):  # The file was changed after it was indexed.
                return
            held = words(source[starts[symbol.first_line - 1] : starts[last]])
            heading = words(symbol.qualified_name.encode())
            counts = Counter(chain.from_iterable(map(self._wanted, held + 2 * heading)))
            length = len(held) / _USUAL_WORDS
            yield CodePassage(symbol, *(bm25(weights, counts, length, _LENGTH_PENALTY) for weights in both))


def stems_of(held: Iterable[bytes]) -> list[str]:
    """In order, with identifiers split and filler left out, so that code reads like a sentence."""
    return list(chain.from_iterable(map(_stems_of_word, held)))


@lru_cache(maxsize=1 << 16)
def _stems_of_word(word: bytes) -> list[str]:
    return [part for part in parts_of_word(word) if part not in FILLER_TERMS]
