"""Scores the lines that a scan kept, so that a digest can take the best until it is full."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agent.ci.logs.scan import FEW, Hit, Line, LogScan, LogStep, Shape
from agent.ci.logs.signs import FAILED_VERDICTS, Sign

_OTHER_FAILED_STEP = 0.8
_PASSED_STEP = 0.14
_RUNNERS_OWN = 0.04
_PROVOKED = 0.1
_RECENT_LINES = 400
_UNUSUAL_WEIGHT = 3.5
_NAMES_A_FAILURE = 7.0
_TEST_NAME = re.compile(r"\b[Tt]est\w{4,}")

_Family = tuple[Sign | None, str]


def score_lines(scan: LogScan, failed: Sequence[LogStep]) -> dict[Line, float]:
    """Score the lines that a scan kept. `failed` starts with the step that the digest is about."""
    shares = dict.fromkeys(failed, _OTHER_FAILED_STEP) | {failed[0]: 1.0}
    scores: dict[Line, float] = {}
    scored = [*_evidence(scan, shares), *(pair for step in failed for pair in _edges(step, shares[step]))]
    for line, score in scored:
        scores[line] = max(score, scores.get(line, 0.0))
    return scores


def _evidence(scan: LogScan, shares: dict[LogStep, float]) -> Iterator[tuple[Line, float]]:
    """Score the hits. Each further one of a shape or a sign is worth less, so a thousand alike crowd out nothing."""
    failed_tests = _failed_tests(scan)
    provoked = Counter(_family(hit.shape) for hits in scan.shapes.values() for hit in hits.values() if hit.among_passes)
    ranked: list[tuple[float, int, Hit]] = []
    for shape, hits in scan.shapes.items():
        if shape.sign is None and sum(hit.count for hit in hits.values()) > FEW:
            continue
        share = shares.get(shape.step, _PASSED_STEP if shape.step.heading.command else _RUNNERS_OWN)
        weights = {hit: share * _weight(hit, failed_tests, provoked) for hit in hits.values()}
        # The first of a shape are often the cause of the rest, however far from the end.
        first = sorted(weights, key=lambda hit: -weights[hit])[:FEW]
        worths = {hit: weight * _nearness(hit) for hit, weight in weights.items()}
        ordered = first + sorted((hit for hit in worths if hit not in first), key=lambda hit: -worths[hit])
        ranked += [(worths[hit] / (1 + rank) ** 0.4, rank, hit) for rank, hit in enumerate(ordered)]
    of_sign: Counter[Sign | None] = Counter()
    of_family: Counter[_Family] = Counter()
    for worth, rank, hit in sorted(ranked, key=lambda entry: -entry[0]):
        sign, family = hit.shape.sign, _family(hit.shape)
        score = worth / (1 + of_sign[sign] / 100 + of_family[family] / 25)
        of_sign[sign] += 1
        of_family[family] += 1
        yield hit.line, score
        for side, fading in ((hit.after, 0.95), (hit.before, 0.88)):
            yield from _context(side, 0.72 * score / (1 + rank) ** 0.3, fading)


def _context(lines: Sequence[Line], score: float, fading: float) -> Iterator[tuple[Line, float]]:
    """Score the lines beside a hit. What lies beyond a line of progress or success is probably unrelated."""
    for line in lines:
        yield line, score * line.worth
        score *= fading if line.worth > 0.2 else 0.4


def _failed_tests(scan: LogScan) -> set[str]:
    verdicts = (hits for shape, hits in scan.shapes.items() if shape.sign in FAILED_VERDICTS)
    return {name for hits in verdicts for text in hits for name in _TEST_NAME.findall(text[:300])}


def _weight(hit: Hit, failed_tests: set[str], provoked: Counter[_Family]) -> float:
    sign = hit.shape.sign
    weight = sign.weight if sign else _UNUSUAL_WEIGHT
    # Tests that run in parallel print far from their verdicts, under their names.
    heading = hit.before[0].text[-100:].rpartition(" ")[2] if hit.before else ""
    if heading.partition("/")[0] in failed_tests and sign:
        return max(weight, _NAMES_A_FAILURE)
    if hit.among_passes and (not sign or sign.provokable):  # The more tests print its like, the likelier on purpose.
        return weight * max(_PROVOKED, 0.7 / math.sqrt(provoked[_family(hit.shape)]))
    return weight


def _family(shape: Shape) -> _Family:
    """Group a shape by its first word: the lines of one logger or tool start alike."""
    return shape.sign, shape.words.partition(" ")[0]


def _nearness(hit: Hit) -> float:
    return 0.6 + 0.4 * math.exp((hit.last_seen - hit.shape.step.tail[-1].number) / _RECENT_LINES)


def _edges(step: LogStep, share: float) -> Iterator[tuple[Line, float]]:
    """Score the ends of a step.

    The end of a failed step is evidence even where no rule knows its words. Its last lines show what hung.
    """
    for distance, line in enumerate(reversed(step.tail)):
        worth = 12 if distance < 2 else 0.8 + 7 * 0.93**distance
        yield line, share * worth * (1.0 if distance < 4 else min(line.worth, 1.0))
    for line in step.head:
        yield line, share * 3 * min(line.worth, 1.0)
    if len(step.tail) < 10:  # A step that says little often only passes on the verdict of the one before.
        for distance, line in enumerate(reversed(step.previous_tail)):
            yield line, share * 1.2 * 0.93**distance * min(line.worth, 1.0)
