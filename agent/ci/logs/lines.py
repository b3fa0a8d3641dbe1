"""A log's lines as a person would see them: no timestamps, colours or overwritten progress bars."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from agent.text import ANSI_SEQUENCE
from gates.text import decoded_chunks

MAX_LINE = 4000

# `gh run view --log` puts the job and the step before the timestamp.
_STAMP = re.compile(r"\n(?:[^\t\n]{1,200}\t[^\t\n]{1,200}\t)?\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z\]? ?")
# A log that was saved from a terminal may spell the escape character out.
_ESCAPE = re.compile(rf"(?:\x1b|\^\[|\u241b){ANSI_SEQUENCE}")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")


def clean_lines(stream: BinaryIO) -> Iterator[str]:
    rest = ""
    for chunk in decoded_chunks(stream):
        text = rest + chunk
        if "\n" not in text:  # old Macintosh line ends, or no lines at all
            text = text.replace("\r", "\n")
        whole, _, rest = text.rpartition("\n")
        rest = _ends_of(rest)
        if whole:
            yield from _cleaned(whole)
    yield from _cleaned(rest)


def _cleaned(text: str) -> Iterator[str]:
    text = _STAMP.sub("\n", _CONTROL.sub("", _ESCAPE.sub("", f"\n{text}")).replace("\xa0", " "))
    for raw in text.split("\n"):
        line = raw.rstrip()
        if line:
            yield _ends_of(line.rpartition("\r")[2])


def _ends_of(line: str) -> str:
    return line if len(line) <= MAX_LINE else f"{line[: MAX_LINE // 2]} ... {line[-MAX_LINE // 3 :]}"
