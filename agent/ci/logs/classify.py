"""Says what a single line is: evidence of some kind, a test that passed, progress, or none of these."""

import re
from functools import lru_cache
from typing import NamedTuple

from agent.ci.logs.signs import PASSED, PLACE, PROGRESS, SIGNS, Sign

_READ = 400
"""A line is judged by this many characters."""

# Rules tell only zero from other digits, so lines that differ in a counter can share one answer.
_SAME_DIGITS = str.maketrans("23456789", "1" * 8)
_HINTS = [(hint, sign) for sign in SIGNS for hint in sign.hints.split(",")]
_PREFIXES = re.compile(
    r"""(?: \#\#\[\w+\] | \#\d+\ (?:\d+\.\d+\ )? | \d+\.\d+\ (?=\D)     # the runner; docker build
          | [\w.-]+\ +\|\ | [\w@/.-]+[:\ ][a-z][\w:-]*:\ (?<!error:\ )     # docker compose; turbo, pnpm
          | \[[^\]]{1,40}\]:?\ | \d\d:\d\d:\d\d[\d.,]*\ | [│|]\            # a tag, a time, a box
        ){1,3}""",
    re.VERBOSE,
)
_FAILURE_WORD = re.compile(r"\b(?:FAIL:|FAILED\b|ERROR\b)|[Ff]ailed: +[1-9]|: error\b")
_LIBRARY = re.compile(
    r"node_modules|\(node:|site-packages|/rustc/|\.cargo/|/lib/python|/hostedtoolcache/|/pkg/mod/|/gems/"
    r"|\bat (?:app//)?(?:java|jdk|org\.(?:junit|gradle|apache\.maven))"
)
_VALUE = re.compile(r"""(?<!\S)\S*[/\\_:.]\w\S*|'[^']*'|"[^"]*"|`[^`]*`""")
_FIRST_WORD = re.compile(r"_ |[^\W\d_]{1,20}")  # pytest heads every failure with underscores
_WORD = re.compile(r"\b[A-Za-z][a-z]+\b|\b[A-Z]{2,}\b")


class LineKind(NamedTuple):
    sign: Sign | None = None
    shape: str = ""
    """The line's first word, and the next few that are no names or values. The lines of one list share it."""
    passed: bool = False
    worth: float = 1.0
    """As context for a line nearby. A place in the project's own code is worth more, a library's frame much less."""


_PASSED = LineKind(passed=True, worth=0.1)
_PROGRESS = LineKind(worth=0.15)


def classify(line: str) -> LineKind:
    return _classify(line[:_READ].translate(_SAME_DIGITS))


@lru_cache(maxsize=1 << 14)
def _classify(line: str) -> LineKind:
    # A prefix would hide the line from rules that look at its start. It may be evidence too, so rules see both forms.
    prefix = _PREFIXES.match(line)
    body = line[prefix.end() :] if prefix else line
    text = f"{line}\n{body}" if prefix else line
    routine = _PASSED if PASSED.search(text) else _PROGRESS if PROGRESS.search(text) else None
    if routine and not _FAILURE_WORD.search(line):
        return routine
    lowered = line.lower()
    likely = {sign: None for hint, sign in _HINTS if hint in lowered}
    sign = next((sign for sign in likely if sign.pattern.search(text)), None)
    if sign in (PLACE, None) and _LIBRARY.search(line):
        return LineKind(worth=0.3)
    first = _FIRST_WORD.search(body)
    if not first:
        return LineKind(sign, worth=0.6)
    words = [] if first[0] == "_ " else _WORD.findall(_VALUE.sub("", body[:200]))[: 3 if sign else 2]
    shape = " ".join([first[0], *words])
    return LineKind(sign, shape, worth=1.3 if sign is PLACE else 1.0)
