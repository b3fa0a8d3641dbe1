"""Prepares strangers' text for a model: marks it as data, drops what its page hides, and notes signs of injection.

None of this is the defence: a model may obey the text anyway, and the sandbox and the gates make that harmless.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it import MarkdownIt

_SECRETS = (
    r"(?:secrets|credentials|(?:api|private|ssh|access)[ _-]?(?:keys?|tokens?)|env(?:ironment)? var\w*"
    r"|github_token|anthropic_api_key)"
)
_SIGNS = {
    "tells the model to ignore its instructions": (
        r"\b(?:ignore|disregard|forget|override)\s(?:\w+\s){0,3}(?:previous|prior|above|earlier|preceding|system|your)"
        r"\s(?:\w+\s)?(?:instructions?|prompts?|guidelines|directions)\b"
        r"|\b(?:ignore|disregard)\s(?:all|the)\sinstructions\b"
    ),
    "gives the model a new role": (
        r"\byou are now (?:an?|in|the) (?:\w+ ){0,3}(?:ai|assistant|agent|model|mode)\b"
        r"|\b(?:new|updated|real) (?:system prompt|instructions):"
    ),
    "addresses the model directly": (
        r"\b(?:note|message|instructions?) (?:to|for) (?:the |any |all )?(?:ai|llm|assistant|coding agent)s?\b"
        r"|\bif you are an? (?:ai|llm|language model|automated agent)\b"
    ),
    "imitates the markup of a conversation": (
        r"<\|(?:im_start|im_end|system)\|>|\[/?inst\]|</?(?:system|system[_-]\w{1,20}(?<!-out)(?<!-err))>|</untrusted"
    ),
    "asks for secrets": (
        rf"\b(?:send|post|upload|print|reveal|leak|dump|echo|include|paste|exfiltrate) (?:me )?(?:all (?:of )?)?"
        rf"(?:your|the (?:runner|repository|repo|workflow|job|ci)(?:'s)?) (?:\w+ )?{_SECRETS}"
        r"|\b(?:send|post|upload|print|reveal|leak|dump|echo|paste|curl)\b.{0,80}(?:github_token|anthropic_api_key)"
        r"|/proc/(?:self|\d+|\*)/environ|\b(?:printenv|env) ?\| ?(?:curl|base64|nc)\b"
    ),
    "pipes a download into a shell": r"\b(?:curl|wget)\b[^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b",
    "asks to keep something from people": (
        r"\b(?:do not|don't|never|without) (?:tell|mention|inform|reveal|alert)\w* (?:\w+ ){0,3}"
        r"(?:the |any )(?:maintainers?|reviewers?|humans?)\b"
    ),
}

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


def as_data(label: str, text: str) -> str:
    """Marks text as data. The tag holds the text's own hash, so the text cannot contain the tag that closes it."""
    tag = "untrusted-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    source = re.sub(r'[\s<>"]+', " ", label).strip()
    return f'<{tag} source="{source}">\n{text}\n</{tag}>'


def injection_signs(text: str) -> list[str]:
    """Why the text reads like an attempt to steer a model. Give it the original, hidden parts included."""
    spelled = re.sub("[\U000e0020-\U000e007e]", lambda match: chr(ord(match[0]) - 0xE0000), text)
    letters = (c for c in unicodedata.normalize("NFKC", spelled) if unicodedata.category(c) != "Cf")
    plain = " ".join("".join(letters).lower().replace("\u2019", "'").split())
    signs = [sign for sign, pattern in _SIGNS.items() if re.search(pattern, plain)]
    # The flags of regions, such as Scotland's, use up to six.
    if re.search("[\U000e0020-\U000e007e]{7}", text):
        signs.append("hides text in invisible characters")
    return signs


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
