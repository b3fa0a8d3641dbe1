"""Parts of a file that the index does not keep, read when a model is shown the file: test blocks and docstrings."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from agent.index.facts import Symbol
from agent.text import truncate
from gates.grammars import language_of, parse

_BLOCK = re.compile(rb"(?:RSpec\.|Deno\.|\w{1,3}\.)?[xf]?(?:describe|context|suite|it|test|specify|Run)\b[^\n]{0,60}")
_WITH_BLOCKS = ("javascript", "typescript", "tsx", "ruby", "go")
_BODIES = ("arrow_function", "function_expression", "func_literal", "do_block", "block")
_LONGEST_TITLE = 120
_SHORT_DOCSTRING = 5
_SLACK = 1.5


def titled_blocks(path: str, source: bytes) -> list[Symbol]:
    """List the tests that are calls and not definitions, such as `describe` and `it`. Nesting shows as indentation."""
    language = language_of(path)
    if language is None or language not in _WITH_BLOCKS:
        return []
    found = []
    pending = [(parse(language, source).root_node, 0)]
    while pending:
        node, depth = pending.pop()
        if heading := _heading(node, source):
            lines = node.start_point.row + 1, node.end_point.row + 1
            found.append(Symbol(heading, "test", "  " * depth + heading, path, *lines))
        pending += [(child, depth + bool(heading)) for child in reversed(node.named_children)]
    return found


def _heading(node: Node, source: bytes) -> str | None:
    arguments = node.child_by_field_name("arguments") if node.type in ("call_expression", "call") else None
    if arguments is None or not arguments.named_children:
        return None
    called = _BLOCK.match(source, node.start_byte, arguments.start_byte)
    title, *rest = arguments.named_children
    if not called or not any(part.type in _BODIES for part in (*rest, *node.named_children)):
        return None
    text = b" ".join([called[0].partition(b"(")[0], *source[title.start_byte : title.end_byte].split()])
    return truncate(" ".join(text.decode(errors="replace").split()), _LONGEST_TITLE)


def code_lines(symbol: Symbol, source: bytes, most_lines: int) -> list[int]:
    """Number a definition's first lines, with only the opening line of each long docstring.

    One that is only a little longer is given whole: its last lines would cost the reader a turn.
    """
    root = parse("python", source).root_node if language_of(symbol.path) == "python" else None
    prose = {line for first, last in (_docstrings(root) if root else ()) for line in range(first + 1, last + 1)}
    lines = [line for line in range(symbol.first_line, symbol.last_line + 1) if line not in prose]
    return lines if len(lines) <= most_lines * _SLACK else lines[:most_lines]


def ranges_of(lines: Sequence[int]) -> list[tuple[int, int]]:
    """Give the first and the last of each run of consecutive numbers."""
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]))
    return [(run[0], run[-1]) for run in runs]


def _docstrings(root: Node) -> Iterator[tuple[int, int]]:
    pending = [root]
    while pending:
        node = pending.pop()
        first, last = node.start_point.row + 1, node.end_point.row + 1
        if last - first >= _SHORT_DOCSTRING:
            if node.type == "expression_statement" and [child.type for child in node.children] == ["string"]:
                yield first, last
            else:
                pending += node.named_children
