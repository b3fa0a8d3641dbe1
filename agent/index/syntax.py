"""Read definitions, imports and uses of a name from a syntax tree, by the captures of a language's query."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from agent.index.facts import Import, Structure, Symbol
from agent.index.languages.registry import LANGUAGES
from gates.grammars import grammar, parse

_LONGEST_SIGNATURE = 600
_LONGEST_VALUE = 100
# Definitions lie near the top of a tree. Not searching the depths of every expression saves much of the time.
_DEEPEST_DEFINITION = 9
_TYPES = frozenset({"class", "interface", "struct", "enum", "trait", "impl", "module"})
_NAME_NODE = re.compile(r".*identifier.*|name|constant|simple_symbol")
_ARGUMENTS = re.compile(rb"(?:!|\?\.|(?:::)?<[^\n()]{1,100}>)? ?\(")
_CPP_HEADER = re.compile(rb"^\s*(?:namespace\s|template\s*<|class\s+\w)", re.MULTILINE)
# A line with a triple quote may end a string that only looks like comments.
_COMMENT_LINE = rb"\n[ \t]*+#(?!.*(?:'{3}|\"{3})).*+"
_RUN_OF_COMMENTS = re.compile(rb"%s(?:\s*?%s){49,}" % (_COMMENT_LINE, _COMMENT_LINE))


class Use(NamedTuple):
    line: int
    is_call: bool


class _Definition(NamedTuple):
    node: Node
    name: str
    kind: str
    owner: str


def read_structure(language: str, source: bytes) -> Structure:
    language = _dialect(language, source)
    definitions: dict[int, _Definition] = {}
    imports: dict[Import, None] = {}
    package, split = "", LANGUAGES[language].split
    for captured in _matches(language, _root(language, source)):
        if "import" in captured:
            module = _text(captured["import"]).strip("\"'`<>")
            imports |= dict.fromkeys(split(module) if split else [Import(module, _text(captured.get("imported")))])
        elif "package" in captured:
            package = package or _text(captured["package"])
        else:
            # Of two patterns that match one name, the earlier in the query wins.
            definitions.setdefault(captured["name"].start_byte, _definition(captured))
    return Structure(tuple(_symbols(list(definitions.values()), source)), tuple(imports), package)


def find_uses(language: str, source: bytes, name: str) -> list[Use]:
    """Where the code uses a name, leaving out comments, strings and the name's own definitions."""
    language = _dialect(language, source)
    root = _root(language, source)
    defining = {captured["name"].end_byte for captured in _matches(language, root) if "name" in captured}
    uses: dict[int, bool] = {}
    for match in re.finditer(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode(errors="replace")), source):
        node = root.descendant_for_byte_range(*match.span())
        if node and _NAME_NODE.fullmatch(node.type) and node.end_byte not in defining:
            line = node.start_point[0] + 1
            uses[line] = uses.get(line) or _is_called(node, source)
    return [Use(*use) for use in uses.items()]


def _root(language: str, source: bytes) -> Node:
    if language == "python":
        # At each line of a comment the grammar reads on to the comment's end, which takes quadratic time.
        source = _RUN_OF_COMMENTS.sub(lambda run: re.sub(rb"[^\n]", b" ", run[0]), source)
    return parse(language, source).root_node


def _dialect(language: str, source: bytes) -> str:
    """C and C++ headers share a suffix."""
    return "cpp" if language == "c" and _CPP_HEADER.search(source) else language


@cache
def _query(language: str) -> Query:
    return Query(grammar(language), LANGUAGES[language].query)


def _matches(language: str, root: Node) -> Iterator[dict[str, Node]]:
    cursor = QueryCursor(_query(language))
    cursor.set_max_start_depth(_DEEPEST_DEFINITION)
    for _, captures in sorted(cursor.matches(root), key=lambda match: match[0]):
        yield {label: nodes[0] for label, nodes in captures.items()}


def _definition(captured: dict[str, Node]) -> _Definition:
    kind = next(label for label in captured if label not in ("name", "owner") and not label.startswith("_"))
    *owners, name = _text(captured["name"]).replace(" ", "").split("::")
    if "owner" in captured:
        owners.append(_text(captured["owner"]))
    return _Definition(captured[kind], name, kind, ".".join(owner.partition("<")[0] for owner in owners))


def _symbols(definitions: list[_Definition], source: bytes) -> Iterator[Symbol]:
    around: list[tuple[int, Symbol]] = []
    for node, name, kind, owner in sorted(definitions, key=lambda found: (found.node.start_byte, -found.node.end_byte)):
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        outer = around[-1][1] if around else None
        is_method = kind == "function" and (owner or (outer and outer.kind in _TYPES))
        last_row, last_column = node.end_point
        symbol = Symbol(
            name=name,
            kind="method" if is_method else kind,
            signature=_signature(node, kind, source),
            path="",
            first_line=_first_line(node),
            last_line=last_row + (1 if last_column else 0),
            parent=".".join(filter(None, (outer.qualified_name if outer else "", owner))),
        )
        if name:
            around.append((node.end_byte, symbol))
            yield symbol


def _first_line(node: Node) -> int:
    parent = node.parent
    decorated = parent is not None and parent.type in ("decorated_definition", "template_declaration")
    return (parent if parent and decorated else node).start_point[0] + 1


def _signature(node: Node, kind: str, source: bytes) -> str:
    """The definition up to its body, on one line."""
    body = None if kind == "variable" else _body(node)
    limit = _LONGEST_VALUE if kind == "variable" else _LONGEST_SIGNATURE
    end = node.end_byte
    if body:
        before = body.prev_sibling
        while before and "comment" in before.type:
            before = before.prev_sibling
        end = before.end_byte if before else body.start_byte
    text = source[node.start_byte : min(end, node.start_byte + 4 * limit)].decode(errors="replace")
    if not body and kind != "function":
        text = text.partition("\n")[0]
    return " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" :;{")[:limit]


def _body(node: Node) -> Node | None:
    value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    named = node.child_by_field_name("body") or value.child_by_field_name("body")
    return named or next((child for child in node.children if child.type.endswith("_body")), None)


def _is_called(name: Node, source: bytes) -> bool:
    if _ARGUMENTS.match(source, name.end_byte):
        return True
    call = name.parent  # Ruby needs no parentheses.
    return call is not None and call.type == "call" and call.child_by_field_name("method") == name


def _text(node: Node | None) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split()) if node else ""
