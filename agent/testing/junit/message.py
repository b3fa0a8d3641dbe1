"""Reduces a failure's text to what says why: no frames, no source listing, nothing twice."""

import re

from agent.testing.frames import is_stack_line, python_statement
from agent.text import shorten

MESSAGE_LIMIT = 1500

_NOISE = re.compile(
    r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- FAIL|note: run with `RUST_BACKTRACE|[\^~]+$|Failure:$|stack backtrace:"
    r"|(?:code|failureType|generatedMessage|operator|diff): |● Test suite failed to run)"
)
_EMPTY_SUMMARY = re.compile(r"(?:failed|failure|error|test failure|collection failure|assertion failed)?\.?", re.I)
_TRACEBACK = "Traceback (most recent call last):"


def failure_message(summary: str, kind: str, body: str) -> str:
    """Extract why a test failed. `summary` and `kind` are the element's `message` and `type`; `body` is its text."""
    summary, lines = summary.strip(), body.strip().splitlines()
    explanation = _pytest_explanation(lines) or _python_exception(lines)
    if explanation and not summary.startswith("failed on"):
        return shorten(explanation, MESSAGE_LIMIT)
    text = explanation or _prose(lines)
    if not text:
        text = _prose(summary.splitlines()) or kind
    elif not _EMPTY_SUMMARY.fullmatch(summary) and _squeezed(summary)[:60].rstrip(".") not in _squeezed(text):
        text = f"{_prose(summary.splitlines())}\n{text}"
    return shorten(text, MESSAGE_LIMIT)


def _pytest_explanation(lines: list[str]) -> str:
    """Extract the last block of lines that pytest marks with `E`, then the project's statement that led there."""
    end = next((index + 1 for index in reversed(range(len(lines))) if lines[index].startswith("E   ")), 0)
    start = end
    while start and lines[start - 1][:2] in ("E ", "E"):
        start -= 1
    if start == end:
        return ""
    block = [line[1:] for line in lines[start:end] if line[1:].strip()]
    if block and block[0].lstrip().startswith('File "'):  # a syntax error names itself last
        block = [block[-1], *block[1:-1]]
    indent = min((len(line) - len(line.lstrip()) for line in block), default=0)
    return "\n".join([*(line[indent:] for line in block), *_statement(lines)])


def _python_exception(lines: list[str]) -> str:
    """Extract what follows the frames of the last traceback, then the project's statement that led there."""
    if _TRACEBACK not in lines:
        return ""
    start = len(lines) - lines[::-1].index(_TRACEBACK)
    end = next((index for index in range(start, len(lines)) if not lines[index].startswith(" ")), len(lines))
    return "\n".join([*(line for line in lines[end:] if line.strip()), *_statement(lines[start:end])])


def _statement(lines: list[str]) -> list[str]:
    statement = python_statement(lines)
    return [f"> {statement}"] if statement else []


def _prose(lines: list[str]) -> str:
    kept = (line.rstrip() for line in lines if line.strip() and not is_stack_line(line) and not _NOISE.match(line))
    return "\n".join(kept).strip()


def _squeezed(text: str) -> str:
    return "".join(text.split())
