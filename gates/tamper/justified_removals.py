"""Reasons outside the test code why a check may go: its feature went too, or its values moved to a data file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from gates.change import Change
from gates.paths import is_test_code, is_test_support
from gates.tamper.languages.registry import language_for, production_code
from gates.tamper.syntax.node import Node


class JustifiedRemovals:
    """Reads the source only when first asked, which most changes never do."""

    def __init__(self, change: Change) -> None:
        self._files = change.files

    def __call__(self, used: Node, expected: Node) -> str | None:
        retired = self._retired
        keywords = {node.text for node in used.walk() if node.kind == "keyword"}
        if gone := ((used.names | expected.names) & retired.names) | (keywords & retired.parameters):
            return f"the change also removes `{min(gone)}`"
        if (used.literals - expected.literals) & retired.strings:
            return "the change also removes the source's handling of its input"
        values = [literal.strip('"') for literal in used.literals | expected.literals]
        if len(values) > 1 and self._new_data and all(value in self._new_data for value in values):
            return "its values are now in a data file"
        return None

    def is_rewritten(self, name: str) -> bool:
        source = (file for file in self._files if not is_test_code(file.path))
        return any(name in line or "@property" in line for file in source for _, line in file.added_lines)

    @cached_property
    def _retired(self) -> "_Surface":
        files = [
            file for file in self._files if language_for(file.path) and not is_test_code(file.old_path or file.path)
        ]
        before = [production_code(file.old_path or file.path, file.old_text) for file in files]
        after = [production_code(file.path, file.new_text) for file in files]
        old, new = _Surface.of(before), _Surface.of(after)
        modules = {PurePosixPath(file.path).stem for file in files if file.new is None}
        still_used = frozenset().union(*(module.names for module in after))
        names = (old.names | modules) - new.names - still_used - _renamed(before, after)
        return _Surface(names, old.parameters - new.parameters, old.strings - new.strings)

    @cached_property
    def _new_data(self) -> str:
        files = [file for file in self._files if is_test_support(file.path) and not language_for(file.path)]
        return "\n".join(line for file in files for _, line in file.added_lines)


@dataclass(frozen=True)
class _Surface:
    """What source offers to a test: names to use, parameters to pass, and words that it reacts to."""

    names: frozenset[str]
    parameters: frozenset[str]
    strings: frozenset[str]

    @classmethod
    def of(cls, modules: list[Node]) -> "_Surface":
        definitions = [node for module in modules for node in _definitions(module)]
        nodes = [node for module in modules for node in module.walk()]
        keys = {f'"{node.text}"' for node in nodes if node.kind == "keyword"}
        return cls(
            frozenset(_name_of(node) for node in definitions) - {""},
            frozenset(name for node in nodes if node.kind == "function" for name in node.parts[0].names),
            frozenset(
                text
                for text in keys.union(*(module.literals for module in modules))
                if text[0] == '"' and len(text) > 3
            ),
        )


def _definitions(container: Node) -> Iterator[Node]:
    """Yield functions, classes, fields and constants, but not what is local to a function."""
    for node in container.parts:
        if node.kind in ("function", "class", "assign", "name"):
            yield node
        if node.kind in ("class", "block", "list", "other", "assign", "keyword", "if", "try"):
            yield from (inner for inner in _definitions(node) if inner.kind != "name" or node.kind != "assign")


def _name_of(definition: Node) -> str:
    return definition.parts[0].name if definition.kind == "assign" else definition.text


def _renamed(before: Iterable[Node], after: Iterable[Node]) -> set[str]:
    """Collect the functions whose body lives on under another name."""
    old = {node.text: node.body for module in before for node in _definitions(module) if node.kind == "function"}
    functions = [node for module in after for node in _definitions(module) if node.kind == "function"]
    fresh_bodies = {node.body.code for node in functions if node.text not in old}
    return {name for name, body in old.items() if body.code in fresh_bodies}
