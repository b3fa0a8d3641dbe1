"""Makes text fit to show: short enough, and unable to steer a terminal."""

import re
from collections.abc import Sequence

# What follows the escape character in a colour, a cursor movement, a title or a link.
ANSI_SEQUENCE = r"(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])"
ANSI = re.compile(rf"\x1b{ANSI_SEQUENCE}")


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first names, as in "a, b and 3 more"."""
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def truncate(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where the end is dropped."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def truncate_counting(text: str, limit: int) -> str:
    """The first `limit` characters, and a count of the rest."""
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, with a count of what was dropped between them."""
    if len(text) <= limit:
        return text
    room = max(limit - len(f" [{len(text):,} characters cut] "), 0)
    head, tail = room - room // 3, room // 3
    return f"{text[:head]} [{len(text) - room:,} characters cut] {text[len(text) - tail :]}"[:limit]


def strip_ansi(text: str) -> str:
    return ANSI.sub("", text)


def printable(text: str) -> str:
    """The text with a space for each character that could move a terminal's cursor, but for line ends and tabs."""
    return "".join(char if char.isprintable() or char in "\n\t" else " " for char in text)


def escape_unprintable(text: str) -> str:
    """One line, with escapes such as `\\n`. For a file's name, which must still be told from every other."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
