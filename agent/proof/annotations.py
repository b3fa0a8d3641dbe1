"""Tells an edit that is meant for type checkers and linters from an edit to the code that runs."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from agent.proof.syntax import is_comment, same_code, splice, text_of
from gates.grammars import language_of, parse

_LANGUAGES = ("python", "javascript", "typescript", "tsx")
_TYPES = ("type_annotation", "type_parameters", "type_arguments", "interface_declaration", "type_alias_declaration")
_FOR_TYPES = re.compile(
    rb"(?:import|export) (?:type|interface)\s+(?!from\b)[\w{*]"
    rb"|from typing(?:_extensions)? import|if (?:\w+\.)?TYPE_CHECKING:"
)
_FOR_CHECKERS = re.compile(rb"type:|noqa|pylint:|mypy:|pragma|@ts-|eslint")


def only_annotations_differ(path: str, old: bytes | None, new: bytes | None) -> bool:
    """Tell whether two versions of a file are the same but for types, docstrings and comments to checkers."""
    if path.endswith((".pyi", ".d.ts", ".d.mts", ".d.cts")):
        return True
    language = language_of(path)
    if language not in _LANGUAGES or old is None or new is None:
        return False
    before, after = (splice(source, list(_cuts(parse(language, source).root_node))) for source in (old, new))
    return same_code(path, before, after, docstrings_count=False, doctests_count=False)


def _cuts(root: Node) -> Iterator[tuple[int, int, bytes]]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "type" and node.is_named and (sign := node.prev_sibling) and sign.type in (":", "->"):
            if not _declares_field(node):
                yield sign.start_byte, node.end_byte, b""
        elif node.type in _TYPES or _is_for_checkers(node):
            yield node.start_byte, node.end_byte, b""
        else:
            pending += node.children


def _is_for_checkers(node: Node) -> bool:
    if is_comment(node):
        return _FOR_CHECKERS.search(text_of(node)) is not None
    is_plain_statement = node.type.endswith("_statement") and node.child_by_field_name("alternative") is None
    return is_plain_statement and _FOR_TYPES.match(text_of(node)) is not None


def _declares_field(annotation: Node) -> bool:
    """Tell whether a Python annotation stands directly in a class, where dataclasses and their like act on it."""
    owner = annotation.parent
    while owner and owner.type not in ("function_definition", "class_definition"):
        owner = owner.parent
    return owner is not None and owner.type == "class_definition"
