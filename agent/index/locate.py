"""Rank the files and functions that a task is about, and say why."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agent.errors import BadSettings
from agent.index.facts import Symbol
from agent.index.index import Index
from agent.index.ranking.clues import read_clues
from agent.index.ranking.functions import best_functions
from agent.index.ranking.search import SignalScore, TaskSearch, best
from agent.index.ranking.shortlist import Shortlist
from agent.index.ranking.signals import gather, weighted
from agent.index.roles import Role

WEIGHTS_FILE = Path(__file__).with_name("ranking") / "weights.json"

# Every fix in the fitting data is to a source file, so these cannot be fitted. A file that the task names is exempt.
_HANDICAPS = {
    Role.SOURCE: 0.0,
    Role.TEXT: 2.0,
    Role.TEST_SUPPORT: 4.0,
    Role.EXAMPLE: 4.0,
    Role.DOCS: 5.0,
    Role.TEST: 6.0,
    Role.FOREIGN: 6.0,
}
_REASONS = 4
RERANKED = 10

Reranker = Callable[[Shortlist, Sequence[str]], SignalScore]
"""Gives evidence on the best few files."""


@dataclass(frozen=True)
class RankedFile:
    path: str
    why: str
    score: float
    symbols: list[Symbol]
    """The definitions in the file that fit the task best, best first."""


def locate(index: Index, text: str, *, top: int = 10, semantic: Reranker | None = None) -> list[RankedFile]:
    """Best first. The first line of `text` counts as its title. Files with no tie to the task are left out."""
    search = TaskSearch(index.catalog, read_clues(text), index.changes)
    shortlist, evidence = gather(search, at_least=top)
    weights = fitted_weights()
    scores = ranked_scores(shortlist, evidence, weights)
    if semantic:
        evidence["semantic"] = semantic(shortlist, list(scores)[:RERANKED])
        scores = ranked_scores(shortlist, evidence, weights)
    return [
        RankedFile(path, _why(evidence, weights, path), round(scores[path], 2), best_functions(shortlist, path))
        for path in list(scores)[:top]
    ]


def ranked_scores(
    shortlist: Shortlist, evidence: Mapping[str, SignalScore], weights: Mapping[str, float]
) -> dict[str, float]:
    """Best first."""
    totals = weighted(evidence, weights)
    scores = {path: totals[path] - handicap(shortlist.search, evidence, path) for path in shortlist.scores}
    return dict(sorted(scores.items(), key=lambda entry: (-entry[1], entry[0])))


def load_semantic(model: str) -> Reranker:
    """For `locate`'s `semantic`. Loading takes a second or more, so keep the result."""
    try:
        from agent.index.semantic import SemanticSearch
    except ModuleNotFoundError as error:
        advice = "Install Darner with its `semantic` extra: `pip install '.[semantic]'`."
        raise BadSettings(f"Semantic search needs {error.name}. {advice}") from error
    return SemanticSearch(model)


@cache
def fitted_weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def handicap(search: TaskSearch, evidence: Mapping[str, SignalScore], path: str) -> float:
    role = search.catalog.roles[path]
    is_named = evidence["named_path"].values.get(path) == 1 and role in (Role.TEXT, Role.DOCS)
    return 0.0 if is_named else _HANDICAPS[role]


def _why(evidence: Mapping[str, SignalScore], weights: Mapping[str, float], path: str) -> str:
    shares = {name: weights.get(name, 0.0) * found.values.get(path, 0.0) for name, found in evidence.items()}
    reasons = (explain(path) for name in best(shares, len(shares)) if (explain := evidence[name].explain))
    return "; ".join(list(dict.fromkeys(filter(None, reasons)))[:_REASONS])
