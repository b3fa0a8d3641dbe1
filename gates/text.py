"""Text as people save it: with a byte order mark, as UTF-16, with CRLF, or in a legacy encoding."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 8000


def decode(data: bytes) -> str:
    """Never fails. A lone CR is kept, so that line numbers stay the ones that git gives."""
    if encoding := _evident_encoding(data):
        text = data.decode(encoding, "replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    return text.replace("\r\n", "\n")


def is_binary(data: bytes) -> bool:
    """Stricter than git, for which one NUL in a comment is enough to hide a source file's diff."""
    if b"\0" not in data[:_SAMPLE]:
        return False
    sample = data[:_SAMPLE].decode(_evident_encoding(data) or "utf-8", "replace")
    return sample.count("\0") + sample.count("\ufffd") > max(1, len(sample) // 100)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, breaks at LF alone."""
    return text.removesuffix("\n").split("\n") if text else []


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:_SAMPLE:2], data[1:_SAMPLE:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(high) >= 2 and high.count(0) > 0.7 * len(high) and 0 not in low:
            return encoding
    return None
