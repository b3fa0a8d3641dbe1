"""Reasons outside the test code why a check may go: its feature went too, or its values moved to a data file."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from pathlib import PurePosixPath

from gates.change import Change
from gates.paths import is_test_code, is_test_support
from gates.tamper.languages.registry import language_for, production_code
from gates.tamper.model import Test
from gates.tamper.syntax.node import NOTHING, Node, block
from gates.text import split_lines

# The neutral syntax has no types, so they are found in the text.
_TYPE = re.compile(r"\b(?:type|interface|enum|struct|pub use \S+ as) ([A-Z]\w+)")
_DEPRECATED = re.compile(r"(?is)[`'\"](?:\w+\.)?(\w+)[`'\"].{0,40}?deprecated|@deprecated\b.*?(\w+)(?:\(|\??:)")


class JustifiedRemovals:
    """Reads the source only when first asked, which most changes never do."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._files = change.files
        self._by_old_path = {file.old_path: file for file in change.files}
        self._source = [
            file for file in change.files if language_for(file.path) and not is_test_code(file.old_path or file.path)
        ]
        self.changes_source = bool(self._source)

    def __call__(self, used: Node, expected: Node) -> str | None:
        names = used.names | expected.names
        options = {f"{node.text}=" for node in used.find("keyword")}
        if gone := (names | options) & self._retired:
            return f"the change also removes `{min(gone).removesuffix('=')}`"
        if called := next(filter(self._loses_argument, used.find("call")), None):
            return f"the change also removes an argument of `{called.name}`"
        if deprecated := names & self._deprecated:
            return f"the change deprecates `{min(deprecated)}`"
        if any(len(word) > 3 for word in (used.literals - expected.literals) & self._retired):
            return "the change also removes the source's handling of its input"
        if any(map(self._drops_message, expected.literals)):
            return "the change also removes the message that it expects"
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

    def is_in_place(self, old: Test, new: Test) -> bool:
        """Tell whether the diff starts the new test among the lines where the old one stood."""
        file = self._by_old_path.get(old.path)
        if file is None or file.path != new.path:
            return False
        first, last = (file.lines_in_place_of(line) for line in _extent(old))
        return first.start <= new.line < last.stop

    def introduces(self, name: str) -> bool:
        return name in self.edited and not any(name in file.old_text for file in self._files)

    def is_rewritten(self, name: str) -> bool:
        return any(name in line or "@property" in line for file in self._source for _, line in file.added_lines)

    @cached_property
    def edited(self) -> set[str]:
        """The names of the source's definitions that are new, or differ."""
        old, new = ({(_name_of(node), node.code) for node in _definitions(side)} for side in self._sides)
        return {name for name, _ in new - old}

    def _drops_message(self, expected: str) -> bool:
        """Tell whether the source had this phrase, and has nothing like it now."""
        phrase = expected.strip('" ^$').replace("\\", "")
        gone = (text for text in self._retired if " " in phrase and phrase in text)
        return any(not get_close_matches(text, self._sides[1].literals, n=1) for text in gone)

    def _loses_argument(self, call: Node) -> bool:
        was, now = (signatures.get(call.name) for signatures in self._signatures)
        if was is None or now is None or len(now) >= len(was):
            return False
        return any(name not in now and (at < len(call.arguments) or call.keyword(name)) for at, name in enumerate(was))

    @cached_property
    def _sides(self) -> tuple[Node, Node]:
        """The source files before and after, in the same order."""
        before = block(production_code(file.old_path or file.path, file.old_text) for file in self._source)
        return before, block(production_code(file.path, file.new_text) for file in self._source)

    @cached_property
    def _signatures(self) -> list[dict[str, list[str]]]:
        return list(map(_signatures, self._sides))

    @cached_property
    def _retired(self) -> set[str]:
        """What leaves one file and enters no other. A namesake that was elsewhere all along is another thing."""
        gone = {PurePosixPath(file.path).stem for file in self._source if file.new is None}
        gained = _renamed(*self._sides)
        for old, new in zip(*(side.parts for side in self._sides), strict=True):
            was, now = _offered(old), _offered(new)
            gone |= was - now - {node.text for node in new.find("name")}
            gained |= now - was
        return gone - gained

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


def _extent(test: Test) -> tuple[int, int]:
    return test.line, max([test.line, *(check.line for check in test.checks if check.path == test.path)])


def _offered(source: Node) -> set[str]:
    """Collect what source offers to a test: a `name` to use, an `option=` to pass, and a `"word"` that it reacts to."""
    parameters = [name for function in source.find("function") for name in function.parts[0].names]
    options = {f"{name}=" for name in (*parameters, *(node.text for node in source.find("attr")))}
    words = {text for text in source.literals if text[0] == '"'} | {f'"{key.text}"' for key in source.find("keyword")}
    warnings = (name for name in source.names if name.endswith("Warning"))
    return {*map(_name_of, _definitions(source)), *options, *words, *warnings} - {""}


def _signatures(source: Node) -> dict[str, list[str]]:
    """Map each function to its parameters, and each class to those of its constructor."""
    functions = {node.text: node for node in _definitions(source) if node.kind == "function"}
    for owner in source.find("class"):
        constructors = (node for node in owner.body.parts if node.text in ("__init__", "constructor"))
        functions[owner.text] = next(constructors, NOTHING)
    return {name: [part.text for part in node.parts[0].parts] if node.parts else [] for name, node in functions.items()}


def _definitions(container: Node) -> Iterator[Node]:
    """Yield functions, classes, fields and constants, but not what is local to a function."""
    for node in container.parts:
        if node.kind in ("function", "class", "assign", "name"):
            yield node
        if node.kind in ("class", "block", "list", "other", "assign", "keyword", "if", "try"):
            yield from (inner for inner in _definitions(node) if inner.kind != "name" or node.kind != "assign")


def _name_of(definition: Node) -> str:
    return definition.parts[0].name if definition.kind == "assign" else definition.text


def _renamed(before: Node, after: Node) -> set[str]:
    """Collect the functions whose body lives on under another name."""
    old, new = ([node for node in _definitions(side) if node.kind == "function"] for side in (before, after))
    names = {node.text for node in old}
    fresh_bodies = {node.body.code for node in new if node.text not in names}
    return {node.text for node in old if node.body.code in fresh_bodies}
