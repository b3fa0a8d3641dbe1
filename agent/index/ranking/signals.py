"""Gather all evidence for a task: cheap signals on every file, a close reading of the best, then their neighbours."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from agent.index.ranking import lexical, mentions, neighbours, passages, priors, wording
from agent.index.ranking.search import SignalScore, TaskSearch, best
from agent.index.ranking.shortlist import Shortlist

# Each pass chooses what the next one looks at, by these round numbers. The final order uses fitted weights.
BROAD: dict[Callable[[TaskSearch], SignalScore], float] = {
    lexical.text_match: 1,
    lexical.title_match: 1,
    lexical.opening_match: 1,
    lexical.path_match: 1,
    lexical.title_path_match: 0.5,
    mentions.named_path: 1,
    mentions.stack_frame: 1,
    mentions.named_module: 0.5,
    mentions.qualified_name: 0.5,
    mentions.defined_name: 0.2,
    mentions.prose_name: 0.5,
    mentions.title_name: 1,
    neighbours.matching_test: 0.2,
    neighbours.matching_test_imports: 0.5,
    priors.size: 0.5,
    priors.recent_change: 0.5,
}
CLOSE: dict[Callable[[Shortlist], SignalScore], float] = {
    passages.function_match: 1.5,
    passages.title_function_match: 0.5,
    passages.title_symbol_match: 0.5,
    passages.title_words_together: 0.5,
    passages.spelled_name: 1,
    wording.quoted_message: 0.5,
    wording.shared_wording: 1.5,
    wording.word_pairs: 1,
    wording.joined_words: 1,
}
NEARBY: tuple[Callable[[TaskSearch, Mapping[str, float]], SignalScore], ...] = (
    neighbours.imported_by_match,
    neighbours.same_folder,
    neighbours.folder_below,
)
_ROUND_WEIGHTS = {signal.__name__: weight for signals in (BROAD, CLOSE) for signal, weight in signals.items()}
_SOURCES_READ = 30
_OTHERS_READ = 6


class Findings(NamedTuple):
    shortlist: Shortlist
    evidence: dict[str, SignalScore]
    """By the signal's name."""


def gather(search: TaskSearch, *, at_least: int = 0) -> Findings:
    evidence = {signal.__name__: signal(search) for signal in BROAD}
    scores = weighted(evidence, _ROUND_WEIGHTS)
    # Being large or lately changed is no reason by itself.
    relevant = {path for name, found in evidence.items() if not hasattr(priors, name) for path in found.values}
    listed = best(scores, max(_SOURCES_READ, at_least), relevant & search.sources)
    listed += best(scores, max(_OTHERS_READ, at_least - len(listed)), relevant - search.sources)
    shortlist = Shortlist(search, {path: scores[path] for path in listed})
    evidence |= {signal.__name__: signal(shortlist) for signal in CLOSE}
    scores = weighted(evidence, _ROUND_WEIGHTS)
    chances = _chances(
        {path: scores[path] for path in best(scores, _SOURCES_READ, search.sources.intersection(listed))}
    )
    return Findings(shortlist, evidence | {signal.__name__: signal(search, chances) for signal in NEARBY})


def weighted(evidence: Mapping[str, SignalScore], weights: Mapping[str, float]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for name, found in evidence.items():
        weight = weights.get(name, 0.0)
        for path, value in found.values.items():
            scores[path] += weight * value
    return scores


def _chances(scores: Mapping[str, float]) -> dict[str, float]:
    top = max(scores.values(), default=0.0)
    odds = {path: math.exp(score - top) for path, score in scores.items()}
    total = sum(odds.values())
    return {path: each / total for path, each in odds.items()}
