"""Finds the casts and non-null marks that a change adds, and takes them out again to see whether a check needs them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from agent.proof.syntax import splice, text_of, walk
from gates.change import FileChange
from gates.grammars import language_of, parse


class Cast(NamedTuple):
    path: str
    line: int
    # The cast, and the value inside it.
    whole: Node
    value: Node


def added_casts(files: Sequence[FileChange]) -> list[Cast]:
    """List the new casts. One that only moved, or is written in another way, is not new."""
    before = Counter(_key(cast) for file in files for cast in _casts(file.path, file.old, file.removed_lines))
    added = []
    for cast in (cast for file in files for cast in _casts(file.path, file.new, file.added_lines)):
        before[_key(cast)] -= 1
        added += [cast] if before[_key(cast)] < 0 else []
    return added


def without_casts(source: bytes, casts: Sequence[Cast]) -> bytes:
    edits = []
    for _, _, whole, value in casts:
        edits += [(whole.start_byte, value.start_byte, b""), (value.end_byte, whole.end_byte, b"")]
    return splice(source, sorted(edits))


def _key(cast: Cast) -> frozenset[bytes]:
    """The words around the value: `<T>x` and `x as T` have the same."""
    text = text_of(cast.whole).replace(text_of(cast.value), b" ", 1)
    return frozenset(re.findall(rb"\w+", text)) - {b"as"}


def _casts(path: str, source: bytes | None, lines: list[tuple[int, str]]) -> Iterator[Cast]:
    language, numbers = language_of(path), {number for number, _ in lines}
    for node in walk(parse(language, source).root_node) if language and source and numbers else ():
        ends = {node.start_point.row + 1, node.end_point.row + 1} & numbers
        if ends and (value := _value_of(node, language or "")):
            yield Cast(path, min(ends), node, value)


def _value_of(node: Node, language: str) -> Node | None:
    """Return what a node casts, if it tells the type checker something that nothing checks when the code runs."""
    parts = node.named_children
    if language == "python":
        is_named_cast = node.type == "call" and re.fullmatch(rb"(?:(?:t|typing\w*)\.)?cast", text_of(parts[0]))
        return parts[-1].named_children[1] if is_named_cast and parts[-1].named_child_count == 2 else None
    if language in ("typescript", "tsx"):
        if node.type == "type_assertion":
            return parts[-1]
        is_cast = node.type == "non_null_expression" or (node.type == "as_expression" and len(parts) == 2)
        return parts[0] if is_cast else None
    mark = {"kotlin": b"!!", "csharp": b"!"}.get(language)
    return parts[0] if node.child_count == 2 and parts and text_of(node.children[1]) == mark else None
