"""Reasons outside the test code why a check may go: its feature went too, or its values moved to a data file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from gates.change import Change
from gates.paths import is_test_code, is_test_support
from gates.tamper.languages.registry import language_for, production_code
from gates.tamper.model import Test
from gates.tamper.syntax.node import Node
from gates.text import split_lines

# The neutral syntax has no types, so they are found in the text.
_TYPE = re.compile(r"\b(?:type|interface|enum|struct|pub use \S+ as) ([A-Z]\w+)")
_DEPRECATED = re.compile(r"(?is)[`'\"](?:\w+\.)?(\w+)[`'\"].{0,40}?deprecated|@deprecated\b.*?(\w+)(?:\(|\??:)")


class JustifiedRemovals:
    """Reads the source only when first asked, which most changes never do."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._files = change.files
        self._source = [
            file for file in change.files if language_for(file.path) and not is_test_code(file.old_path or file.path)
        ]
        self.changes_source = bool(self._source)

    def __call__(self, used: Node, expected: Node) -> str | None:
        retired, names = self._retired, used.names | expected.names
        keywords = {node.text for node in used.walk() if node.kind == "keyword"}
        if gone := (names & retired.names) | (keywords & retired.members):
            return f"the change also removes `{min(gone)}`"
        if called := next((node.name for node in used.walk() if retired.lost_argument_of(node)), None):
            return f"the change also removes an argument of `{called}`"
        if deprecated := names & self._deprecated:
            return f"the change deprecates `{min(deprecated)}`"
        if (used.literals - expected.literals) & retired.strings:
            return "the change also removes the source's handling of its input"
        values = [literal.strip('"') for literal in used.literals | expected.literals]
        if len(values) > 1 and self._new_data and all(value in self._new_data for value in values):
            return "its values are now in a data file"
        return None

    def for_whole_test(self, test: Test) -> str | None:
        if self.is_in_removed_project(test.path):
            return "the change removes its whole project"
        text = next((file.old_text for file in self._files if file.old_path == test.path), "")
        lines = split_lines(text)[test.line - 1 : max(check.line for check in test.checks)]
        gone = self._retired_types.intersection(re.findall(r"\w+", "\n".join(lines)))
        return f"the change also removes `{min(gone)}`" if gone else None

    def is_in_removed_project(self, path: str) -> bool:
        """Tell whether the file lies in a folder that is deleted whole, and that held more than tests."""
        deleted = [file.path for file in self._files if file.new is None and not is_test_code(file.path)]
        folders = (f"{folder}/" for folder in PurePosixPath(path).parents[:-1])
        return any(
            any(other.startswith(folder) for other in deleted)
            and not any(other.startswith(folder) for other in self._change.head.paths())
            for folder in folders
        )

    def introduces(self, name: str) -> bool:
        was_there = any(name in file.old_text for file in self._files)
        sources = (production_code(file.path, file.new_text) for file in self._source)
        return not was_there and any(_name_of(node) == name for module in sources for node in _definitions(module))

    def is_rewritten(self, name: str) -> bool:
        return any(name in line or "@property" in line for file in self._source for _, line in file.added_lines)

    @cached_property
    def _retired(self) -> "_Surface":
        before = [production_code(file.old_path or file.path, file.old_text) for file in self._source]
        after = [production_code(file.path, file.new_text) for file in self._source]
        old, new = _Surface.of(before), _Surface.of(after)
        modules = {PurePosixPath(file.path).stem for file in self._source if file.new is None}
        still_used = {node.text for module in after for node in module.walk() if node.kind == "name"}
        names = (old.names | modules) - new.names - still_used - _renamed(before, after)
        shortened = {key: was for key, was in old.signatures.items() if len(new.signatures.get(key, was)) < len(was)}
        lost = {key: [name * (name not in new.signatures[key]) for name in was] for key, was in shortened.items()}
        return _Surface(names, old.members - new.members, old.strings - new.strings, lost)

    @cached_property
    def _retired_types(self) -> set[str]:
        declared = {name for file in self._source for name in _TYPE.findall(file.old_text)}
        return declared.difference(*(re.findall(r"\w+", file.new_text) for file in self._source))

    @cached_property
    def _deprecated(self) -> set[str]:
        added = ("\n".join(line for _, line in file.added_lines) for file in self._source)
        return {quoted or marked for text in added for quoted, marked in _DEPRECATED.findall(text)}

    @cached_property
    def _new_data(self) -> str:
        files = [file for file in self._files if is_test_support(file.path) and not language_for(file.path)]
        return "\n".join(line for file in files for _, line in file.added_lines)


@dataclass(frozen=True)
class _Surface:
    """What source offers to a test: names to use, parameters and options to pass, and words that it reacts to."""

    names: frozenset[str]
    members: frozenset[str]
    strings: frozenset[str]
    # Each function's parameters, and a class's for its constructor. Where this is what went, those that stay are empty.
    signatures: dict[str, list[str]]

    @classmethod
    def of(cls, modules: list[Node]) -> "_Surface":
        definitions = [node for module in modules for node in _definitions(module)]
        nodes = [node for module in modules for node in module.walk()]
        keys = {f'"{node.text}"' for node in nodes if node.kind == "keyword"}
        parameters = {name for node in nodes if node.kind == "function" for name in node.parts[0].names}
        functions = {node.text: node for node in definitions if node.kind == "function"}
        members = ((owner.text, node) for owner in definitions if owner.kind == "class" for node in owner.body.parts)
        functions |= {owner: node for owner, node in members if node.text in ("__init__", "constructor")}
        return cls(
            frozenset(_name_of(node) for node in definitions) - {""},
            frozenset(parameters | {node.text for node in nodes if node.kind == "attr"}),
            frozenset(
                text
                for text in keys.union(*(module.literals for module in modules))
                if text[0] == '"' and len(text) > 3
            ),
            {name: [part.text for part in node.parts[0].parts] for name, node in functions.items() if node.parts},
        )

    def lost_argument_of(self, call: Node) -> bool:
        lost = self.signatures.get(call.name, []) if call.kind == "call" else []
        return any(name and (at < len(call.arguments) or call.keyword(name)) for at, name in enumerate(lost))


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
