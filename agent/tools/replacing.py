"""Search and replace that matches in exactly one place, or explains why it does not."""

import difflib
import re
import textwrap

from agent.tools.cutting import cut_line
from agent.tools.tool import ToolError

_LINE_END = r"(?:\r\n|(?<!\r)\n)"


def replace_once(text: str, old: str, new: str) -> str:
    """Match exactly, or else ignoring indentation. Line ends match either way, and `new` takes the file's own."""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    spans = _find(text, _LINE_END.join(map(re.escape, old.split("\n"))))
    if not spans and old.strip():
        spans = _find(text, _ignoring_indentation(old))
        if len(spans) == 1:
            new = _reindented(new.strip("\n"), old.strip("\n"), text[slice(*spans[0])])
    if not spans:
        raise ToolError("no_match", f"`old` is not in the file.{_nearest(text, old)}")
    if len(spans) > 1:
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:8])
        raise ToolError("ambiguous", f"`old` matches {len(spans)} places (lines {lines}). Include more of its context.")
    start, end = spans[0]
    return text[:start] + new.replace("\n", _line_end_at(text, start)) + text[end:]


def _find(text: str, pattern: str) -> list[tuple[int, int]]:
    # A look-ahead also finds matches that overlap.
    return [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]


def _ignoring_indentation(old: str) -> str:
    lines = (rf"[ \t]*{re.escape(line.strip())}[ \t]*" if line.strip() else r"[ \t]*" for line in _lines(old))
    return rf"(?<![^\n]){_LINE_END.join(lines)}(?=\r?\n|\Z)"


def _reindented(new: str, old: str, found: str) -> str:
    """Shift `new` as `old` had to be shifted. Where lines differ unevenly, a guess could change the meaning."""
    given, real = _margin(old), _margin(found.replace("\r\n", "\n"))

    def shift(text: str) -> list[str]:
        return [real + line.removeprefix(given) if line.strip() else "" for line in text.split("\n")]

    even = [line.rstrip() for line in shift(old)] == [line.rstrip() for line in found.split("\n")]
    if not even or any(line.strip() and not line.startswith(given) for line in new.split("\n")):
        raise ToolError("no_match", f"`old` is indented differently from the file, which has:\n{found}")
    return "\n".join(shift(new))


def _lines(text: str) -> list[str]:
    return text.strip("\n").split("\n")


def _margin(text: str) -> str:
    pairs = zip(text.split("\n"), textwrap.dedent(text).split("\n"), strict=True)
    return next((line.removesuffix(dedented) for line, dedented in pairs if dedented.strip()), "")


def _line_end_at(text: str, position: int) -> str:
    newline = text.find("\n", position)
    if newline < 0:
        newline = text.rfind("\n")
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"


def _nearest(text: str, old: str) -> str:
    lines, wanted = text.split("\n"), [line.strip() for line in _lines(old)]
    stripped = [line.strip() for line in lines]
    anchor = max(wanted, key=len)
    close = difflib.get_close_matches(anchor, set(stripped), n=3, cutoff=0.5)
    starts = [max(0, number - wanted.index(anchor)) for number, line in enumerate(stripped) if line in close]
    if not starts:
        return " Nothing in it is similar: read the file again."
    start = max(starts, key=lambda at: difflib.SequenceMatcher(None, wanted, stripped[at : at + len(wanted)]).ratio())
    window = enumerate(lines[start : start + min(len(wanted), 30) + 1], start + 1)
    return " The nearest lines are:\n" + "\n".join(f"{number}\t{cut_line(line.rstrip())}" for number, line in window)
