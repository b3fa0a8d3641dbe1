"""What the tamper gate needs to know about a language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gates.tamper.syntax.lowering import Shape
from gates.tamper.syntax.node import Node


@dataclass(frozen=True)
class ParsedFile:
    path: str
    text: str
    module: Node


@dataclass(frozen=True)
class Language:
    name: str
    # How to lower the node types that the shared table does not know.
    shapes: Mapping[str, Shape]
    # The file's statements with the framework spelled out: tests and groups declared, set-up put first,
    # a skip mark as a `skip` statement, a parameter table as a loop, an expected error as a `with`.
    outline: Callable[[ParsedFile], list[Node]]
