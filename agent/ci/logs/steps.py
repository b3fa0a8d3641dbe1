"""Tells the runner's own framing from what the steps of a job printed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
