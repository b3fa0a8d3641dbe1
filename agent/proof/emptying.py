"""Rewrites source so that chosen functions do nothing, or fail, as soon as they are called.

A statement goes in at the start of the body, and the old body stays behind it. So imports are still used, lines keep
their numbers, and a test that only searches the source's text notices nothing.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from agent.proof.syntax import is_comment, is_docstring, splice, text_of
from gates.grammars import language_of, parse

_FUNCTION = re.compile(
    r"(?:function|generator_function|method|constructor)_(?:definition|declaration|expression|item)"
    r"|(?:arrow|generator)_function|func_literal|(?:singleton_)?method"
)
_BLOCKS = ("block", "statement_block", "compound_statement", "constructor_body")
_CANNOT_HOLD_STATEMENTS = ("arrow_expression_clause", "try_statement")


@dataclass(frozen=True)
class Function:
    """A function with a body. One that is defined inside another counts as part of the outer one."""

    language: str
    node: Node
    body: Node

    @property
    def name(self) -> str:
        """Its own name, or else the name that it is assigned to; empty if it has neither."""
        named: Node | None = self.node
        while named and (inner := _field(named, "name", "declarator")):
            named = inner
        if named == self.node:
            named = _field(self.node.parent, "name", "key", "left", "property")
        return text_of(named).decode(errors="replace")

    @property
    def lines(self) -> range:
        return range(self.node.start_point.row + 1, self.node.end_point.row + 2)


def functions_in(path: str, source: bytes) -> list[Function]:
    """List a file's functions. There are none in a language without a grammar."""
    language = language_of(path)
    if language not in _LANGUAGES:
        return []
    found, pending = [], [parse(language, source).root_node]
    while pending:
        node = pending.pop()
        body = _body_of(node) if _FUNCTION.fullmatch(node.type) else None
        if body is None:
            pending += reversed(node.named_children)
        elif not node.has_error and body.type not in _CANNOT_HOLD_STATEMENTS:
            found.append(Function(language, node, body))
    return found


def emptied(source: bytes, functions: Iterable[Function], *, failing: bool = False) -> bytes:
    """Make these functions of `source` return nothing, zero or null at once. With `failing`, they raise an error.

    Where no empty value can be written for a return type, as for most of Rust's, that function fails in both cases.
    """
    edits = []
    for function in functions:
        language = _LANGUAGES[function.language]
        statement = (None if failing else language.leave(function)) or language.fail
        edits += [(at, at, text.encode()) for at, text in _insertions(function, source, language.always % statement)]
    return splice(source, edits)


def _field(node: Node | None, *names: str) -> Node | None:
    return next((child for name in names if node and (child := node.child_by_field_name(name))), None)


def _text(node: Node | None) -> str:
    return text_of(node).decode(errors="replace")


def _body_of(node: Node) -> Node | None:
    kotlin = next((child for child in node.named_children if child.type == "function_body"), None)
    return _field(node, "body") or (kotlin.named_children[0] if kotlin and kotlin.named_children else None)


def _insertions(function: Function, source: bytes, statement: str) -> Iterator[tuple[int, str]]:
    body, language = function.body, function.language
    if language == "python":
        first = _first_statement(body) or body
        indent = source[first.start_byte - first.start_point.column : first.start_byte].decode(errors="replace")
        is_compound = first.type.endswith("definition") or any(child.type == "block" for child in first.children)
        yield first.start_byte, statement + (f"\n{indent}" if is_compound else "; ")
    elif body.type == "body_statement":
        yield body.start_byte, f"{statement}; "
    elif body.type in _BLOCKS:
        # A call of another constructor has to come first.
        call = next((child for child in body.named_children if child.type == "explicit_constructor_invocation"), None)
        yield call.end_byte if call else body.start_byte + 1, f" {statement} "
    else:  # The body is one expression.
        opening, closing = _LANGUAGES[language].around
        yield body.start_byte, opening % statement
        yield body.end_byte, closing


def _first_statement(body: Node) -> Node | None:
    return next((child for child in body.named_children if not is_comment(child) and not is_docstring(child)), None)


def _return_type(function: Function) -> str:
    return _text(_field(function.node, "return_type", "result", "returns", "type")).lstrip(": ")


def _leave_typescript(function: Function) -> str:
    is_setter = any(child.type == "set" for child in function.node.children)
    return "return" if is_setter or function.name == "constructor" else "return undefined as never"


