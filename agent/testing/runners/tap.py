"""Reads the Test Anything Protocol, with its subtests and YAML diagnostics."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report, Status
from agent.testing.runners.base import numbered
from agent.text import strip_ansi

_POINT = re.compile(
    r"(?P<indent>(?:    )*)(?P<not>not )?ok(?: \d+)?(?: -)?(?: (?P<title>.*?))??"
    r"(?: # time=(?P<ms>[\d.]+)ms| # (?P<skip>(?:skip|todo))\S*\s*(?P<reason>.*))?(?: \{)?",
    re.IGNORECASE,
)
_PLAN = re.compile(r"1\.\.(\d{1,9})(?:\s*#.*)?")
_SUBTEST = re.compile(r"\s*# Subtest\b")
_KEPT_LINES = 200
_LONGEST_LINE = 2000
_MAX_DEPTH = 50
# Keys of diagnostics that say where, or list the source, and not why.
_NOT_WHY = re.compile(
    r"^(?:at|stack|source|tapCaught|operator|compare|args|stdio|cwd|externalID|command|env):.*(?:\n(?: .*)?$)*\n?", re.M
)


@dataclass
class TapPoint:
    """One `ok` or `not ok` line."""

    title: str
    status: Status
    seconds: float = 0.0
    children: "list[TapPoint] | None" = None
    """None for an assertion, and a list for a subtest."""
    heading: str = ""
    """The last comment before it, which tape and its like use for a test's name."""
    details: list[str] = field(default_factory=list)
    """The YAML block or comments after it."""
    printed: list[str] = field(default_factory=list)
    """What came before it that was not TAP."""


@dataclass
class TapStream:
    points: list[TapPoint] = field(default_factory=list)
    planned: int | None = None
    bailed_out: str | None = None

    @property
    def problems(self) -> list[str]:
        if self.bailed_out is not None:
            return [f"The tests bailed out: {self.bailed_out or 'no reason was given'}."]
        if self.planned is None:
            return ["The TAP output is cut off: it has no plan."]
        if self.planned != len(self.points):
            return [f"The TAP output is cut off: it plans {self.planned} tests and reports {len(self.points)}."]
        return []


def parse_tap(lines: Iterable[str]) -> TapStream:
    """Several streams in a row, as from a loop over files, are read as one."""
    stream, heading = TapStream(), ""
    levels: list[list[TapPoint]] = [stream.points]
    printed: deque[str] = deque(maxlen=_KEPT_LINES)
    last: TapPoint | None = None
    rest = (strip_ansi(line[:_LONGEST_LINE]).rstrip() for line in lines)
    for line in rest:
        if (found := _POINT.fullmatch(line)) and "ok" in line[: len(found["indent"]) + 6]:
            depth = min(len(found["indent"]) // 4, _MAX_DEPTH)
            last = _point(found, heading)
            last.children = levels[depth + 1] if len(levels) > depth + 1 else None
            levels = [*levels[: depth + 1], *([] for _ in range(depth + 1 - len(levels)))]
            levels[depth].append(last)
            if not depth:
                last.printed, printed = list(printed), deque(maxlen=_KEPT_LINES)
        elif last and line.strip() == "---" and line.startswith(" "):
            last.details += _yaml_block(rest, line.replace("---", "..."))
        elif plan := _PLAN.fullmatch(line.strip()):
            depth = min((len(line) - len(line.lstrip())) // 4, _MAX_DEPTH)
            levels += [[] for _ in range(depth + 1 - len(levels))]
            stream.planned = stream.planned if depth else (stream.planned or 0) + int(plan[1])
        elif line.lstrip().startswith("Bail out!"):
            stream.bailed_out = line.partition("!")[2].strip().rstrip(".")
        elif _SUBTEST.match(line):
            last = None
        elif line.lstrip().startswith("#"):
            comment = line.lstrip()[1:].removeprefix(" ")
            if last and last.status == "failed" and not _has_yaml(last) and len(last.details) < _KEPT_LINES:
                last.details.append(f"# {comment}")
            else:
                heading = comment
        elif line and not line.startswith("TAP version"):
            printed.append(line)
    return stream


def read_tap(lines: Iterable[str]) -> Report | None:
    """The report in the output of a command that Darner does not know. None if that is not TAP."""
    stream = parse_tap(lines)
    if stream.planned is None or not stream.points:
        return None
    # Without subtests, a comment names a test and the points below it are its assertions.
    has_headings = all(point.heading and point.children is None for point in stream.points)
    points = _under_headings(stream.points) if has_headings else stream.points
    return Report(numbered(case for point in points for case in cases_of(point)), stream.problems)


def cases_of(point: TapPoint, file: str | None = None, around: tuple[str, ...] = ()) -> Iterator[Case]:
    """A case for the point and for each subtest in it. A subtest's assertions are part of its case."""
    subtests = [child for child in point.children or () if is_subtest(child)]
    name = " > ".join((*around, point.title or "(no title)"))
    case = Case(f"{file}::{name}" if file else name, name, file or "", point.status, file, seconds=point.seconds)
    if case.broken:
        failed = [child for child in point.children or () if child.status == "failed" and not is_subtest(child)]
        if subtests and not failed and any(child.status == "failed" for child in subtests):
            case.message = "One of its subtests failed."
        else:
            explain(case, failed or [point])
    yield case
    for subtest in subtests:
        yield from cases_of(subtest, file, (*around, point.title))


def is_subtest(point: TapPoint) -> bool:
    """A subtest that is skipped has no body, so it cannot be told from an assertion; both count."""
    return point.children is not None or point.status == "skipped"


def explain(case: Case, failed: list[TapPoint]) -> None:
    """Gives the case the message and frames of these points."""
    details = ["\n".join(line.removeprefix("# ") for line in point.details) for point in failed]
    texts = (f"{point.title}\n{_NOT_WHY.sub('', text)}" for point, text in zip(failed, details, strict=True))
    case.message = failure_message("", "", "\n".join(texts).removeprefix(f"{case.name}\n")) or case.name
    case.frames = own_frames("\n".join(details))


def _point(found: re.Match[str], heading: str) -> TapPoint:
    status: Status = "skipped" if found["skip"] else "failed" if found["not"] else "passed"
    title = re.sub(r"\\([#\\])", r"\1", found["title"] or "")
    milliseconds = re.match(r"\d{1,9}(?:\.\d+)?", found["ms"] or "0")
    return TapPoint(title, status, float(milliseconds[0]) / 1000 if milliseconds else 0.0, heading=heading)


def _yaml_block(lines: Iterator[str], end: str) -> list[str]:
    block: list[str] = []
    for line in lines:
        if line == end:
            break
        if len(block) < _KEPT_LINES:
            block.append(line)
    return dedent("\n".join(block)).splitlines()


def _has_yaml(point: TapPoint) -> bool:
    return bool(point.details) and not point.details[0].startswith("# ")


def _under_headings(points: list[TapPoint]) -> list[TapPoint]:
    groups: dict[str, list[TapPoint]] = {}
    for point in points:
        groups.setdefault(point.heading, []).append(point)
    return [
        TapPoint(heading, _worst(group), children=[point for point in group if point.status != "skipped"])
        for heading, group in groups.items()
    ]


def _worst(points: list[TapPoint]) -> Status:
    statuses = {point.status for point in points}
    return "failed" if "failed" in statuses else "passed" if "passed" in statuses else "skipped"
