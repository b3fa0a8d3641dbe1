"""Removes secrets from all that leaves Darner. The same input always gives the same output."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Self

from agent.safety.encodings import encoded_forms
from agent.safety.shapes import Span, token_spans

MARKER = "[REDACTED]"

# Anything shorter turns up by chance in ordinary text.
_SHORTEST = 8
# From this many letters and digits on, a secret is also found when wrapped, spaced out or in another case.
_SHORTEST_LOOSE = 20
_LONGEST_REMEMBERED = 8192

_SECRET_NAME = r"(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(^|[_-])(KEY|PAT|PASS|AUTH))$"
_NOT_ALPHANUMERIC = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))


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
    """A stand-in such as `postgres` or `test-key`, or the path of a key file: both also occur in source code."""
    return bool(re.fullmatch(r"[A-Za-z][a-z_-]{0,14}|[~.]?(/[a-z0-9_.-]+){2,}", value))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