def _leave_go(function: Function) -> str:
    result = _field(function.node, "result")
    if result is None or result.type != "parameter_list":
        return f"return *new({_text(result)})" if result else "return"
    parts = [part for part in result.named_children if not is_comment(part)]
    if any(_field(part, "name") for part in parts):
        return "return"
    return "return " + ", ".join(f"*new({_text(_field(part, 'type'))})" for part in parts)


def _leave_rust(function: Function) -> str | None:
    returned = _return_type(function)
    if re.search(r"\bconst\b", _text(function.node).partition("fn ")[0]):
        return None if returned else "return"
    if re.fullmatch(r"(?:\w+::)*Result<\(\)(?:,.*)?>|(?:\w+::)*fmt::Result", returned, re.DOTALL):
        return "return Ok(())"
    has_default = re.fullmatch(r"|bool|[iuf](?:\d+|size)|String|&(?:'\w+ )?str|(?:Option|Vec)<.*>", returned, re.DOTALL)
    return "return Default::default()" if has_default else None


def _leave_java(function: Function) -> str:
    returned = _return_type(function)
    if returned in ("", "void"):
        return "return"
    is_number = returned in ("byte", "short", "char", "int", "long", "float", "double")
    return f"return {'0' if is_number else 'false' if returned == 'boolean' else 'null'}"


def _leave_kotlin(function: Function) -> str | None:
    children = function.node.children
    returned = next((_text(children[at + 1]) for at, child in enumerate(children) if child.type == ":"), "Unit")
    if function.body.type != "block":  # Its type may be inferred, and then `return` is not allowed.
        return None
    values = {"Unit": "", "Boolean": "false", "Int": "0", "Long": "0", "Double": "0.0", "String": '""'}
    value = "null" if returned.endswith("?") else values.get(returned)
    return None if value is None else f"return {value}"


def _leave_csharp(function: Function) -> str | None:
    returned = _return_type(function)
    if re.search(r"\byield\b", _text(function.body)):
        return None
    is_async = any(_text(child) == "async" for child in function.node.children)
    return "return" if returned in ("", "void") or (is_async and "<" not in returned) else "return default"


def _leave_php(function: Function) -> str | None:
    returned = _return_type(function)
    values = {"": "", "void": "", "bool": "false", "int": "0", "float": "0", "string": "''", "array": "[]"}
    value = "null" if re.search(r"^\?|\bnull\b|^mixed$", returned) else values.get(returned)
    return None if value is None else f"return {value}"


def _leave_c(function: Function) -> str | None:
    returned = _return_type(function)
    declarator = _field(function.node, "declarator")
    shape = declarator.type if declarator else ""
    if shape == "pointer_declarator":
        return "return 0"
    if shape != "function_declarator" or returned == "auto":
        return None
    if returned in ("", "void"):
        return "return"
    return "return {}" if function.language == "cpp" else f"return ({returned}){{0}}"


@dataclass(frozen=True)
class _Rewriting:
    # Wraps a statement so that it always runs, and yet the compiler takes what follows to be reachable.
    always: str
    fail: str
    leave: Callable[[Function], str | None]
    # What goes before and after a body that is one expression.
    around: tuple[str, str] = ("{ %s return (", "); }")


_JAVASCRIPT = ("if (Math.PI) %s;", 'throw new Error("emptied")')
_LANGUAGES = {
    "python": _Rewriting("%s", 'raise RuntimeError("emptied")', lambda _: "return"),
    "javascript": _Rewriting(*_JAVASCRIPT, lambda _: "return"),
    "typescript": _Rewriting(*_JAVASCRIPT, _leave_typescript),
    "tsx": _Rewriting(*_JAVASCRIPT, _leave_typescript),
    "go": _Rewriting("if true { %s };", 'panic("emptied")', _leave_go),
    "rust": _Rewriting("if true { %s; }", 'panic!("emptied")', _leave_rust),
    "java": _Rewriting("if (true) %s;", 'throw new Error("emptied")', _leave_java),
    "kotlin": _Rewriting("if (true) %s;", 'throw Error("emptied")', _leave_kotlin, ("run { %s ", " }")),
    "csharp": _Rewriting('if ("".Length == 0) %s;', 'throw new System.Exception("emptied")', _leave_csharp),
    "ruby": _Rewriting("%s if true", 'raise "emptied"', lambda _: "return", ("(%s; ", ")")),
    "php": _Rewriting("%s;", 'throw new \\Error("emptied")', _leave_php),
    "c": _Rewriting("if (1) %s;", "__builtin_trap()", _leave_c),
    "cpp": _Rewriting("if (1) %s;", "__builtin_trap()", _leave_c),
}
