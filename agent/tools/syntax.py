"""Whether an edit breaks a file's syntax. Errors that were there before are not held against it."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable, Iterator

from tree_sitter import Node

from gates.grammars import language_of, parse

_DATA_FORMATS: dict[str, Callable[[str], object]] = {"json": json.loads, "toml": tomllib.loads}


def new_syntax_error(path: str, before: str | None, after: str) -> str | None:
    # A new data file may be in a dialect, as tsconfig.json is.
    if before is None and path.rpartition(".")[2] in _DATA_FORMATS:
        return None
    errors = _errors(path, after)
    known = _errors(path, before) if errors and before else []
    return errors[0] if len(errors) > len(known) else None


def _errors(path: str, text: str) -> list[str]:
    if load := _DATA_FORMATS.get(path.rpartition(".")[2]):
        try:
            load(text)
        except (ValueError, RecursionError) as error:
            return [str(error)]
    language = language_of(path)
    if language is None:
        return []
    nodes = list(_broken_nodes(parse(language, text.encode(errors="replace")).root_node))
    if language == "python":
        return _python_errors(text, grammar_objects=bool(nodes))
    return [f"line {node.start_point.row + 1}: {_describe(node)}" for node in nodes]


def _python_errors(text: str, *, grammar_objects: bool) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        # The project's Python may be newer than ours, so the grammar must agree. It is blind to indentation, though.
        if grammar_objects or isinstance(error, IndentationError):
            return [f"line {error.lineno}: {error.msg}"]
    except (ValueError, RecursionError, MemoryError) as error:
        return [str(error)]
    return []


def _broken_nodes(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.is_error or node.is_missing:
            yield node
        elif node.has_error:
            waiting.extend(reversed(node.children))


def _describe(node: Node) -> str:
    return (
        f"missing {node.type}"
        if node.is_missing
        else f"cannot parse {(node.text or b'')[:60].decode(errors='replace')!r}"
    )
