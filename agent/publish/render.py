"""Markdown from the files in `templates/`. Every value is made inert unless a filter has already made it safe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2.runtime import Context

from agent.domain import proof_facts
from agent.safety import markdown
from agent.text import counted, listed, truncate_counting

# GitHub takes 65,536 characters in a body, and 65,535 bytes in a check. The rest is kept for a marker.
MAX_BYTES = 65_000
# For a text whose marker also holds a task.
MAX_BYTES_WITH_MEMORY = 48_000
# Starts a part of a page. No value can hold this character, since every filter drops it.
PART = "\0"


class Safe(str):
    """Markdown that is shown as it is."""


@dataclass(frozen=True)
class _Room:
    entries: int
    characters: int


# Tried in turn. Shortening the parts, never the whole, keeps every section and leaves no code block open.
_ROOMS = (_Room(20, 2000), _Room(10, 800), _Room(5, 300), _Room(2, 100))
# A code block has this many times the room of a sentence.
_BLOCK_TO_TEXT = 15
_OPENS_A_BLOCK = re.compile(r"[#>*_+~-]|```|\d+[.)]")


def render(template: str, *, limit: int = MAX_BYTES, **values: object) -> str:
    for room in _ROOMS:
        text = _environment().get_template(f"{template}.md.j2").render(room=room, **values).strip() + "\n"
        # A file name that is not UTF-8 leaves characters that no request can carry.
        encoded = text.encode(errors="replace")
        if len(encoded) <= limit:
            break
    return encoded.decode()


@jinja2.pass_context
def _finalize(context: Context, value: object) -> str:
    return (
        value if isinstance(value, Safe) else markdown.inert(truncate_counting(str(value), context["room"].characters))
    )


@jinja2.pass_context
def _line(context: Context, value: object) -> Safe:
    """Text that can leave neither its list item nor its cell, and cannot pose as a section of the page."""
    text = markdown.cell(truncate_counting(str(value), context["room"].characters))
    return Safe("\u200b" + text if _OPENS_A_BLOCK.match(text) else text)


@jinja2.pass_context
def _code(context: Context, value: object) -> Safe:
    return Safe(markdown.code_span(truncate_counting(str(value), context["room"].characters)))


@jinja2.pass_context
def _code_cell(context: Context, value: object) -> Safe:
    return Safe(_code(context, value).replace("|", "\\|"))


@jinja2.pass_context
def _block(context: Context, value: object, language: str = "") -> Safe:
    return Safe(
        markdown.code_block(truncate_counting(str(value), context["room"].characters * _BLOCK_TO_TEXT), language)
    )


@jinja2.pass_context
def _diff(context: Context, old: str, new: str) -> Safe:
    sides = (
        ("-", truncate_counting(old, context["room"].characters)),
        ("+", truncate_counting(new, context["room"].characters)),
    )
    lines = (f"{sign} {line}" for sign, text in sides for line in text.splitlines())
    return Safe(markdown.code_block("\n".join(lines), "diff"))


@jinja2.pass_context
def _names(context: Context, entries: Sequence[object]) -> Safe:
    return Safe(listed([_code(context, entry) for entry in entries]))


@jinja2.pass_context
def _shown(context: Context, entries: Sequence[Any]) -> Sequence[Any]:
    return entries[: context["room"].entries]


@jinja2.pass_context
def _more(context: Context, entries: Sequence[Any]) -> Safe:
    """The paragraph that follows a list or table which `shown` has cut."""
    left_out = len(entries) - context["room"].entries
    return Safe(f"\n… and {left_out:,} more.\n" if left_out > 0 else "")


def _link(url: str, label: str) -> Safe:
    return Safe(f"[{markdown.inert(label)}]({quote(url, safe=':/?&=#%')})")


def _dollars(amount: float) -> Safe:
    return Safe(f"${amount:,.2f}")


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("agent.publish"),
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["part"] = lambda name: Safe(f"{PART}{name}{PART}")
    environment.globals["facts"] = proof_facts
    environment.filters |= {
        "line": _line,
        "code": _code,
        "code_cell": _code_cell,
        "block": _block,
        "diff": _diff,
        "names": _names,
        "shown": _shown,
        "more": _more,
        "link": _link,
        "count": counted,
        "dollars": _dollars,
        "duration": _duration,
    }
    return environment
