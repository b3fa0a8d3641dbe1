"""Reads the tests of several files, with the helpers that they share."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from posixpath import dirname

from gates.paths import is_test_code, is_test_file
from gates.tamper.languages.language import ParsedFile
from gates.tamper.languages.registry import language_for, read_source
from gates.tamper.model import Test
from gates.tamper.reading.reader import Helper, Reader
from gates.tamper.reading.untouched import without_untouched
from gates.tamper.syntax.node import Node, declare_group

_SHARED_NAME = re.compile(r"(?i)helper|util|base|common|support")
_INLINE_TESTS = re.compile(r"#\[(?:\w+::)*(?:rs)?test\b|import\.meta\.vitest")
# Examples that only a type checker reads, and that no test runner runs.
_FOR_TYPE_CHECKER = re.compile(r"(?:typing|type_?check|mypy|pyright).*\.py$|[./]test-d[./]|\.tst\.tsx?$")


def may_hold_tests(path: str, text: str) -> bool:
    if _FOR_TYPE_CHECKER.search(path) and not (path.endswith(".py") and is_test_file(path)):
        return False
    return language_for(path) is not None and (is_test_code(path) or _INLINE_TESTS.search(text) is not None)


def read_tests(files: Mapping[str, str]) -> list[Test]:
    """Read the tests in `files`, which maps paths to text."""
    return [test for file in _prepare(files).values() for test in file.tests()]


def read_touched_tests(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[list[Test], list[Test]]:
    """Read both sides of a change, without the tests that it cannot have affected."""
    old, new = _prepare(before), _prepare(after)
    for path in old.keys() & new.keys():
        helpers = [[helper.function for helper in side[path].library.values()] for side in (old, new)]
        old[path].outline, new[path].outline = without_untouched(old[path].outline, new[path].outline, helpers)
    first, second = ([test for file in side.values() for test in file.tests()] for side in (old, new))
    return first, second


@dataclass
class _File:
    path: str
    language: str
    outline: list[Node]
    library: Mapping[str, Helper]

    def tests(self) -> list[Test]:
        return Reader(self.path, self.language, self.library).tests(declare_group("", 1, self.outline))


def _prepare(files: Mapping[str, str]) -> dict[str, _File]:
    sources = [read_source(path, text) for path, text in files.items()]
    suite = [source for source in sources if is_test_code(source.path)]
    shared = {one.path for one in suite if not is_test_file(one.path) or _SHARED_NAME.search(one.path)}
    prepared = {}
    for source in sources:
        if language := language_for(source.path):
            visible = [other for other in suite if _is_visible(other.path, source.path, shared)]
            library = {key: helper for other in visible for key, helper in _exports(other)}
            outline = [*(table for other in visible for table in _tables(other, source)), *language.outline(source)]
            if not any(statement.find("test") for statement in outline):
                # Its callers may be in files that did not change, so each helper has to answer for itself.
                outline += [declare_group(node.text, node.line, [node.body]) for node in _functions(source.module)]
            prepared[source.path] = _File(source.path, language.name, outline, library)
    return prepared


def _is_visible(library: str, user: str, shared: set[str]) -> bool:
    """Tell whether one file of the suite may use another. `shared` holds those that any folder may use."""
    shares_package = library.endswith((".go", ".java")) and dirname(library) == dirname(user)
    return library != user and (shares_package or library in shared) and language_for(library) is language_for(user)


def _tables(library: ParsedFile, user: ParsedFile) -> Iterator[Node]:
    """Yield the collections that one file writes out and the other names."""
    for node in library.module.parts:
        if node.kind == "assign" and node.body.kind == "list" and node.parts[0].code in user.module.names:
            yield node


def _exports(source: ParsedFile) -> Iterator[tuple[str, Helper]]:
    path = PurePosixPath(source.path)
    module = path.parent.name if path.stem in ("__init__", "mod", "index") or path.suffix == ".go" else path.stem
    for function in _functions(source.module):
        helper = Helper(source.path, function)
        yield f"{module}.{function.text}", helper
        is_check = re.match(r"_*(assert|check|verify)", function.text)
        if is_check or function in source.module.parts or path.suffix == ".java":
            yield function.text, helper


def _functions(container: Node) -> Iterator[Node]:
    for node in container.parts:
        if node.kind == "class":
            yield from _functions(node.body)
        elif node.kind == "function" and node.text:
            yield node
        elif node.kind == "assign" and node.body.kind == "function" and node.parts[0].name:  # exports.name = ...
            yield Node("function", node.parts[0].name, node.body.parts, node.line)
