"""The little that can be worked out about values without running anything."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace

from gates.tamper.syntax.node import FALSE, NOTHING, NULL, TRUE, Node, listed, number, op, string

Bindings = dict[str, Node]

# A larger value stays behind its name: each reuse would double the size of the next.
_MAX_VALUE_SIZE = 300
_NEVER_BOUND = frozenset({"assert", "require", "expect", "t", "_"})
_COMPARE: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITE = {"==": "!=", "<": ">=", ">": "<=", "in": "not in"}
_OPPOSITE |= {second: first for first, second in _OPPOSITE.items()}
_COLLECTION_MAKERS = frozenset({"of", "asList", "arguments"})
_FILTERS = frozenset({"filter", "slice", "islice", "take", "skip", "limit", "sample", "step_by", "take_while"})
_SAME_VALUE = frozenset({"iter", "into_iter", "stream", "to_string", "to_owned", "into", "clone", "as_str", "copied"})


def truth(node: Node) -> bool | None:
    """Tell whether a value counts as true, where that is certain."""
    return node.text not in ("false", "null", "0", '""') if node.kind == "literal" else None


def negate(node: Node) -> Node:
    if (known := truth(node)) is not None:
        return FALSE if known else TRUE
    if node.kind == "op":
        if node.text == "not":
            return node.body
        if node.text in _OPPOSITE:
            return replace(node, text=_OPPOSITE[node.text])
        if node.text in ("and", "or"):
            return op("or" if node.text == "and" else "and", *map(negate, node.parts))
    return op("not", node)


def operands(node: Node, joined_by: str) -> list[Node]:
    is_joined = node.kind == "op" and node.text == joined_by
    return [operand for part in node.parts for operand in operands(part, joined_by)] if is_joined else [node]


def simplify(node: Node) -> Node:
    """Do one step of constant folding on a node whose parts are already simple."""
    if node.kind == "op" and node.parts:
        return _fold(node)
    if node.kind == "attr" and node.body.kind == "row":
        return _cell(node.body, string(node.text)) or node
    if node.kind == "index" and len(node.parts) == 2:
        return _element(*node.parts) or node
    if node.kind == "call":
        return _plain_call(node)
    if node.kind == "list" and any(map(_is_spread, node.parts)):
        return node.holding(item for part in node.parts for item in (part.body.parts if _is_spread(part) else [part]))
    return node


def _is_spread(item: Node) -> bool:
    """Recognise `*rows` or `...rows`, where the rows are written out."""
    is_splat = item.kind == "other" and item.text in ("list_splat", "spread_element")
    return is_splat and item.body.kind == "list" and all(row.kind != "keyword" for row in item.body.parts)


def _fold(node: Node) -> Node:
    left, right = node.parts[0], node.body
    if node.text == "not":
        return negate(left)
    if node.text in ("and", "or"):
        neutral = node.text == "and"
        return right if decide(left) is neutral else left if decide(right) is neutral else node
    if node.text in ("&", "*") and len(node.parts) == 1:
        return left
    if node.text == "+" and left.string is not None and right.string is not None and len(node.parts) == 2:
        return string(left.string + right.string)
    if node.text == "+" and left.kind == right.kind == "list" and len(node.parts) == 2:
        return left.holding([*left.parts, *right.parts])
    return node


def decide(condition: Node) -> bool | None:
    """Evaluate a condition that compares constants."""
    if condition.kind != "op" or len(condition.parts) != 2:
        return truth(condition)
    left, right = condition.parts
    if condition.text in ("and", "or"):
        outcomes, deciding = {decide(left), decide(right)}, condition.text == "or"
        return deciding if deciding in outcomes else None if None in outcomes else not deciding
    if condition.text in ("==", "!=") and left.kind == right.kind == "literal":
        # A field that a Go row leaves out is null here, and stands for its type's zero.
        are_zero = "null" in (left.text, right.text) and not truth(left) and not truth(right)
        return (are_zero or left.text == right.text) == (condition.text == "==")
    if condition.text in _COMPARE and left.number is not None and right.number is not None:
        return _COMPARE[condition.text](left.number, right.number)
    return None


def _plain_call(node: Node) -> Node:
    receiver = node.receiver
    if node.name in _SAME_VALUE and not node.arguments and receiver.kind in ("list", "row", "literal"):
        return receiver
    if node.parts[0].code == "dict" and not node.arguments:
        return Node("list", "", node.parts[1:], node.line)
    if node.name in ("list", "tuple") and len(node.parts) == 2 and node.body.kind == "list":
        return node.body
    is_factory = node.name in _COLLECTION_MAKERS and receiver.name[:1].isupper()
    if is_factory or node.name == "param" or node.parts[0].code == "arguments":
        marks = node.keyword("marks")
        values = node.arguments[0] if node.name == "param" and len(node.arguments) == 1 else listed(node.arguments)
        return Node("marked", "", (marks, values), node.line) if marks else values
    return node


def _element(owner: Node, key: Node) -> Node | None:
    if owner.kind == "row":
        return _cell(owner, key)
    bounds = re.fullmatch(r"(-?\d*):(-?\d*)", key.text) if key.kind == "other" and owner.kind == "list" else None
    if bounds is None:
        return None
    return owner.holding(owner.parts[slice(*(int(bound) if bound.strip("-") else None for bound in bounds.groups()))])


def _cell(row: Node, key: Node) -> Node | None:
    if key.string is not None and any(part.kind == "keyword" for part in row.parts):
        return as_row(row.keyword(key.string) or NULL)
    index = int(key.number) if key.number is not None else -1
    return as_row(row.parts[index]) if 0 <= index < len(row.parts) else None


def as_row(value: Node) -> Node:
    """Mark a list as a table's row. Nothing writes to a row, so its cells can be looked up."""
    return replace(value, kind="row") if value.kind == "list" else value


