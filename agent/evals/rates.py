"""The little statistics that reports need."""

import math
import statistics
from collections.abc import Iterable
from typing import Self

from agent.domain.record import Record

_Z_95 = statistics.NormalDist().inv_cdf(0.975)


class Rate(Record):
    """With its 95% Wilson interval, which holds for few tasks and at 0% and 100%."""

    count: int
    of: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> Self:
        flags = list(outcomes)
        count, of = sum(flags), len(flags)
        if not of:
            return cls(count=0, of=0)
        centre, scale = count + _Z_95**2 / 2, of + _Z_95**2
        margin = _Z_95 * math.sqrt(count * (of - count) / of + _Z_95**2 / 4)
        low, high = (abs(round(end / scale, 6)) for end in (centre - margin, centre + margin))
        return cls(count=count, of=of, rate=count / of, low=low, high=high)

    def __str__(self) -> str:
        if self.rate is None:
            return "none to count"
        return f"{self.rate:.0%} ({self.count} of {self.of}; 95% interval {self.low:.0%} to {self.high:.0%})"


class Spread(Record):
    least: float
    median: float
    p90: float
    most: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self | None:
        if not (ordered := sorted(values)):
            return None
        p90 = ordered[math.ceil(0.9 * len(ordered)) - 1]
        return cls(least=ordered[0], median=statistics.median(ordered), p90=p90, most=ordered[-1])


def chance_of(gained: int, lost: int) -> float:
    """Return the chance that two equally good solvers differ this much: McNemar's exact test, two-sided."""
    differing = gained + lost
    tail = sum(math.comb(differing, few) for few in range(min(gained, lost) + 1))
    return min(1.0, 2 * tail / (1 << differing))
