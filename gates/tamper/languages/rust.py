"""Rust: #[test] functions in test files and in inline modules, with rstest and test-case tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.syntax import lowering
from gates.tamper.syntax.lowering import Lowering, Raw, children_of, field_of, text_of
from gates.tamper.syntax.node import (
    FALSE,
    NOTHING,
    TRUE,
    Node,
    block,
    call,
    declare_group,
    declare_test,
    expecting,
    listed,
    op,
    over,
    skip,
    when,
)

_TEST_MARKS = frozenset({"test", "rstest", "test_case", "wasm_bindgen_test", "quickcheck"})


def _items(lower: Lowering, raw: Raw) -> Node:
    """Lower a list of items, turning the attributes before each into its marks."""
    items, marks = [], []
    for child in children_of(raw):
        node = lower(child)
        if child.type == "attribute_item":
            marks.append(node)
        elif child.type == "inner_attribute_item":
            items.append(Node("mark", "", (node,), node.line))
        else:
            is_definition = node.kind in ("function", "class")
            items.append(lowering.marked(node, marks) if is_definition else _conditional(marks, node))
            marks = []
    return block(lowering.statements(items))


def _conditional(marks: list[Node], statement: Node) -> Node:
    """Turn `#[cfg(test)] return 1;` into `if cfg!(test) { return 1; }`."""
    for mark in marks:
        if mark.name == "cfg" and statement is not NOTHING:
            statement = when(mark if _needs_test(mark) else _enabled([mark]), statement)
    return statement


def _token_arguments(lower: Lowering, tokens: Raw | None) -> tuple[Node, ...]:
    """Parse the inside of a macro or attribute again as a list, since the grammar leaves it as tokens."""
    if tokens is None:
        return ()
    parsed = lower.source(f"const _: _ = [{text_of(tokens)[1:-1]}\n];", lower.line(tokens))
    values = next(iter(parsed.find("list")), parsed)
    return tuple(lowering.keyed(*value.parts) if value.kind == "assign" else value for value in values.parts)


def _macro(lower: Lowering, raw: Raw) -> Node:
    macro = lower.field(raw, "macro")
    tokens = next(iter(children_of(raw, "token_tree")), None)
    if tokens and macro.name.startswith(("proptest", "quickcheck")):  # Functions, but for their parameters.
        functions = re.sub(r"(fn \w+)\(.*\)(?=.*\{)", r"\1()", text_of(tokens)[1:-1])
        return lower.source(functions, lower.line(tokens))
    arguments = _token_arguments(lower, tokens)
    return listed(arguments) if macro.name == "vec" else call(macro.name, *arguments)


def _attribute(lower: Lowering, raw: Raw) -> Node:
    value = lowering.statements([lower.field(raw, "value")])
    return Node("call", "", (lower(children_of(raw)[0]), *value, *_token_arguments(lower, field_of(raw, "arguments"))))


def _match(lower: Lowering, raw: Raw) -> Node:
    subject, chain = lower.field(raw, "value"), NOTHING
    for arm in reversed(children_of(field_of(raw, "body"), "match_arm")):
        body = block([lower.field(arm, "value")])
        fits = call("matches", subject, lower.field(arm, "pattern"))
        chain = body if chain is NOTHING else when(fits, body, chain, lower.line(arm))
    return chain


def _method(value: Node, method: str) -> Node:
    return Node("call", "", (Node("attr", method, (value,)),))


def _call(lower: Lowering, raw: Raw) -> Node:
    """Lower a call. `expect("why")` becomes `unwrap()`, since the message is no input of the test."""
    invocation = lowering.invocation(lower, raw)
    is_unwrap = invocation.name in ("expect", "expect_err") and invocation.receiver is not NOTHING
    return _method(invocation.receiver, invocation.name.replace("expect", "unwrap")) if is_unwrap else invocation


def _let(lower: Lowering, raw: Raw) -> Node:
    pattern, value = lower.field(raw, "pattern"), lower.field(raw, "value")
    if value.kind == "function" and pattern.kind == "name":
        return replace(value, text=pattern.text)
    if pattern.text == "_" and value.kind == "call" and value.name not in ("unwrap", "unwrap_err", "catch_unwind"):
        return _method(value, "ok")  # Either throws the error away.
    binding = Node("assign", "", (pattern, value), lower.line(raw))
    otherwise = lower.field(raw, "alternative")
    if otherwise is NOTHING:
        return binding
    return block([when(op("not", call("matches", value, pattern)), otherwise, line=binding.line), binding])


def _container(lower: Lowering, raw: Raw) -> Node:
    body = lower.field(raw, "body")
    return Node("class", text_of(field_of(raw, "name")), (listed([]), listed([]), body))


_SHAPES = lowering.shapes(
    {
        "block declaration_list": _items,
        "macro_invocation": _macro,
        "attribute": _attribute,
        "match_expression": _match,
        "let_declaration": _let,
        "call_expression": _call,
        "try_expression": lambda lower, raw: _method(lowering.inner(lower, raw), "unwrap"),
        "mod_item impl_item struct_item enum_item trait_item": _container,
        "macro_definition": lambda lower, raw: Node("macro", text_of(field_of(raw, "name"))),
        "for_expression": lowering.fields("loop", "pattern", "value", "body"),
        "let_condition": lambda lower, raw: call("matches", lower.field(raw, "value"), lower.field(raw, "pattern")),
        "tuple_struct_pattern": lowering.every_child("call"),
        "parameter": lambda lower, raw: lower.field(raw, "pattern"),
        "generic_function": lambda lower, raw: lower.field(raw, "function"),
        "struct_expression": lambda lower, raw: Node(
            "list", lower.field(raw, "name").name, lower.children(field_of(raw, "body"))
        ),
        "attribute_item inner_attribute_item reference_expression match_pattern": lowering.inner,
        "type_cast_expression": lowering.inner,
    }
)


def _outline(source: ParsedFile) -> list[Node]:
    return _members(source.module.parts, are_helpers="tests" in source.path.removesuffix(".rs").split("/"))


def _members(items: Iterable[Node], *, are_helpers: bool) -> list[Node]:
    """List a module's tests and helpers. Functions outside a test module are the code under test, and are left out."""
    plain, tests = [], []
    for item in items:
        if item.kind == "mark":
            plain.append(skip(item.line, op("not", _enabled(item.parts))))
        elif item.kind == "macro" and item.text.startswith("assert"):
            plain.append(Node("mock", item.text))
        elif item.kind == "class" and item.text:
            members = _members(item.body.parts, are_helpers=are_helpers or is_test_only(item))
            tests.append(declare_group(item.text, item.line, [*_effects(item), *members]))
        elif item.kind == "function" and item.mark(*_TEST_MARKS):
            tests.append(_test(item))
        elif are_helpers:
            plain.append(item)
    return [*plain, *tests]


