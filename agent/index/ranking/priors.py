"""What makes a file a likely place for any change, whatever the task."""

import math

from agent.index.ranking.search import Evidence, Search


def size(search: Search) -> Evidence:
    files = search.catalog.files
    return Evidence({path: math.log1p(min(facts.lines, 5000)) / 5 for path, facts in files.items()})


def recent_change(search: Search) -> Evidence:
    changes = {path: count for path, count in search.changes.items() if path in search.catalog.files}
    values = search.scaled({path: math.log1p(count) for path, count in changes.items()})
    return Evidence(values, lambda path: f"changed in {changes[path]} of the latest commits")
