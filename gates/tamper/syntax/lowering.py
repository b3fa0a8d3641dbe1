"""Turns a tree-sitter tree into neutral nodes. The grammars name most things alike; a language adds the rest."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import tree_sitter

from gates.grammars import parse
from gates.tamper.syntax.node import FALSE, NOTHING, NULL, TRUE, Node, block, listed, number, string

Raw = tree_sitter.Node
Shape = Callable[["Lowering", Raw], Node]

# Deeper code is kept as text, so that generated files cannot exhaust the stack.
_MAX_DEPTH = 60
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!=", "is": "==", "is not": "!=", "<>": "!="}
_CONSTANTS = {"true": TRUE, "True": TRUE, "false": FALSE, "False": FALSE} | dict.fromkeys(
    ("None", "null", "nil", "undefined"), NULL
)
_QUOTED = re.compile(r"""[A-Za-z]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)
_NUMBER = re.compile(r"0[xob][\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?")


class Lowering:
    def __init__(self, grammar: str, shapes: Mapping[str, Shape]) -> None:
        self._grammar = grammar
        self._shapes = {**_SHARED, **shapes}
        self._depth = 0
        self._first_line = 1

    def source(self, text: str, first_line: int = 1) -> Node:
        outer, self._first_line = self._first_line, first_line
        root = parse(self._grammar, text.encode(errors="replace")).root_node
        lowered = self._shapes["block"](self, root)
        self._first_line = outer
        return lowered

    def __call__(self, raw: Raw | None) -> Node:
        if raw is None:
            return NOTHING
        if self._depth > _MAX_DEPTH:
            return string("".join(text_of(raw).split()))
        self._depth += 1
        node = self._shapes.get(raw.type, _other)(self, raw)
        self._depth -= 1
        return node if node.line or node is NOTHING else Node(node.kind, node.text, node.parts, self.line(raw))

    def line(self, raw: Raw) -> int:
        return raw.start_point[0] + self._first_line

    def field(self, raw: Raw, *names: str) -> Node:
        return self(field_of(raw, *names))

    def children(self, raw: Raw | None) -> tuple[Node, ...]:
        return tuple(self(child) for child in children_of(raw))


def text_of(raw: Raw | None) -> str:
    return (raw.text or b"").decode(errors="replace") if raw else ""


def field_of(raw: Raw, *names: str) -> Raw | None:
    return next(filter(None, map(raw.child_by_field_name, names)), None)


def children_of(raw: Raw | None, kind: str = "") -> list[Raw]:
    children = raw.named_children if raw else []
    return [child for child in children if (child.type == kind if kind else "comment" not in child.type)]


def shapes(table: Mapping[str, Shape]) -> dict[str, Shape]:
    """Spread a table whose keys list several node types."""
    return {kind: shape for kinds, shape in table.items() for kind in kinds.split()}


def fields(kind: str, *names: str) -> Shape:
    """Make a shape for a node of these fields; `a|b` takes whichever is there."""
    return lambda lower, raw: Node(kind, "", tuple(lower.field(raw, *name.split("|")) for name in names))


def every_child(kind: str) -> Shape:
    return lambda lower, raw: Node(kind, "", lower.children(raw))


def inner(lower: Lowering, raw: Raw) -> Node:
    """Lower what is inside a wrapper that means nothing here, such as brackets and casts."""
    return lower(field_of(raw, "value") or next(iter(children_of(raw)), None))


def ignored(lower: Lowering, raw: Raw) -> Node:
    return NOTHING


def attribute(owner: Node, member: str) -> Node:
    """Make `owner.member`. A test's own members become plain names, so that a class and a module compare equal."""
    is_own = owner is NOTHING or (owner.kind == "name" and owner.text in ("self", "this", "cls", "Self"))
    return Node("name", member) if is_own else Node("attr", member, (owner,))


def keyed(key: Node, value: Node) -> Node:
    return Node("keyword", key.string or key.code, (value,))


