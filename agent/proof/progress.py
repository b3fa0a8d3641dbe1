"""Follows a test run while it goes on, and estimates how long a whole suite takes."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import reduce
from itertools import chain, repeat

from agent.errors import BadInput
from agent.proof.evidence import TreeRun, joined
from agent.proof.names import without_parameters
from agent.testing.report import Case
from agent.testing.suites import Suite, ecosystem_of_file
from agent.workspace.repository import Repository
from gates.paths import is_test_file

# How many tests each test file declares. It stands for the file's share of the suite's time.
Sizes = Mapping[str, int]

_DECLARATION = (
    r"^[[:space:]]*((async |public )?(def|func|fun|function|void) [Tt]est|(it|test)([.][a-z]+)*[ (]"
    r"|#\[[a-z_:]*test|@[A-Za-z]*[Tt]est|\[(Fact|Theory|Test))"
)
# Seconds between reports. The last one repeats.
_PAUSES = (15, 15, 30, 60)


class SuiteProgress:
    """The results of a run's suites: those that have ended, and what the current one has reported so far."""

    def __init__(self) -> None:
        self.ended: dict[str, TreeRun] = {}
        self._current: tuple[str, float, Callable[[], Sequence[Case]]] | None = None

    def follow(self, suite: str, read: Callable[[], Sequence[Case]]) -> None:
        self._current = suite, time.monotonic(), read

    def end(self, suite: str, run: TreeRun) -> None:
        self.ended[suite] = run
        self._current = None

    def pause(self) -> None:
        """Keep what the current suite has reported, since its run is about to be cancelled."""
        if current := self._current:
            self.end(current[0], self.of(current[0]))

    def of(self, suite: str) -> TreeRun:
        """Return the suite's results. One that has not ended looks as if it had just been cut off."""
        current = self._current
        run = self.ended.get(suite, TreeRun(problem="The tests have not ended.", timed_out=True))
        if current is None or current[0] != suite:
            return run
        # An earlier run that was cut off may have got further.
        seconds, cases = time.monotonic() - current[1], {case.id: case for case in current[2]()}
        if len(cases) < len(run.cases):
            return run
        return replace(run, cases=cases, suite_of=dict.fromkeys(cases, suite), interrupted=(), seconds=seconds)

    def so_far(self, suites: Iterable[Suite]) -> TreeRun:
        runs = [self.of(suite.name) for suite in suites]
        return replace(reduce(joined, runs or [TreeRun()]), timed_out=any(run.timed_out for run in runs))


@contextmanager
def now_and_then(report: Callable[[], None]) -> Iterator[None]:
    """Call `report` from another thread for as long as the block lasts, at growing intervals."""
    ended = threading.Event()

    def tick() -> None:
        for pause in chain(_PAUSES, repeat(_PAUSES[-1])):
            if ended.wait(pause):
                return
            report()

    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def describe_progress(subject: str, run: TreeRun, *, expected: float, limit: float) -> str:
    """Say how far a run has got. `expected` is its likely length in seconds, or 0 if that is unknown."""
    is_known = run.seconds < expected < limit
    left = f"about {_duration(expected - run.seconds)}" if is_known else f"at most {_duration(limit - run.seconds)}"
    done = f"{len(run.cases):,} done in" if run.cases else "running for"
    return f"tests on {subject}: {done} {_duration(run.seconds)}; {left} left"


def describe_parts(ended: int, files: int, *, seconds_left: float) -> str:
    """Say how far a suite has got that is run a few files at a time."""
    return f"the whole suite does not fit: {ended:,} of {files:,} test files done; {_duration(seconds_left)} left"


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 100 else f"{max(seconds, 0):.0f} s"


def declared_tests(repo: Repository, tree: str, suites: Sequence[Suite]) -> Sizes:
    """Count the tests in each file that these suites are likely to run, without running anything."""
    ecosystems = {suite.ecosystem for suite in suites}
    listing = b""
    with suppress(BadInput):  # git fails when nothing matches.
        listing = repo.git("grep", "--count", "-I", "--null", "--extended-regexp", _DECLARATION, tree)
    counts = re.findall(rf"{re.escape(tree)}:([^\0]*)\0(\d+)\n", listing.decode(errors="surrogateescape"))
    return {
        path: int(count)
        for path, count in counts
        if is_test_file(path)
        and ecosystems & {"any", ecosystem_of_file(path)}
        and any(suite.contains(path) for suite in suites)
    }


def expected_seconds(run: TreeRun, sizes: Sizes) -> float:
    """Extrapolate from a run that has not ended to all the files in `sizes`. Never less than it has taken."""
    names: dict[str, set[tuple[str, str]]] = {}
    for case in run.cases.values():
        if case.file and case.file in sizes and case.status != "skipped" and not case.failed_to_load:
            names.setdefault(case.file, set()).add((case.classname, without_parameters(case.name)))
    if not names:
        return run.seconds
    *ended, current = names
    done = sum(sizes[file] for file in ended) + min(len(names[current]), sizes[current])
    # The runner's start is paid once, and tests that ran in parallel took less than their sum.
    testing = min(sum(case.seconds for case in run.cases.values()), run.seconds)
    if ecosystem_of_file(current) == "javascript":  # Its runners start anew for each file, outside any test's time.
        testing = max(testing, run.seconds * len(ended) / len(names))
    return run.seconds + testing * (sum(sizes.values()) - done) / done
