"""Separates a source file's code from the tests that it holds inline."""

from gates.tamper.languages.registry import read_source
from gates.tamper.languages.rust import is_test_only
from gates.tamper.syntax.node import Node


def production_code(path: str, text: str) -> Node:
    """Parse a source file, without the tests that it holds inline."""
    module = read_source(path, text).module
    return module.holding(node for node in module.parts if not is_test_only(node)) if path.endswith(".rs") else module
