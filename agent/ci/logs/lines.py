"""Cleans a log's lines of timestamps, colours and progress bars, and tells the runner's framing from the output."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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


MAX_COMMAND_LINES = 400

_START = "##[group]Run "
_END = "##[endgroup]"
_CLEANUP = ("Post job cleanup.", "Cleaning up orphan processes")
_SETTINGS = ("shell: ", "env:")


@dataclass(frozen=True)
class Heading:
    """The start of a step."""

    title: str | None = None
    """The first line of its script, or its action."""
    command: str | None = None
    """Its whole script, or its action and inputs. None for the runner's own clean-up."""


def framed(lines: Iterable[str]) -> Iterator[Heading | str]:
    """Yield the output's lines, with a heading in place of what the runner echoes before each step."""
    rest = iter(lines)
    for line in rest:
        if line.startswith(_START):
            yield from _group(line, rest)
        elif line in _CLEANUP:
            yield Heading(line)
        elif line != _END:
            yield line


def _group(opening: str, rest: Iterator[str]) -> Iterator[Heading | str]:
    title, closing = opening.removeprefix(_START), _END
    echoed: list[str] = []
    for line in rest:
        if line == _END or line.startswith("##[error]") or len(echoed) >= MAX_COMMAND_LINES:
            closing = line
            break
        echoed.append(line)
    if _is_echo(title, echoed):
        yield Heading(title, _command(title, echoed))
    else:  # A script has folded its own output, under a title such as "Run the tests".
        yield from (opening, *echoed)
    if closing != _END:
        yield closing


def _is_echo(title: str, lines: list[str]) -> bool:
    starts = (title[:20], "with:", "env:")
    return not lines or lines[0].lstrip().startswith(starts) or any(line.startswith("shell: ") for line in lines)


def _command(title: str, echoed: list[str]) -> str:
    end = next((index for index, line in enumerate(echoed) if line.startswith(_SETTINGS)), None)
    lines = echoed[:end]
    return "\n".join([title, *lines] if not lines or lines[0] == "with:" else lines)
