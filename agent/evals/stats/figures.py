"""The live figures, as plain data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from agent.domain.record import Record
from agent.domain.result import Outcome
from agent.evals.rates import Rate, Spread
from agent.evals.stats.pull_outcomes import REVERT_WINDOW, Fate, PullFate
from agent.evals.stats.shadows import Shadow
from agent.publish.marker import Marker

STATS_FORMAT = 1


class Stats(Record):
    format: int = STATS_FORMAT
    repository: str
    since: datetime
    until: datetime
    fates: dict[Fate, int]
    # Of the pull requests that are decided.
    merged: Rate
    hours_to_merge: Spread | None
    # Of the merged ones. Those merged in the last 30 days may yet be.
    reverted: Rate
    merged_recently: int
    runs: dict[Outcome, int]
    # Of every run, also those that opened nothing. Shadow runs are apart.
    cost_usd: float
    cost_per_merged_usd: float | None
    pulls: list[PullFate]
    shadows: list[Shadow]
    warnings: list[str] = []


def add_up(
    repository: str,
    span: tuple[datetime, datetime],
    pulls: Sequence[PullFate],
    markers: Iterable[Marker],
    shadows: Sequence[Shadow],
) -> Stats:
    since, until = span
    # A run may have left its marker in both a comment and a pull request.
    runs = {marker.run: marker for marker in sorted(markers, key=_spent)}
    cost = sum(map(_spent, runs.values()))
    merged = [pull for pull in pulls if pull.merged_at]
    return Stats(
        repository=repository,
        since=since,
        until=until,
        fates={fate: sum(pull.fate is fate for pull in pulls) for fate in Fate},
        merged=Rate.among(pull.merged_at is not None for pull in pulls if pull.fate is not Fate.OPEN),
        hours_to_merge=Spread.of(pull.hours_to_merge or 0 for pull in merged),
        reverted=Rate.among(pull.reverted for pull in merged),
        merged_recently=sum(
            not pull.reverted and until - pull.merged_at < REVERT_WINDOW for pull in pulls if pull.merged_at
        ),
        runs=dict(Counter(marker.outcome for marker in runs.values()).most_common()),
        cost_usd=cost,
        cost_per_merged_usd=cost / len(merged) if merged else None,
        pulls=list(pulls),
        shadows=list(shadows),
    )


def _spent(marker: Marker) -> float:
    return marker.cost_usd + marker.earlier_usd
