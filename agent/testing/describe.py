"""Test results as short text, for a model or a person."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from agent.testing.report import Case
from agent.testing.result import RunState, SuiteRun
from agent.text import shorten

FAILURE_CHARACTERS = 520
"""The share of each cause when there are many: about 150 tokens."""

_NAMES_SHOWN = 3
_NAME_CHARACTERS = 60
_VOLATILE = (
    (re.compile(r"\b0x[\da-fA-F]+|\b[\da-f]{8}-[\da-f-]{27}\b|\b[\da-f]{12,}\b"), "<id>"),
    (re.compile(r"(?:/private)?(?:/tmp|/var/folders)/[^\s'\":]+"), "<tmp>"),
    (re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b"), "<time>"),
    (re.compile(r"(?<=\w):\d+(?::\d+)?|(?<=line) \d+| \(\d+\)(?= panicked)"), ""),
    (re.compile(r"\s+"), " "),
)
_ASSERTION = re.compile(r"assert|expect|mismatch|\bwant\b|not equal|^fail", re.IGNORECASE)


def error_signature(case: Case) -> str:
    """The error without what changes between runs or edits: addresses, times, temporary paths and line numbers."""
    return _normalised(" ".join(case.message.splitlines()[:4]))[:300] or case.status


def is_assertion(case: Case) -> bool:
    """Whether the test failed on something that it asserts, as opposed to an error on the way there."""
    return _ASSERTION.search(case.message.partition("\n")[0]) is not None


def group_by_cause(cases: Iterable[Case]) -> list[list[Case]]:
    """Failures to load come first, since they hide other results; then the causes that break most tests."""
    groups: dict[object, list[Case]] = {}
    for case in cases:
        groups.setdefault(_cause(case), []).append(case)
    return sorted(groups.values(), key=lambda group: (not group[0].failed_to_load, -len(group)))


def describe_failures(cases: Iterable[Case], *, limit: int = 6000) -> str:
    """At most `limit` characters. A few causes get more detail each; those that do not fit are counted."""
    groups = group_by_cause(cases)
    share = max(FAILURE_CHARACTERS, min(limit // 3, 2000) // max(len(groups), 1))
    blocks: list[str] = []
    room = limit - 80
    for index, group in enumerate(groups):
        block = _describe_group(group, share)
        if len(block) > room and blocks:
            left = groups[index:]
            blocks.append(f"Not shown: {sum(map(len, left)):,} more failures with {len(left):,} causes.")
            break
        blocks.append(shorten(block, max(room, 0)))
        room -= len(block) + 2
    return "\n\n".join(blocks)[:limit]


def describe_run(run: SuiteRun, *, limit: int = 6000) -> str:
    """The tally, any problem and the failures. Raw output appears only where no report explains the run."""
    parts = [headline(run), *run.report.notes]
    if run.problem:
        parts.append(run.problem)
        if output := run.completed.output.strip():
            parts.append("Output:\n" + shorten(output, limit // (4 if run.report.failures else 2)))
    head = shorten("\n".join(parts), limit)
    return f"{head}\n\n{describe_failures(run.report.failures, limit=max(limit - len(head) - 2, 0))}".strip()


def headline(run: SuiteRun) -> str:
    """The tally, after a warning if it is not of all the tests."""
    counts = f"{tally(run.report.cases)} in {run.completed.seconds:.1f} s."
    if run.state.is_complete:
        return counts
    rest = "" if run.state is RunState.NOT_STARTED else ", so any other tests have no result"
    return f"The run {run.state}{rest}. {counts}"


def tally(cases: Sequence[Case]) -> str:
    counts = Counter("failed to load" if case.failed_to_load else case.status for case in cases)
    order = ("failed to load", "failed", "errored", "passed", "skipped")
    return ", ".join(f"{counts[status]:,} {status}" for status in order if counts[status]) or "No tests ran"


def _cause(case: Case) -> object:
    """An assertion is known by where it stands, whatever the values; any other error by what it says."""
    opening = _normalised(case.message.partition("\n")[0])
    if case.failed_to_load or (len(opening) > 25 and not _ASSERTION.search(opening)):
        return opening
    if case.frames:
        return case.frames[0][:2], re.findall(r"^[\w.]*", opening)[0]
    return error_signature(case) if len(case.message) > 25 else case.id


def _describe_group(group: Sequence[Case], share: int) -> str:
    first = group[0]
    lines = [f"{'FAILED TO LOAD' if first.failed_to_load else first.status.upper()} {shorten(first.id, 200)}"]
    if others := group[1:]:
        names = ", ".join(_end_of(case.name or case.id) for case in others[:_NAMES_SHOWN])
        lines.append(f"and {len(others):,} more with this cause: {names}{', ...' * (len(others) > _NAMES_SHOWN)}")
    places = [str(frame) for frame in first.frames]
    if share <= FAILURE_CHARACTERS and len(places) > 2:
        places = [places[0], places[-1]]
    if not places and first.file:
        places = [f"{first.file}:{first.line}" if first.line else first.file]
    where = [f"at {shorten(place, 160)}" for place in places]
    room = max(share - sum(len(line) + 3 for line in (*lines, *where)), 200)
    message = shorten(first.message, room)
    lines += [*message.splitlines(), *where]
    room -= len(message)
    if first.output and room > 100 and first.output not in first.message:
        lines += f"printed: {first.output[-room:]}".splitlines()
    return "\n  ".join(lines)


def _normalised(text: str) -> str:
    for pattern, replacement in _VOLATILE:
        text = pattern.sub(replacement, text[:600])
    return text.strip()


def _end_of(name: str) -> str:
    """Keep the end of a long name: tests that fail alike mostly differ there."""
    return name if len(name) <= _NAME_CHARACTERS else f"…{name[1 - _NAME_CHARACTERS :]}"
