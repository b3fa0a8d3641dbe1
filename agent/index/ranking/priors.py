"""What makes a file a likely place for any change, whatever the task."""

import math

from agent.index.ranking.search import SignalScore, TaskSearch


def size(search: TaskSearch) -> SignalScore:
    files = search.catalog.files
    return SignalScore({path: math.log1p(min(facts.lines, 5000)) / 5 for path, facts in files.items()})


def recent_change(search: TaskSearch) -> SignalScore:
    changes = {path: count for path, count in search.changes.items() if path in search.catalog.files}
    values = search.scaled({path: math.log1p(count) for path, count in changes.items()})
    return SignalScore(values, lambda path: f"changed in {changes[path]} of the latest commits")