def rows_of(iterable: Node) -> list[Node] | None:
    """List the values that a loop takes, where they are written out."""
    if iterable.kind in ("list", "row"):
        return [string(item.text) if item.kind == "keyword" else item for item in iterable.parts]
    if iterable.kind != "call":
        return None
    source = iterable.body if iterable.arguments else iterable.receiver
    if iterable.name == "range" and [argument.text for argument in iterable.arguments] == ["0"]:
        return []
    if iterable.name in ("enumerate", "items", "entries") and source.kind in ("list", "row"):
        return [_entry(item) for item in source.parts]
    if iterable.name == "values" and source.kind in ("list", "row"):
        return [item.body if item.kind == "keyword" else item for item in source.parts]
    if iterable.name == "slice" and iterable.receiver.kind == "list":
        bounds = [int(bound.number) for bound in iterable.arguments if bound.number is not None]
        return list(iterable.receiver.parts[slice(*[*bounds, None, None][:2])])
    return None


def is_filtered(iterable: Node) -> bool:
    """Tell whether a loop is given only part of a collection."""
    if iterable.kind == "index":
        return iterable.body.kind == "other" and ":" in iterable.body.text and iterable.body.text not in (":", "::-1")
    if iterable.name in ("enumerate", "list", "sorted") and iterable.arguments:
        return is_filtered(iterable.arguments[0])
    has_condition = any(part.text == "if_clause" for part in iterable.parts)
    return has_condition or any(link.kind == "call" and link.name in _FILTERS for link in iterable.chain())


def _entry(item: Node) -> Node:
    # The position is left unknown: taking a row out must not make every later row look changed.
    key, value = (string(item.text), item.body) if item.kind == "keyword" else (Node("name", "index"), item)
    return Node("list", "", (key, value), item.line)


def bind(bindings: Bindings, target: Node, value: Node) -> None:
    if target.kind == "name":
        is_table = value.kind in ("list", "row") and value.size < 100 * _MAX_VALUE_SIZE
        # An empty collection is about to be filled, so it says nothing about the name.
        is_unknown = value is NOTHING or value.text == "update" or (value.kind == "list" and not value.parts)
        if is_unknown or target.text in _NEVER_BOUND or (value.size > _MAX_VALUE_SIZE and not is_table):
            bindings.pop(target.text, None)
        else:
            bindings[target.text] = value
    elif target.kind == "list":
        whole = as_row(value)
        for index, part in enumerate(target.parts):
            if part.kind == "keyword":
                bind(bindings, part.body, simplify(Node("attr", part.text, (whole,))))
            else:
                bind(bindings, part, simplify(Node("index", "", (whole, number(index)))))


def forget_assigned(bindings: Bindings, code: Node) -> None:
    """Forget the names that some code sets, since it may or may not have run."""
    for name in _assigned(code):
        bindings.pop(name, None)


def forget_constants(bindings: Bindings, function: Node) -> None:
    """Forget the constants that a function sets, such as a flag or a counter."""
    for name in _assigned(function):
        if bindings.get(name, NOTHING).kind == "literal":
            del bindings[name]


def _assigned(code: Node) -> set[str]:
    targets = (node.parts[0] for node in code.find("assign"))
    return {name for target in targets if target.kind in ("name", "list") for name in target.names}
