"""Gather all evidence for a task, in two passes: cheap signals on every file, then a close reading of the best."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from agent.index.ranking import lexical, mentions, neighbours, passages, priors
from agent.index.ranking.search import Evidence, Search, best
from agent.index.ranking.shortlist import Shortlist

# With each signal's say in the shortlist. These are round numbers, not fitted, so that cross-validation stays clean.
BROAD: dict[Callable[[Search], Evidence], float] = {
    lexical.text_match: 3,
    lexical.title_match: 1,
    lexical.path_match: 1,
    lexical.title_path_match: 0.5,
    lexical.title_file_name: 0,
    mentions.named_path: 2,
    mentions.stack_frame: 2,
    mentions.named_module: 1,
    mentions.qualified_name: 1,
    mentions.defined_name: 1,
    mentions.title_name: 1,
    neighbours.matching_test: 1,
    neighbours.matching_test_imports: 1,
    neighbours.matching_docs: 0,
    priors.size: 1,
    priors.has_definitions: 0,
    priors.centrality: 0,
    priors.recent_change: 0.5,
}
CLOSE: tuple[Callable[[Shortlist], Evidence], ...] = (
    passages.function_match,
    passages.title_function_match,
    passages.title_symbol_match,
    passages.names_match,
    passages.quoted_message,
    passages.shared_wording,
    neighbours.imported_by_match,
    neighbours.imports_match,
    neighbours.same_folder,
)
_SOURCES_READ = 40
_OTHERS_READ = 8


class Findings(NamedTuple):
    shortlist: Shortlist
    evidence: dict[str, Evidence]
    """By the signal's name."""


def gather(search: Search, *, at_least: int = 0) -> Findings:
    evidence = {signal.__name__: signal(search) for signal in BROAD}
    scores = weighted(evidence, {signal.__name__: weight for signal, weight in BROAD.items()})
    # Being large or lately changed is no reason by itself.
    relevant = {path for name, found in evidence.items() if not hasattr(priors, name) for path in found.values}
    listed = best(scores, max(_SOURCES_READ, at_least), relevant & search.sources)
    listed += best(scores, max(_OTHERS_READ, at_least - len(listed)), relevant - search.sources)
    shortlist = Shortlist(search, {path: scores[path] for path in listed})
    return Findings(shortlist, evidence | {signal.__name__: signal(shortlist) for signal in CLOSE})


def weighted(evidence: Mapping[str, Evidence], weights: Mapping[str, float]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for name, found in evidence.items():
        weight = weights.get(name, 0.0)
        for path, value in found.values.items():
            scores[path] += weight * value
    return scores
