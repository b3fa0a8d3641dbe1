"""Removes secrets from all that leaves Darner: those that it knows, in any encoding, and others by their shape.

The same input always gives the same output. Source code passes through here on its way to the model, which must quote
it exactly to edit it. So there is no rule for `password = "..."`, and a token is left alone unless it looks random.
"""

import base64
import codecs
import html
import json
import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self
from urllib.parse import quote, quote_plus

from gates.secrets.formats import JWT, KEY_HEADER, find_tokens

MARKER = "[REDACTED]"

# Anything shorter turns up by chance in ordinary text.
_SHORTEST = 8
# From this many letters and digits on, a secret is also found when wrapped, spaced out or in another case.
_SHORTEST_LOOSE = 20
_LONGEST_REMEMBERED = 8192

_SECRET_NAME = r"(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(^|[_-])(KEY|PAT|PASS|AUTH))$"
_NOT_ALPHANUMERIC = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))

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


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        stripped = {secret.strip() for secret in secrets}
        self._forms = {form for secret in stripped if _is_distinctive(secret) for form in encoded_forms(secret)}
        self._loose_forms = {bare for form in self._forms if len(bare := _bare(form)) >= _SHORTEST_LOOSE}
        # Each checkpoint repeats hundreds of the last one's strings.
        self._remembered = lru_cache(maxsize=4096)(self._redact)

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> Self:
        """Knows the variables that are named like secrets, and the password of a URL in any variable."""
        values = [value for name, value in environ.items() if re.search(_SECRET_NAME, name)]
        values += re.findall(r"://[^\s:/@]*:([^\s/@]+)@", "\n".join(environ.values()))
        return cls(value for value in values if not _is_ordinary(value.strip()))

    def text(self, text: str, *, shapes: bool = True) -> str:
        """Without `shapes`, only known secrets go. The number of lines stays the same."""
        if len(text) < _SHORTEST:
            return text
        return (self._remembered if len(text) <= _LONGEST_REMEMBERED else self._redact)(text, shapes)

    def _redact(self, text: str, shapes: bool) -> str:
        spans = [*self._known_spans(text), *(token_spans(text) if shapes else ())]
        parts, position = [], 0
        for start, end in _merged(spans):
            parts += [text[position:start], MARKER, "\n" * text.count("\n", start, end)]
            position = end
        return "".join([*parts, text[position:]])

    def data(self, value: Any, *, shapes: bool = True) -> Any:
        """A copy of JSON-like data with every string redacted, keys too."""
        if isinstance(value, str):
            return self.text(value, shapes=shapes)
        if isinstance(value, Mapping):
            return {self.data(key, shapes=shapes): self.data(item, shapes=shapes) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item, shapes=shapes) for item in value]
        return value

    def finds(self, content: bytes) -> bool:
        """Whether a known secret is in a file, binary or UTF-16 included. Shapes are left to the secrets gate."""
        return any(self._known_spans(content.replace(b"\0", b"").decode(errors="replace")))

    def _known_spans(self, text: str) -> Iterator[Span]:
        if len(text) < _SHORTEST or not self._forms:
            return
        for form in self._forms:
            if form in text:
                yield from (match.span() for match in re.finditer(re.escape(form), text))
        bare = _bare(text)
        if found := [form for form in self._loose_forms if form in bare]:
            offsets = [match.start() for match in re.finditer("[A-Za-z0-9]", text)]
            for form in found:
                yield from ((offsets[m.start()], offsets[m.end() - 1] + 1) for m in re.finditer(form, bare))


def _bare(text: str) -> str:
    """Only the ASCII letters and digits, in lower case."""
    return text.encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).lower().decode()


def _is_distinctive(secret: str) -> bool:
    return len(secret) >= _SHORTEST and len(set(secret)) > 3


def _is_ordinary(value: str) -> bool:
    """A placeholder such as `postgres` or `test-key`, or the path of a key file: both also occur in source code."""
    return bool(re.fullmatch(r"[A-Za-z][a-z_-]{0,14}|[~.]?(/[a-z0-9_.-]+){2,}", value))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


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


def encoded_forms(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    escaped = json.dumps(secret)[1:-1]
    return {
        secret,
        secret[::-1],
        codecs.encode(secret, "rot13"),
        raw.hex(),
        raw.hex().upper(),
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        html.escape(secret),
        escaped,
        escaped.replace("/", "\\/"),
        "".join(f"%{byte:02X}" for byte in raw),
        "".join(f"\\x{byte:02x}" for byte in raw),
        "".join(f"\\u{ord(character):04x}" for character in secret),
        ", ".join(map(str, raw)),
        *_at_each_alignment(raw, base64.b64encode, group=3, bits=6),
        *_at_each_alignment(raw, base64.urlsafe_b64encode, group=3, bits=6),
        *_at_each_alignment(raw, base64.b32encode, group=5, bits=5),
    }


def _at_each_alignment(raw: bytes, encode: Callable[[bytes], bytes], *, group: int, bits: int) -> Iterator[str]:
    """The secret encoded alone, and the characters that depend only on it wherever it starts within longer data."""
    yield encode(raw).decode()
    for offset in range(group):
        first, end = -(-offset * 8 // bits), (offset + len(raw)) * 8 // bits
        yield encode(bytes(offset) + raw).decode()[first:end]