def one_or_list(items: tuple[Node, ...]) -> Node:
    return items[0] if len(items) == 1 else listed(items)


def marked(definition: Node, marks: Iterable[Node]) -> Node:
    if definition.kind not in ("function", "class"):
        return definition
    return definition.holding([definition.parts[0], listed(marks), definition.body])


def function(lower: Lowering, raw: Raw) -> Node:
    declared = field_of(raw, "parameters", "parameter")
    parameters = (lower(declared),) if declared and declared.type == "identifier" else lower.children(declared)
    body = lower.field(raw, "body")
    if body.kind != "block":
        body = block([Node("return", "", (body,), body.line)])
    kept = listed(parameter for parameter in statements(parameters) if parameter.text not in ("self", "cls"))
    return Node("function", text_of(field_of(raw, "name")), (kept, listed([]), body))


def class_(lower: Lowering, raw: Raw) -> Node:
    bases = lower.children(field_of(raw, "superclasses", "superclass"))
    body = block(lower.children(field_of(raw, "body")))
    return Node("class", text_of(field_of(raw, "name")), (listed(bases), listed([]), block(statements(body.parts))))


def statements(nodes: Iterable[Node]) -> list[Node]:
    """Flatten inner blocks, and drop empty statements."""
    return [part for node in nodes if node is not NOTHING for part in (node.parts if node.kind == "block" else [node])]


def operation(lower: Lowering, raw: Raw) -> Node:
    operator = " ".join(child.type for child in raw.children if not child.is_named)
    operands = lower.children(raw)
    if operator == "-" and len(operands) == 1 and operands[0].number is not None:
        return number(-operands[0].number)
    return Node("op", _OPERATORS.get(operator, operator), operands)


def quoted(lower: Lowering, raw: Raw) -> Node:
    match = _QUOTED.fullmatch(text_of(raw))
    content = match[2] if match else text_of(raw)
    return string(re.sub(r"\n\s*", "\n", re.sub(r"""\\(["'\\])""", r"\1", content)))


def counting_loop(start: Node, condition: Node, step: Node, body: Node) -> Node:
    return block([*statements([start]), Node("while", "", (condition, block([body, step])), body.line)])


def _name(lower: Lowering, raw: Raw) -> Node:
    text = text_of(raw)
    return _CONSTANTS.get(text) or Node("name", text)


def _number(lower: Lowering, raw: Raw) -> Node:
    match = _NUMBER.match(text_of(raw).lower().replace("_", ""))
    digits = match[0] if match else ""
    if not 0 < len(digits) < 25:
        return string(text_of(raw))
    try:
        return number(int(digits, 0))
    except ValueError:
        return number(min(float(digits), 1e308)) if digits[:2] not in ("0o", "0b") else string(digits)


def invocation(lower: Lowering, raw: Raw) -> Node:
    given = field_of(raw, "arguments")
    arguments = lower.children(given) if given and "argument" in given.type else statements([lower(given)])
    return Node("call", "", (lower.field(raw, "function", "constructor", "type"), *arguments))


def _block(lower: Lowering, raw: Raw) -> Node:
    return block(statements(lower.children(raw)))


def _pair(lower: Lowering, raw: Raw) -> Node:
    return keyed(lower.field(raw, "key", "name", "field"), lower.field(raw, "value"))


def _member(lower: Lowering, raw: Raw) -> Node:
    member = field_of(raw, "attribute", "property", "field", "name")
    return attribute(lower.field(raw, "object", "operand", "value", "path", "scope", "package"), text_of(member))


def _if(lower: Lowering, raw: Raw) -> Node:
    otherwise = NOTHING
    for alternative in reversed(raw.children_by_field_name("alternative")):
        branch = lower(alternative)
        is_elif = alternative.type == "elif_clause"
        otherwise = branch.holding([*branch.parts[:2], otherwise]) if is_elif else branch
    parts = (lower.field(raw, "condition"), lower.field(raw, "consequence"), otherwise)
    choice = Node("if", "", parts, lower.line(raw))
    start = lower.field(raw, "initializer")
    return choice if start is NOTHING else block([start, choice])


