"""Scores the lines that a scan kept, so that a digest can take the best until it is full."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from agent.testing.logs.scan import Hit, Line, Scan, Step
from agent.testing.logs.signs import worth_as_context

_OTHER_FAILED_STEP = 0.8
_PASSED_STEP = 0.12
_RECENT_LINES = 400


def score_lines(scan: Scan, failed: Sequence[Step]) -> dict[Line, float]:
    """`failed` starts with the step that the digest is about."""
    shares = dict.fromkeys(failed, _OTHER_FAILED_STEP) | {failed[0]: 1.0}
    scores: dict[Line, float] = {}
    scored = [*_evidence(scan, shares), *(pair for step in failed for pair in _edges(step, shares[step]))]
    for line, score in scored:
        scores[line] = max(score, scores.get(line, 0.0))
    return scores


def _evidence(scan: Scan, shares: dict[Step, float]) -> Iterator[tuple[Line, float]]:
    """Each further hit of one shape, and of one kind, is worth less: a thousand alike must not crowd out another."""
    ranked: list[tuple[float, int, Hit]] = []
    for hits in scan.shapes.values():
        ordered = sorted(hits.values(), key=lambda hit: -_nearness(hit))
        # The first of its shape is often the cause of the rest, however far from the end.
        first = next(iter(hits.values()))
        for rank, hit in enumerate([first, *(hit for hit in ordered if hit is not first)]):
            worth = hit.sign.weight * shares.get(hit.step, _PASSED_STEP) * _nearness(hit)
            ranked.append((worth / (1 + rank) ** 0.4, rank, hit))
    of_kind: Counter[str] = Counter()
    for worth, rank, hit in sorted(ranked, key=lambda entry: -entry[0]):
        score = worth / (1 + of_kind[hit.sign.name] / 25)
        of_kind[hit.sign.name] += 1
        yield hit.line, score
        context = 0.72 * score / (1 + rank) ** 0.3
        for side, fading in ((hit.after, 0.94), (hit.before, 0.8)):
            for distance, line in enumerate(side):
                yield line, min(context * fading**distance * worth_as_context(line.text), score)


def _nearness(hit: Hit) -> float:
    """Errors long before a step's end are often ones that its passing tests provoke on purpose."""
    return 0.6 + 0.4 * math.exp((hit.last_seen - hit.step.tail[-1].number) / _RECENT_LINES)


def _edges(step: Step, share: float) -> Iterator[tuple[Line, float]]:
    """The end of a failed step is evidence even where no rule knows its words."""
    for distance, line in enumerate(reversed(step.tail)):
        worth = 12 if distance < 2 else 1 + 7 * 0.93**distance
        yield line, share * worth * min(worth_as_context(line.text), 1.0)
    for line in step.head:
        yield line, share * 3 * min(worth_as_context(line.text), 1.0)
    if len(step.tail) < 10:  # a step that says little often only passes on the verdict of the one before
        for distance, line in enumerate(reversed(step.previous_tail)):
            yield line, share * 1.5 * 0.95**distance * min(worth_as_context(line.text), 1.0)
