"""What the proof needs to know of source text: whether its code changed, and where a test is written."""

import re
from collections.abc import Iterator, Sequence
from itertools import starmap, takewhile, zip_longest
from operator import eq
from textwrap import dedent
from typing import NamedTuple

from tree_sitter import Node

from gates.grammars import language_of, parse

# Comments that a compiler, a checker or a test runner obeys.
_DIRECTIVE = re.compile(
    rb"^#!|coding[:=]|^//go:|^//\s*\+build|^//export|^///\s*<|#include|#cgo|@ts-|@jsx|@(?:jest|vitest)-|eslint|"
    rb"noqa|nosec|nolint|nosemgrep|pragma|type:|pylint:|mypy:|cython:|(?:istanbul|c8|v8) ignore|frozen_string_literal"
)


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first. Generated code nests deeper than Python recurses."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.children))


def text_of(node: Node | None) -> bytes:
    return (node.text if node else None) or b""


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def is_docstring(node: Node) -> bool:
    """A Python statement that is nothing but a string."""
    return node.type == "expression_statement" and [child.type for child in node.children] == ["string"]


def same_code(
    path: str, old: bytes | None, new: bytes | None, *, docstrings_count: bool = True, doctests_count: bool = True
) -> bool:
    """The two versions differ only in comments and layout. False wherever that cannot be told."""
    language = language_of(path)
    if language is None or old is None or new is None:
        return False
    before, after = parse(language, old).root_node, parse(language, new).root_node
    if before.has_error or after.has_error:
        return False
    keep_strings = docstrings_count or language != "python"
    # Walking a large file is slow, and the statements before the first edit have the same tokens.
    pairs = zip(before.children, after.children, strict=False)
    unchanged = sum(1 for _ in takewhile(lambda pair: pair[0].text == pair[1].text, pairs))
    tokens = (_tokens(root.children[unchanged:], keep_strings, doctests_count) for root in (before, after))
    return all(starmap(eq, zip_longest(*tokens)))


def _tokens(nodes: Sequence[Node], keep_strings: bool, keep_doctests: bool) -> Iterator[tuple[int, bytes]]:
    """Each token with its depth, because indentation is code in Python."""
    pending = [(1, node) for node in reversed(nodes)]
    while pending:
        depth, node = pending.pop()
        if is_comment(node):
            if _DIRECTIVE.search(text_of(node)):
                yield 0, text_of(node)
        elif not keep_strings and is_docstring(node):
            if keep_doctests and b">>>" in text_of(node):
                yield from ((0, line.strip()) for line in text_of(node).splitlines())
        elif node.child_count and "string" not in node.type:
            pending += [(depth + 1, child) for child in reversed(node.children)]
        else:
            yield depth, text_of(node)


class Definition(NamedTuple):
    """A function, or a call with a title such as `it("adds", ...)`."""

    title: str
    # The class around it, if any.
    owner: str
    text: str


def definitions(path: str, source: bytes | None) -> list[Definition]:
    """Everything in the file that could be a test."""
    language = language_of(path)
    if language is None or source is None:
        return []
    nodes = walk(parse(language, source).root_node)
    return [Definition(title, _owner(node), _whole_text(node)) for node in nodes if (title := _title(node))]


def _title(node: Node) -> str:
    if node.type == "call_expression":
        arguments = node.child_by_field_name("arguments")
        parts = arguments.named_children if arguments else []
        is_titled = len(parts) > 1 and "string" in parts[0].type and "func" in parts[-1].type
        return text_of(parts[0]).decode(errors="replace")[1:-1] if is_titled else ""
    return _name(node) if node.type.startswith(("function_", "method_d")) else ""


def _name(node: Node) -> str:
    return text_of(node.child_by_field_name("name")).decode(errors="replace")


def _owner(node: Node) -> str:
    parent = node.parent
    while parent and not parent.type.startswith("class_de"):
        parent = parent.parent
    return _name(parent) if parent else ""


def _whole_text(node: Node) -> str:
    whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
    return dedent(" " * whole.start_point.column + text_of(whole).decode(errors="replace").replace("\r\n", "\n"))


def splice(source: bytes, edits: list[tuple[int, int, bytes]]) -> bytes:
    """Replace each (start, end) range. Ranges do not overlap, and insertions at one place keep their order."""
    parts, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        parts += [source[position:start], text]
        position = end
    return b"".join([*parts, source[position:]])