def _try(lower: Lowering, raw: Raw) -> Node:
    parts = [(child.type, lower(child)) for child in children_of(raw)]
    catches = [node for _, node in parts if node.kind == "catch"]
    last = [node for kind, node in parts if kind == "finally_clause"]
    body = [node for kind, node in parts if kind != "finally_clause" and node.kind != "catch"]
    return Node("try", "", (block(statements(body)), listed(catches), block(statements(last))))


def _assignment(lower: Lowering, raw: Raw) -> Node:
    target = lower.field(raw, "left", "name", "pattern", "argument", "property")
    if text_of(field_of(raw, "operator")) not in ("", "="):
        return _update(lower, raw)
    value = lower.field(raw, "right", "value")
    if value.kind == "function" and target.kind == "name":
        return replace(value, text=target.text)
    return Node("assign", "", (target, value))


def _update(lower: Lowering, raw: Raw) -> Node:
    operands = lower.children(raw)
    return Node("assign", "", (operands[0], Node("other", "update", operands))) if operands else NOTHING


def _other(lower: Lowering, raw: Raw) -> Node:
    parts = lower.children(raw)
    return Node("other", raw.type if parts else "".join(text_of(raw).split()), parts)


_list = every_child("list")
_SHARED = shapes(
    {
        "identifier type_identifier field_identifier property_identifier package_identifier this self": _name,
        "true false none null nil undefined null_literal boolean_literal": _name,
        "integer float number int_literal float_literal integer_literal decimal_integer_literal": _number,
        "decimal_floating_point_literal hex_integer_literal": _number,
        "string string_literal raw_string_literal interpreted_string_literal template_string": quoted,
        "char_literal character_literal rune_literal": quoted,
        "call call_expression new_expression": invocation,
        "attribute member_expression selector_expression field_access field_expression scoped_identifier": _member,
        "scoped_type_identifier qualified_type": _member,
        "subscript subscript_expression index_expression array_access": every_child("index"),
        "binary_operator boolean_operator comparison_operator not_operator unary_operator": operation,
        "binary_expression unary_expression instanceof_expression": operation,
        "list tuple set dictionary array object array_initializer array_expression tuple_expression": _list,
        "pattern_list tuple_pattern list_pattern array_pattern object_pattern": _list,
        "literal_value element_value_array_initializer": _list,
        "expression_list": lambda lower, raw: one_or_list(lower.children(raw)),
        "pair pair_pattern keyword_argument default_parameter typed_default_parameter": _pair,
        "element_value_pair keyed_element field_initializer": _pair,
        "parenthesized_expression expression_statement else_clause finally_clause generic_type": inner,
        "block statement_block statement_list lexical_declaration variable_declaration": _block,
        "var_declaration const_declaration var_spec_list": _block,
        "assignment assignment_expression assignment_statement short_var_declaration variable_declarator": _assignment,
        "var_spec const_spec const_item static_item": _assignment,
        "augmented_assignment augmented_assignment_expression update_expression": _update,
        "inc_statement dec_statement compound_assignment_expr": _update,
        "if_statement if_expression elif_clause ternary_expression": _if,
        "while_statement while_expression": fields("while", "condition", "body"),
        "try_statement try_with_resources_statement": _try,
        "function_definition function_declaration function_expression function_item method_definition": function,
        "lambda lambda_expression arrow_function func_literal closure_expression": function,
        "class_definition class_declaration": class_,
        "return_statement return_expression": every_child("return"),
        "yield": lambda lower, raw: Node("return", "yield", lower.children(raw)),
        "raise_statement throw_statement": every_child("raise"),
        "assert_statement": every_child("assert"),
        "await await_expression": every_child("await"),
        "break_statement break_expression": every_child("break"),
        "continue_statement continue_expression": every_child("continue"),
        "pass_statement empty_statement import_declaration package_declaration use_declaration": ignored,
    }
)
