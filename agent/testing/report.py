"""What a test run came to, whichever runner made it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

Status = Literal["passed", "failed", "errored", "skipped"]


class Frame(NamedTuple):
    path: str
    line: int
    function: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + (f" in {self.function}" if self.function else "")


# Not frozen, because that doubles the time to read a large report. Use `dataclasses.replace`.
@dataclass(slots=True, unsafe_hash=True)
class Case:
    """One test, with its retries merged."""

    id: str
    """Unique in its report, and the same on every run and tree of a suite."""
    name: str = ""
    classname: str = ""
    status: Status = "passed"
    file: str | None = None
    line: int | None = None
    """Where in `file` the test failed, or else where it is declared."""
    seconds: float = 0.0
    message: str = ""
    frames: tuple[Frame, ...] = ()
    """The few frames that are the project's own, innermost first."""
    output: str = ""
    """The end of what a failing test printed."""
    failed_to_load: bool = False
    """An import or compile error: this stands for a file or package whose tests never ran."""
    flaky: bool = False
    """Passed, but only on a retry."""

    @property
    def broken(self) -> bool:
        return self.status in ("failed", "errored")


@dataclass(slots=True)
class ReportCounts:
    """Entries as written, before retries are merged."""

    cases: int = 0
    failed: int = 0
    errored: int = 0
    skipped: int = 0

    def __add__(self, other: "ReportCounts") -> "ReportCounts":
        return ReportCounts(
            self.cases + other.cases,
            self.failed + other.failed,
            self.errored + other.errored,
            self.skipped + other.skipped,
        )


@dataclass(frozen=True)
class Report:
    cases: list[Case] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Reasons not to trust the cases as complete. Any of them keeps the report from being green."""
    notes: list[str] = field(default_factory=list)
    counts: ReportCounts = field(default_factory=ReportCounts)

    @cached_property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.broken]

    @cached_property
    def by_id(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases}

    @property
    def green(self) -> bool:
        return bool(self.cases or self.counts.cases) and not self.failures and not self.problems

    def match(self, other: Case) -> Case | None:
        """The case that is the same test as `other`, which another reporter may have named in its own way."""
        if other.id in self.by_id:
            return self.by_id[other.id]
        name, whole = _words(other.name), _words(f"{other.file or ''} {other.classname} {other.name}")
        candidates = [case for case in self.cases if case.name == other.name] or [
            case for case in self.cases if name and _words(case.name)[-len(name) :] == name
        ]
        return max(candidates, key=lambda case: _likeness(case, set(whole)), default=None)


def combine(reports: Iterable[Report]) -> Report:
    """Reports of separate runs, such as the legs of a matrix. A test that is red in any of them is red."""
    parts = list(reports)
    if len(parts) == 1:
        return parts[0]
    cases: dict[str, Case] = {}
    for part in parts:
        for case in part.cases:
            known = cases.get(case.id)
            cases[case.id] = case if known is None else worse(known, case)
    return Report(
        list(cases.values()),
        [problem for part in parts for problem in part.problems],
        [note for part in parts for note in part.notes],
        sum((part.counts for part in parts), ReportCounts()),
    )


def worse(first: Case, second: Case) -> Case:
    if first.broken or second.status == "skipped":
        return first
    return second if second.broken else replace(second, flaky=first.flaky or second.flaky)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _likeness(case: Case, words: set[str]) -> float:
    own = set(_words(f"{case.id} {case.classname}"))
    return len(own & words) / (len(own | words) or 1)
