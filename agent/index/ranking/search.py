"""One task put to one catalog, with the intermediate results that several signals share."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from agent.index.catalog import Catalog
from agent.index.graph import ImportGraph
from agent.index.ranking.clues import Clues
from agent.index.roles import Role

_SATURATION = 1.5


class SignalScore(NamedTuple):
    """What one signal says of each file, and its reason in words."""

    values: Mapping[str, float]
    explain: Callable[[str], str] | None = None


class TaskSearch:
    def __init__(self, catalog: Catalog, clues: Clues, changes: Mapping[str, int]) -> None:
        self.catalog = catalog
        self.clues = clues
        self.changes = changes
        self.graph = catalog.table(ImportGraph)
        self.sources = frozenset(catalog.with_role(Role.SOURCE) or catalog.files)

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """For each file, how often it holds each of the task's terms."""
        wanted = frozenset(self.clues.terms)
        return {path: facts.counts(wanted) for path, facts in self.catalog.files.items() if facts.length}

    @cached_property
    def rarity(self) -> dict[str, float]:
        """Inverse document frequency, among source files."""
        documents = [counts for path, counts in self.counts.items() if path in self.sources]
        holders = Counter(term for counts in documents for term in counts)
        return {term: rarity(holders[term], len(documents)) for term in self.clues.terms}

    @cached_property
    def text_weights(self) -> dict[str, float]:
        return self.weigh(self.clues.terms)

    @cached_property
    def title_weights(self) -> dict[str, float]:
        return {term: self.rarity[term] for term in self.clues.title_terms}

    @cached_property
    def text_scores(self) -> dict[str, float]:
        return self.score_files(self.text_weights)

    @cached_property
    def title_scores(self) -> dict[str, float]:
        return self.score_files(self.title_weights)

    def weigh(self, terms: Mapping[str, int]) -> dict[str, float]:
        return {term: self.rarity.get(term, 0.0) * (1 + math.log(count)) for term, count in terms.items()}

    def scaled(self, values: Mapping[str, float]) -> dict[str, float]:
        """As a share of the best source file's value, so that weights carry over between tasks and projects."""
        best = max((value for path, value in values.items() if path in self.sources), default=0.0)
        best = best or max(values.values(), default=0.0)
        return {path: min(value / best, 1.5) for path, value in values.items() if value > 0}

    def score_files(self, weights: Mapping[str, float]) -> dict[str, float]:
        files = self.catalog.files
        lengths = [files[path].length for path in self.counts if path in self.sources]
        usual = sum(lengths) / len(lengths) if lengths else 1.0
        return {path: bm25(weights, counts, files[path].length / usual) for path, counts in self.counts.items()}


def rarity(holders: int, documents: int) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def bm25(
    weights: Mapping[str, float], counts: Mapping[str, int], relative_length: float, length_penalty: float = 0.75
) -> float:
    damping = _SATURATION * (1 - length_penalty + length_penalty * relative_length)
    return sum([weights[term] * count / (count + damping) for term, count in counts.items() if term in weights])


def best(values: Mapping[str, float], count: int, among: Iterable[str] | None = None) -> list[str]:
    keys = values if among is None else (key for key in among if key in values)
    return sorted((key for key in keys if values[key] > 0), key=lambda key: (-values[key], key))[:count]


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
