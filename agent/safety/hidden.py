"""Removes from Markdown what its rendered page does not show, so that a model reads what the maintainer read."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt

_Cleaner = Callable[[str], str]

# Tag characters and runs of variation selectors can spell out whole sentences, so they go even from code.
_SMUGGLED = "[\U000e0000-\U000e0fff]|[\ufe00-\ufe0f]{2,}"
_INVISIBLE = (
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a]"
    # A single joiner between non-ASCII characters is part of an emoji, or of Persian or Indic spelling.
    r"|(?<![^\x00-\x7f\u2000-\u206f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f\u2000-\u206f])"
)
_CODE_SPAN = r"(?P<code>\\[\\`]|(?<!`)(?P<ticks>`++)(?s:.+?)(?<!`)(?P=ticks)(?!`))"
_COMMENT = r"(?s:<!--(?:-?>|.*?(?:-->|\Z))|<\?.{0,5000}?\?>|<!\[CDATA\[.{0,5000}?\]\]>|<![A-Za-z][^<>]*>)"
# Only a tag with an attribute's value: reporters also write `<Foo object at 0x7f>`, and mean it to be read.
_TAG = r"""<(?P<tag>/?[A-Za-z][\w-]*+)(?P<attributes>\s[^<>"'=]*+=(?:[^<>"']|"[^"]*+"|'[^']*+')*+)>"""
_IMAGE_TEXT = r"(?P<image>!\[)(?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+(?=\][(\[])"
_LINK_TITLE = (
    r"(?P<link>\]\(\s*+(?:<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++))\s++"
    r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\))\s*+\)"""
)
_EMPTY_LINK = r"(?<![!\w\])])\[\s*+\]\([^()]*+\)"


def strip_hidden(text: str) -> str:
    """Drops comments, attributes, alt text, link titles and invisible characters. Code stays exact."""
    text = re.sub(_SMUGGLED, "", text)
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
    parts, position = [], 0
    for first, end, clean in sorted(_regions(text), key=lambda region: region[0]):
        if first >= position:
            parts += [_visible("".join(lines[position:first])), clean("".join(lines[first:end]))]
            position = end
    return "".join([*parts, _visible("".join(lines[position:]))])


def _regions(text: str) -> Iterator[tuple[int, int, _Cleaner]]:
    """Ranges of lines, each with the way to clean it."""
    found: dict[str, Any] = {}
    cleaners: dict[str, _Cleaner] = {"fence": _fence, "code_block": str, "html_block": _visible, "inline": _paragraph}
    for token in MarkdownIt("commonmark").disable("inline").parse(text, found):
        if token.map and token.type in cleaners:
            yield token.map[0], token.map[1], cleaners[token.type]
    # Link definitions are never shown. One that a link uses keeps its address.
    used = set(re.findall(r"\[([^\[\]]++)\](?!:)", " ".join(text.split()).upper()))
    for label, definition in found.get("references", {}).items():
        first, end = definition["map"]
        yield first, end, _without_title if label in used else _nothing
    for duplicate in found.get("duplicate_refs", []):
        first, end = duplicate["map"]
        yield first, end, _nothing


def _fence(block: str) -> str:
    """After the language, the rest of the opening line is not shown."""
    return re.sub(r"(```+|~~~+)( *\S*)[^\r\n]*", r"\1\2", block, count=1)


def _without_title(definition: str) -> str:
    return re.sub(r"(?s)(\]:\s*\S+).*", r"\1\n", _visible(definition), count=1)


def _nothing(_: str) -> str:
    return ""


def _paragraph(text: str) -> str:
    return _visible(text, keep=f"{_CODE_SPAN}|")


def _visible(text: str, keep: str = "") -> str:
    pattern = keep + "|".join([_COMMENT, _TAG, _IMAGE_TEXT, _LINK_TITLE, _EMPTY_LINK, _INVISIBLE])
    return re.sub(pattern, _shown_part, text)


def _shown_part(match: re.Match[str]) -> str:
    groups = match.groupdict()
    if groups.get("code"):
        return match[0]
    if groups["tag"]:
        address = re.search(r"""\s(?:href|src)=("[^\s"]*"|'[^\s']*')""", groups["attributes"])
        return f"<{groups['tag']}{re.sub(_INVISIBLE, '', address[0]) if address else ''}>"
    if groups["link"]:
        return re.sub(_INVISIBLE, "", groups["link"]) + ")"
    return groups["image"] or ""
