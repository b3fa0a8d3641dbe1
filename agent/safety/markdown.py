"""Makes untrusted text safe to show on GitHub or print in a job's log.

What would take effect is broken by a zero-width space. That reads the same, and it works wherever the text lands:
in prose, in a table, in a commit message.
"""

import re

from markdown_it import MarkdownIt

from agent.text import strip_ansi

_BREAK = "\u200b"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# Each matches up to the point where the break goes.
_WORKFLOW_COMMAND = r"(?m)^[^\S\n]*:(?=:)|#(?=#\[)"
_ACTIVE = "|".join(
    [
        r"(?<![A-Za-z0-9])@(?=\w)",  # a mention
        r"<(?=[A-Za-z/!?])",  # HTML
        r"&(?=#?\w+;)",  # an entity, which could spell any of the others
        r"!(?=\[)",  # an image
        r"(?<![A-Za-z0-9])(?i:clo(?=se[sd]?\W)|fi(?=x(?:e[sd])?\W)|re(?=solve[sd]?\W))"  # a closing keyword
        r"(?=\w+[\W_]{1,20}?(?:#\d|(?i:gh-)\d|[\w.-]{1,100}/[\w.-]{1,100}\\?#\d|https?:|\[))",
    ]
)
_CODE_SPAN = r"((?<![`\\])(`++)[^\n]+?(?<!`)\2(?!`))"
# Links and tables take backticks for themselves, so near them a code span may not be what it seems.
_RIVALS_OF_CODE_SPANS = r"\][(:\[]|\||(?:://|www\.)[^\s`]{0,2000}`"


def inert(text: str) -> str:
    """Markdown that pings nobody, closes no issue, loads no image, and holds no HTML and no workflow command."""
    lines = _printable(text).split("\n")
    parts, position = [], 0
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse("\n".join(lines)):
        if token.type == "fence" and token.level == 0 and token.map:
            # Written anew and after a blank line: it is closed, and stays a fence whatever is put in front of it.
            before = _inert_prose("\n".join(lines[position : token.map[0]])).rstrip("\n")
            parts += [before, "", code_block(token.content, token.info)]
            position = token.map[1]
    parts.append(_inert_prose("\n".join(lines[position:])))
    return "\n".join(parts)


def code_block(text: str, language: str = "") -> str:
    body = without_workflow_commands(_printable(text)).removesuffix("\n")
    fence = "`" * max(3, _longest_backtick_run(body) + 1)
    name = re.match(r"[\w+#.-]+", language.strip())
    return f"{fence}{name[0] if name else ''}\n{body}\n{fence}"


def code_span(text: str) -> str:
    body = without_workflow_commands(_printable(text).replace("\n", " ")) or " "
    ticks = "`" * (_longest_backtick_run(body) + 1)
    padding = " " if "`" in (body[0], body[-1]) else ""
    return f"{ticks}{padding}{body}{padding}{ticks}"


def cell(text: str) -> str:
    """Inert text on one line, which cannot end its table cell."""
    line = _inert_paragraph(" ".join(_printable(text).split()))
    return re.sub(r"(\\*)(\||$)", lambda match: match[1] * 2 + ("\\|" if match[2] else ""), line)


def without_workflow_commands(text: str) -> str:
    """For a job's log, where the runner obeys `::name::` at the start of a line and `##[name]` anywhere."""
    return re.sub(_WORKFLOW_COMMAND, rf"\g<0>{_BREAK}", text)


def _printable(text: str) -> str:
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text)
    return re.sub(_CONTROL, "", strip_ansi(text))


def _inert_prose(text: str) -> str:
    return "\n\n".join(map(_inert_paragraph, text.split("\n\n")))


def _inert_paragraph(text: str) -> str:
    text = without_workflow_commands(text)
    pieces = re.split(_CODE_SPAN, text)
    prose, spans = pieces[0::3], pieces[1::3]
    if any("`" in piece for piece in prose) or re.search(_RIVALS_OF_CODE_SPANS, text):
        return _broken(text)
    return "".join(_broken(piece) + span for piece, span in zip(prose, [*spans, ""], strict=True))


def _broken(text: str) -> str:
    return re.sub(_ACTIVE, rf"\g<0>{_BREAK}", text)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
