"""The forms in which a program might print a secret."""

import base64
import codecs
import html
import json
from collections.abc import Callable, Iterator
from urllib.parse import quote, quote_plus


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
