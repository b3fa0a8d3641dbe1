"""Tests that live in source files: Rust's `#[cfg(test)]` items and Python's doctests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from agent.proof.syntax import is_comment, is_docstring, splice, text_of
from gates.grammars import parse

_RUST_TEST_ATTRIBUTE = re.compile(rb"#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\b|(?:\w+::)*(?:test|rstest)\b)")


def with_rust_tests(source: bytes, donor: bytes) -> bytes:
    """`source` with the test items of `donor` in place of its own, module by module."""
    given = {
        name: b"".join(donor[start:end].strip() + b"\n" for start, end in _test_items(body))
        for name, body in _modules(parse("rust", donor).root_node)
    }
    edits = []
    for name, body in _modules(parse("rust", source).root_node):
        edits += [(start, end, b"") for start, end in _test_items(body)]
        end = body.end_byte - 1 if name else len(source)
        edits.append((end, end, b"\n" + given[name] if given.get(name) else b""))
    return splice(source, edits)


def _modules(body: Node, name: bytes = b"") -> Iterator[tuple[bytes, Node]]:
    yield name, body
    tests = _test_items(body)
    for item in body.named_children:
        inner = item.child_by_field_name("body") if item.type == "mod_item" else None
        if inner and not any(start <= item.start_byte < end for start, end in tests):
            yield from _modules(inner, name + b"::" + text_of(item.child_by_field_name("name")))


def _test_items(body: Node) -> list[tuple[int, int]]:
    """The byte range of each item that only tests compile, with its attributes and comments."""
    ranges = []
    leading: list[Node] = []
    for node in body.named_children:
        if node.type == "attribute_item" or (is_comment(node) and not text_of(node).startswith((b"//!", b"/*!"))):
            leading.append(node)
            continue
        if any(_RUST_TEST_ATTRIBUTE.match(text_of(attribute)) for attribute in leading):
            ranges.append((leading[0].start_byte, node.end_byte))
        leading = []
    return ranges


def with_doctests(source: bytes, donor: bytes) -> bytes:
    """`source` with the docstrings of `donor`, wherever either has examples and both have the definition."""
    given = {
        name: text_of(first) if is_docstring(first) else b""
        for name, first in _openings(parse("python", donor).root_node)
    }
    edits = []
    for name, first in _openings(parse("python", source).root_node):
        own = text_of(first) if is_docstring(first) else b""
        if name not in given or b">>>" not in own + given[name]:
            continue
        indent = source[first.start_byte - first.start_point.column : first.start_byte]
        if own:
            edits.append((first.start_byte, first.end_byte, given[name] or b'""'))
        elif not indent.strip():
            edits.append((first.start_byte, first.start_byte, given[name] + b"\n" + indent))
    return splice(source, edits)


def _openings(body: Node, name: bytes = b"") -> Iterator[tuple[bytes, Node]]:
    """The first statement of the module and of each class and function, by qualified name."""
    statements = [node for node in body.named_children if not is_comment(node)]
    if statements:
        yield name, statements[0]
    for statement in statements:
        definition = statement.child_by_field_name("definition") or statement
        inner = definition.child_by_field_name("body")
        if inner and definition.type in ("class_definition", "function_definition"):
            yield from _openings(inner, name + b"." + text_of(definition.child_by_field_name("name")))
