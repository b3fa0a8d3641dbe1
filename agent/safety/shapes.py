"""Credentials that Darner was never told about, recognised by their shape.

Source code passes through here on its way to the model, which must quote it exactly to edit it. So there is no rule
for `password = "..."`, and a string of the right shape is left alone unless it looks random.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from gates.secrets.formats import JWT, KEY_HEADER, find_tokens

Span = tuple[int, int]

# Trying every format on every line would take too long.
_LINE_WITH_JUMBLE = re.compile(r"(?m)^(?=.*?[\w+/-]{20})(?=.*?(?:\d|[a-z][A-Z]{2}|[A-Z]{20})).*", re.ASCII)
# Such as `sk-ant-api03-`: what comes before a token's random part.
_PREFIX = r"^(?:[A-Za-z]{1,8}\d{0,2}[_.-])+"
# That of an issuer's key pair. Examples in docs and tests are mostly signed with a short HMAC.
_LONG_SIGNATURE = 80
_URL_PASSWORD = r"://[^\s:/@]{0,100}:([\w%+=.~-]{16,200})@"
# A line of the key's body, after whatever the file or a tool puts between lines: quotes, `\n`, a line number.
_KEY_LINE = r"(?:\\[nr]|[^A-Za-z0-9]|\d{1,7}(?=[\s:|])){0,80}?(?<!\\)([A-Za-z0-9+/]{16,}=*)"
_PLACEHOLDER = r"(?i)example|dummy|sample|placeholder|redacted|changeme|password|secret|xxxxx|abcdef|123456|00000"


def token_spans(text: str) -> Iterator[Span]:
    for jumbled in _LINE_WITH_JUMBLE.finditer(text):
        for _, value, offset in find_tokens(jumbled[0]):
            start = jumbled.start() + offset
            if _looks_random(re.sub(_PREFIX, "", value)) and not _inside_a_word(text, start):
                yield start, start + len(value)
    for match in JWT.finditer(text):
        if len(match["signature"]) >= _LONG_SIGNATURE and _looks_random(match["signature"]):
            yield match.span()
    for match in re.finditer(_URL_PASSWORD, text, re.ASCII):
        if _looks_random(match[1]):
            yield match.span(1)
    for header in re.finditer(KEY_HEADER, text):
        position = header.end()
        while line := re.compile(_KEY_LINE).match(text, position):
            yield line.span(1)
            position = line.end()


def _inside_a_word(text: str, start: int) -> bool:
    """True in the middle of an identifier or of encoded data, but not after an escape such as `\\n` or `%3D`."""
    before = text[max(0, start - 3) : start]
    return before[-1:].isalnum() and before.isascii() and not re.search(r"\\[nrt]$|%\w\w$|[\[;\d]\d?m$", before)


def _looks_random(value: str) -> bool:
    if len(set(value)) < 8 or re.search(_PLACEHOLDER, value):
        return False
    if value.isupper():
        return "_" not in value
    if value.isalpha() and sum(map(str.islower, value)) > len(value) * 0.75:  # A name in camel case.
        return False
    # Words keep to one kind of character for long stretches. Random text does not.
    kinds = [(character.isdigit(), character.isupper()) for character in value if character.isalnum()]
    return sum(a != b for a, b in pairwise(kinds)) >= len(kinds) / 5
