"""The few files that are worth reading closely, and what reading them finds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from agent.index.facts import Symbol
from agent.index.ranking.search import Search, bm25
from agent.index.terms import terms_of_word, words

_USUAL_WORDS = 120


class Passage(NamedTuple):
    """A definition's own lines, without those of the definitions inside it."""

    symbol: Symbol
    text_score: float
    title_score: float


class Shortlist:
    def __init__(self, search: Search, scores: Mapping[str, float]) -> None:
        self.search = search
        self.scores = scores
        """Each listed file's score from the signals that need no reading."""
        self._wanted: dict[bytes, list[str]] = {}
        self._seen: set[bytes] = set()

    @cached_property
    def sources(self) -> dict[str, bytes]:
        return {path: self.search.catalog.source(path) for path in self.scores}

    @cached_property
    def passages(self) -> dict[str, list[Passage]]:
        return {path: list(self._read_passages(path, source)) for path, source in self.sources.items()}

    def _read_passages(self, path: str, source: bytes) -> Iterator[Passage]:
        search = self.search
        symbols = search.catalog.symbols(path)
        starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
        for number, symbol in enumerate(symbols):
            last = symbol.last_line
            if symbol.kind not in ("function", "method") and symbols[number + 1 :][:1]:
                last = max(min(last, symbols[number + 1].first_line - 1), symbol.first_line)
            if last >= len(starts):  # The file was changed after it was indexed.
                return
            held = words(source[starts[symbol.first_line - 1] : starts[last]])
            heading = words(re.sub(r"\.", " ", symbol.qualified_name).encode())
            counts, length = self._count(held + 2 * heading), len(held) / _USUAL_WORDS
            yield Passage(symbol, bm25(search.text_weights, counts, length), bm25(search.title_weights, counts, length))

    def _count(self, held: list[bytes]) -> dict[str, int]:
        terms, wanted = self.search.clues.terms, self._wanted
        for word in set(held) - self._seen:
            self._seen.add(word)
            if matching := [term for term in terms_of_word(word) if term in terms]:
                wanted[word] = matching
        return Counter([term for word in held if word in wanted for term in wanted[word]])
