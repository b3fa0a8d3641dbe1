"""Turns a report's bytes, however they were saved, into text that an XML parser accepts."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

from gates.text import decoded_chunks

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""")
_DECLARATION = re.compile(r"<\?xml\s[^>]*>")
_ROOT = re.compile(r"<(?:\w+:)?(?:testsuites?|testrun|testcase)[\s>/]")
_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_COLOUR = re.compile(r"(?:\x1b|&#(?:27|x0*1[bB]);|#x1B)\[[\d;]*[A-Za-z]")
_CONTROL_REFERENCE = re.compile(r"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bBcCeEfF]|1[\da-fA-F]|[fF]{3}[eEfF]));")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,6}|#x[\da-fA-F]{1,5});)")
_ATTRIBUTE = re.compile(r'(?<=\w=")[^"]*')
_TAGS = "test|failure|error|skipped|system-|propert|rerun|flaky|stackTrace"
_BARE_BRACKET = re.compile(rf"<(?!/?(?:{_TAGS})[\w-]*[\s>/]|!\[CDATA\[|!--)")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)


def xml_chunks(stream: BinaryIO, *, repair: bool = False) -> Iterator[bytes]:
    """Yield UTF-8 without the declaration, colours or control characters. `repair` also escapes stray markup."""
    encoding = _declared_encoding(stream.read(200))
    stream.seek(0)
    in_cdata = False
    for index, chunk in enumerate(_ending_at_tags(decoded_chunks(stream, encoding))):
        text = _DECLARATION.sub("", chunk.lstrip(), count=1) if index == 0 else chunk
        if "\x1b" in text or "#x1B[" in text or "&#" in text:
            text = _CONTROL_REFERENCE.sub("", _COLOUR.sub("", text))
        if repair:
            if index == 0:  # one root around everything, for reports that were appended to each other
                root = _ROOT.search(text)
                text = "<testsuites>" + text[root.start() if root else 0 :]
            text, in_cdata = _repaired(text, in_cdata)
        yield text.replace("\ufffe", "").replace("\uffff", "").encode(errors="replace").translate(None, _CONTROLS)
    if repair:
        yield b"</testsuites>"


def looks_like_junit(stream: BinaryIO) -> bool:
    found = _ROOT.search(next(decoded_chunks(stream), ""))
    stream.seek(0)
    return found is not None


def _declared_encoding(head: bytes) -> str:
    declared = _DECLARED_ENCODING.match(head)
    try:
        name = codecs.lookup(declared[1].decode()).name if declared else "utf-8"
        # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        return name if b"<a>".decode(name) == "<a>" and name != "ascii" else "utf-8"
    except (LookupError, ValueError):
        return "utf-8"


def _ending_at_tags(chunks: Iterator[str]) -> Iterator[str]:
    """Keeps a tag or an escape sequence from being split between two chunks."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        cut = text.rfind(">") + 1 or _before_escapes(text)
        if cut:
            yield text[:cut]
        rest = text[cut:]
    yield rest


def _before_escapes(text: str) -> int:
    """Find where to cut text that has no tag. A short one can wait for more."""
    if len(text) < 200:
        return 0
    start = len(text) - 64
    return min((place for mark in "&#\x1b" if (place := text.find(mark, start)) >= 0), default=len(text))


def _repaired(text: str, in_cdata: bool) -> tuple[str, bool]:
    opening = "<![CDATA[" if in_cdata else ""
    parts = _CDATA.split(opening + text)
    for index in range(0, len(parts), 2):
        part = _BARE_AMPERSAND.sub("&amp;", _DECLARATION.sub("", parts[index]))
        part = _ATTRIBUTE.sub(lambda value: value[0].replace("<", "&lt;"), part)
        parts[index] = _BARE_BRACKET.sub("&lt;", part).replace("]]>", "]]&gt;")
    return "".join(parts).removeprefix(opening), len(parts) > 1 and not parts[-1] and not parts[-2].endswith("]]>")
