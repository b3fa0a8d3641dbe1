"""What makes a file a likely place for any change, whatever the task."""

import math
from collections import Counter

from agent.index.catalog import Catalog
from agent.index.graph import ImportGraph
from agent.index.ranking.search import Evidence, Search
from agent.index.roles import Role


def size(search: Search) -> Evidence:
    files = search.catalog.files
    return Evidence({path: math.log1p(min(facts.lines, 5000)) / 5 for path, facts in files.items()})


def has_definitions(search: Search) -> Evidence:
    files = search.catalog.files
    return Evidence({path: math.log1p(len(files[path].names)) / 5 for path in search.sources})


def centrality(search: Search) -> Evidence:
    return Evidence({path: math.log1p(count) / 5 for path, count in search.catalog.table(_importer_counts).items()})


def recent_change(search: Search) -> Evidence:
    changes = {path: count for path, count in search.changes.items() if path in search.catalog.files}
    values = search.scaled({path: math.log1p(count) for path, count in changes.items()})
    return Evidence(values, lambda path: f"changed in {changes[path]} of the latest commits")


def _importer_counts(catalog: Catalog) -> Counter[str]:
    """Tests do not count, since they would all have to be parsed."""
    graph = catalog.table(ImportGraph)
    return Counter(target for path in catalog.with_role(Role.SOURCE) for target in graph.imports(path))