def is_test_only(item: Node) -> bool:
    """Tell whether an item is compiled for tests alone."""
    return item.kind in ("function", "class") and (bool(item.mark(*_TEST_MARKS)) or any(map(_needs_test, item.marks)))


def _needs_test(mark: Node) -> bool:
    negated = {word for node in mark.find("call") if node.name == "not" for word in node.names}
    return mark.name == "cfg" and "test" in mark.names - negated


def _test(function: Node) -> Node:
    body, parameters = function.body, listed(part for part in function.parts[0].parts if part.kind == "name")
    for mark in function.marks:
        if mark.name == "should_panic":
            message = [Node("keyword", "match", (part.body if part.parts else part,)) for part in mark.parts[1:]]
            body = expecting(call("raises", *message, line=mark.line), body)
    cases = [mark for mark in function.marks if mark.chain()[0].name in ("case", "test_case")]
    if cases:
        body = over(parameters, listed(listed(case.arguments) for case in cases), body)
    return declare_test(function.text, function.line, [*_effects(function), body])


def _effects(item: Node) -> Iterator[Node]:
    for mark in item.marks:
        if mark.name == "ignore":
            yield skip(mark.line)
        elif mark.name == "cfg":
            yield skip(mark.line, op("not", _enabled([mark])))
        elif mark.name == "cfg_attr" and "ignore" in mark.names and mark.arguments:
            yield skip(mark.line, _condition(mark.arguments[0]))


def _enabled(marks: Iterable[Node]) -> Node:
    return _condition(call("all", *(part for mark in marks if mark.name == "cfg" for part in mark.parts[1:])))


def _condition(predicate: Node) -> Node:
    """Evaluate a cfg predicate as far as a test build decides it."""
    if predicate.kind in ("assign", "keyword"):
        return call(predicate.text or predicate.parts[0].text, predicate.body)
    if predicate.kind != "call":
        return {"test": TRUE, "FALSE": FALSE}.get(predicate.text, predicate)
    operands = [_condition(part) for part in predicate.parts[1:]]
    if predicate.name == "not" and operands:
        return op("not", operands[0])
    operator, result = ("and", TRUE) if predicate.name == "all" else ("or", FALSE)
    for operand in operands:
        result = op(operator, result, operand)
    return result


RUST = Language("rust", _SHAPES, _outline)
