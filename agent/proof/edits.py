"""What a fix does to the code: which functions it writes, and whether it changes anything besides their bodies."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from agent.proof.emptying import Function, functions_in
from agent.proof.inline import with_rust_tests
from agent.proof.syntax import is_comment, is_docstring, text_of, walk
from gates.change import FileChange
from gates.grammars import language_of, parse

# What only gives a function its name or its decorators.
_WRAPPER = re.compile(
    r"(?:variable|lexical|template)_declara\w+|(?:export|expression)_statement|assignment_expression|pair"
    r"|decorated_definition|(?:public_)?field_definition"
)
# Statements that only make names available.
_NAMING = re.compile(
    rb"(?:import|from|use|using|package|require(?:_relative)?|#include|(?:pub\S* )?(?:use|mod \w+;)|<\?php|__all__)\W"
    rb"|export (?:type )?[{*]|export default \w+;?$|(?:module\.)?exports\b[\w.]* = [\w\s{},;]*$|\w+ [^=]+= require\("
)
_CONTAINER = re.compile(r"(?:abstract_)?class\w*|impl_item|mod_item|namespace_\w+|export_statement")
_BARE_EXIT = re.compile(rb"(?:return(?: (?:None|null|nil|undefined))?|continue);?")
_PUNCTUATION = frozenset(b"{ } ( ) , ; :".split()) | {b"", b"\n"}


@dataclass(frozen=True)
class CodeEdit:
    """The change to one source file."""

    file: FileChange

    @cached_property
    def functions(self) -> list[Function]:
        """The functions that are new or changed, as they stand in the new file."""
        fresh = set(map(_identity, self._new)) - set(map(_identity, self._old))
        return [one for one in functions_in(self.file.path, self.file.new or b"") if _identity(one) in fresh]

    @cached_property
    def reaches_past_bodies(self) -> bool:
        """Whether it can change behaviour with no changed function running: through a constant, data or a decorator.

        New imports and exports do not count, nor does a class that only holds new functions.
        """
        language = language_of(self.file.path)
        if language is None or self.file.new is None or self.file.is_symlink:
            return True
        known = Counter(one.name for one in self._old)
        added = []
        for one in sorted(self._new, key=lambda one: one in self.functions):
            known[one.name] -= 1
            added += [one] if known[one.name] < 0 else []
        was = list(_outside(language, self._source(self.file.old), self._old, []))
        now = list(_outside(language, self._source(self.file.new), self._new, added))
        lost = Counter(was) - Counter(now)
        return bool(lost) or [token for token in was if token[1]] != [token for token in now if token[1]]

    @cached_property
    def only_guards_or_deletes(self) -> bool:
        """Whether all that it adds are conditions around old lines, and branches that leave early with nothing."""
        old = {line.strip() for _, line in self.file.removed_lines}
        added = {number for number, line in self.file.added_lines if line.strip() not in old}
        for node in (node for function in self.functions for node in walk(function.body)):
            condition = node.child_by_field_name("condition") if node.type.startswith(("if", "unless")) else None
            is_bare_exit = node.is_named and _BARE_EXIT.fullmatch(text_of(node))
            if part := condition or (node if is_bare_exit or is_comment(node) else None):
                added -= set(range(part.start_point.row + 1, part.end_point.row + 2))
        lines = dict(self.file.added_lines)
        return not any(
            number in function.lines and lines[number].strip() not in ("", "}", "end")
            for function in self.functions
            for number in added
        )

    @cached_property
    def _old(self) -> list[Function]:
        return functions_in(self.file.path, self._source(self.file.old))

    @cached_property
    def _new(self) -> list[Function]:
        return functions_in(self.file.path, self._source(self.file.new))

    def _source(self, data: bytes | None) -> bytes:
        return with_rust_tests(data or b"", b"") if self.file.path.endswith(".rs") else data or b""


def _identity(function: Function) -> tuple[str, tuple[tuple[int, bytes], ...]]:
    """Key a function by its name and its tokens. Columns count only in Python, where indentation is code."""
    leaves = (node for node in walk(function.node) if not node.children and not is_comment(node))
    start = function.node.start_point.column
    is_python = function.language == "python"
    return function.name, tuple(((leaf.start_point.column - start) * is_python, text_of(leaf)) for leaf in leaves)


def _outside(
    language: str, source: bytes, functions: list[Function], added: list[Function]
) -> Iterator[tuple[bytes, bool]]:
    """Yield the tokens outside all bodies and `added` functions, each with whether it does more than name something."""
    skipped = {one.body.byte_range for one in functions} | {_whole(one.node).byte_range for one in added}
    pending = [(parse(language, source).root_node, True)]
    while pending:
        node, counts = pending.pop()
        text = text_of(node)
        if is_comment(node) or is_docstring(node) or (node.parent and node.byte_range in skipped):
            continue
        if not node.children or "string" in node.type:
            if text not in _PUNCTUATION and node.parent:
                yield text, counts
        elif _CONTAINER.fullmatch(node.type) and not node.type.endswith("body") and not _NAMING.match(text):
            inside = [node.child_by_field_name(field) for field in ("body", "declaration", "value")]
            pending += [(one, one in inside or "body" in one.type) for one in reversed(node.children)]
        else:
            counts &= node.parent is None or not _NAMING.match(text)
            pending += [(child, counts) for child in reversed(node.children)]


def _whole(node: Node) -> Node:
    while node.parent and _WRAPPER.fullmatch(node.parent.type):
        node = node.parent
    return node
