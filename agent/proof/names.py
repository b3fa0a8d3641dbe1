"""Names of tests, as people write them."""

import re
from collections.abc import Iterable

from agent.testing.report import Case

_SUFFIX = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs)\b")
_SEPARATOR = re.compile(r"::|:\s|\s+[>\u203a]\s+|[./\\#]")
_UNITTEST_FORM = re.compile(r"(\w+) \(([\w.]+)\)")


def without_parameters(name: str) -> str:
    """`test_add` for `test_add[1-2]`, `testAdd(int)[1]` and `testAdd()`."""
    return re.sub(r"(?<=\S)[\[(].*[\])]$", "", name)


def is_named(wanted: str, test: str, case: Case) -> bool:
    """`wanted` is the test's id or bare name, or its class or file, with any separators and any parts left out."""
    if wanted == test:
        return True
    if found := _UNITTEST_FORM.fullmatch(wanted):
        wanted = f"{found[2].removesuffix('.' + found[1])}.{found[1]}"
    parts = _parts(wanted)
    owners = [_parts(case.file or ""), _parts(case.classname)]
    for name in (test, without_parameters(test)):
        own = _parts(name)
        ends = {*own[-2:], *(owner[-1] for owner in owners if owner)}
        if parts and parts[-1] in ends and _in_order(parts, [*owners[0], *owners[1], *own]):
            return True
    # Some runners join a suite's title and a test's with a space.
    in_file = parts[len(owners[0]) :] if parts[: len(owners[0])] == owners[0] else parts
    return bool(in_file) and f" {' '.join(_parts(test))}".endswith(f" {' '.join(in_file)}")


def any_named(wanted: Iterable[str], test: str, case: Case) -> bool:
    return any(is_named(one, test, case) for one in wanted)


def _parts(name: str) -> list[str]:
    return [part for raw in _SEPARATOR.split(_SUFFIX.sub("", name)) if (part := raw.strip(" `'\""))]


def _in_order(wanted: list[str], parts: list[str]) -> bool:
    remaining = iter(parts)
    return all(part in remaining for part in wanted)
