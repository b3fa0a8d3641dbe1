"""Which tests belong to which sources."""

import re
from collections.abc import Iterable
from posixpath import basename, dirname

from agent.index.catalog import Catalog, group
from agent.index.graph import ImportGraph
from agent.index.roles import Role
from gates.paths import is_test_config

_TEST_AFFIX = re.compile(r"^(?:tests?[_-]|unittest_|Test(?=[A-Z]))|(?:[_-](?:unit)?tests?|[_-]spec|Tests?|Spec|IT)$")
_NAMED_BY_FOLDER = frozenset({"__init__", "index", "mod", "lib", "test", "tests"})
_MAX_DISTANCE = 4


def subject(path: str) -> str:
    """What a file is about, by its name: `src/user_store.py` and `UserStoreTest.java` both give `userstore`."""
    stem = basename(path).partition(".")[0]
    if stem in _NAMED_BY_FOLDER:
        stem = basename(dirname(path))
    return re.sub(r"[_-]", "", _TEST_AFFIX.sub("", stem)).lower()


def sources_of(catalog: Catalog, test: str) -> list[str]:
    """The sources that a test file is named after. Of several, those that it imports, or else the closest."""
    namesakes = catalog.table(_sources_by_subject).get(subject(test), [])
    imports = catalog.table(ImportGraph).imports(test)
    candidates = [path for path in namesakes if path in imports] or namesakes
    best = max((_common_folders(test, path) for path in candidates), default=0)
    return [path for path in candidates if _common_folders(test, path) == best]


def related_tests(catalog: Catalog, paths: Iterable[str]) -> list[str]:
    """Changed tests first, then tests named after a changed file, then by distance in the import graph."""
    changed = list(dict.fromkeys(paths))
    tests = catalog.with_role(Role.TEST)
    subjects = {subject(path) for path in changed}
    distances: dict[str, float] = dict(catalog.table(ImportGraph).distances_to(changed, _MAX_DISTANCE))
    steered = tuple(path.removesuffix(basename(path)) for path in changed if is_test_config(path))
    for test in tests:
        if subject(test) in subjects and not set(sources_of(catalog, test)).isdisjoint(changed):
            distances[test] = min(distances.get(test, 1), 0.5)
        elif test.startswith(steered):
            distances.setdefault(test, _MAX_DISTANCE)

    def order(test: str) -> tuple[float, int]:
        return distances[test], -max(_common_folders(test, path) for path in changed)

    return sorted((test for test in tests if test in distances), key=order)


def _sources_by_subject(catalog: Catalog) -> dict[str, list[str]]:
    return group((subject(path), path) for path in catalog.with_role(Role.SOURCE))


def _common_folders(one: str, other: str) -> int:
    """Test trees mirror source trees under another root, so the order of the folders does not count."""
    return len(set(one.split("/")[:-1]).intersection(other.split("/")[:-1]))
