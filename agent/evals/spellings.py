"""Matches the test names of a record, in whichever harness's spelling, with the cases of a run."""

import re
from collections.abc import Collection, Iterable, Iterator

from agent.testing.report import Case


def not_passing(names: Iterable[str], cases: Collection[Case]) -> list[str]:
    """List the named tests that do not pass.

    An exact id means that one test. Any other name must pass in every test that it could mean.
    """
    exact = {case.id: case.status == "passed" for case in cases if not case.failed_to_load}
    loose: dict[str, bool] = {}
    for case in cases:
        for spelling in _spellings(case):
            loose[spelling] = loose.get(spelling, True) and case.status == "passed"
    return [name for name in names if not exact.get(name, loose.get(name, False))]


def _spellings(case: Case) -> Iterator[str]:
    method = case.name.partition(" ")[0]
    # A subtest counts for its test.
    for name in {case.name, method if re.fullmatch(r"test\w*", method) else case.name}:
        yield name
        yield f"{case.classname}::{name}"
        yield f"{case.classname}.{name}"
        yield f"{name} ({case.classname})"
        yield f"{name} ({case.classname}.{name})"
    # SWE-bench cuts pytest's ids at the first space.
    if "[" in (start := case.id.partition(" ")[0]):
        yield start
