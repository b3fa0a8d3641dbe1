"""Java: JUnit 3 to 5, TestNG, AssertJ, Hamcrest, Truth and Mockito."""

import csv
import re
from collections.abc import Iterator

from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.syntax import lowering
from gates.tamper.syntax.lowering import Lowering, Raw, children_of, field_of, text_of
from gates.tamper.syntax.node import (
    FALSE,
    NOTHING,
    NULL,
    TRUE,
    Node,
    block,
    call,
    declare_group,
    declare_test,
    expecting,
    hide,
    listed,
    name,
    number,
    over,
    skip,
    string,
)

_TEST_MARKS = ("Test", "ParameterizedTest", "RepeatedTest", "RetryingTest", "TestFactory", "TestTemplate", "Property")
_HOOK_MARK = re.compile(r"(?:Before|After)(?:Each|All|Class|Method)?")
_CONDITION_MARK = re.compile(r"(?:Enabled|Disabled)\w+")


def _with_modifiers(shape: lowering.Shape) -> lowering.Shape:
    def lowered(lower: Lowering, raw: Raw) -> Node:
        modifiers = [child for group in children_of(raw, "modifiers") for child in group.children]
        marks = (lower(mark) if mark.is_named else name(mark.type) for mark in modifiers)
        return lowering.marked(shape(lower, raw), marks)

    return lowered


def _invocation(lower: Lowering, raw: Raw) -> Node:
    callee = lowering.attribute(lower.field(raw, "object"), text_of(field_of(raw, "name")).rpartition(".")[2])
    return Node("call", "", (callee, *lower.children(field_of(raw, "arguments"))))


def _creation(lower: Lowering, raw: Raw) -> Node:
    members = [member for body in children_of(raw, "class_body") for member in lower.children(body)]
    return Node("call", "", (lower.field(raw, "type"), *lower.children(field_of(raw, "arguments")), *members))


def _catch(lower: Lowering, raw: Raw) -> Node:
    kinds = children_of(children_of(raw)[0], "catch_type")
    caught = lowering.one_or_list(lower.children(kinds[0])) if kinds else NOTHING
    return Node("catch", "", (caught, lower.field(raw, "body")))


_SHAPES = lowering.shapes(
    {
        "class_declaration": _with_modifiers(lowering.class_),
        "method_declaration": _with_modifiers(lowering.function),
        "method_invocation annotation marker_annotation": _invocation,
        "object_creation_expression": _creation,
        "catch_clause": _catch,
        "local_variable_declaration field_declaration": lambda lower, raw: block(
            map(lower, raw.children_by_field_name("declarator"))
        ),
        "enhanced_for_statement": lowering.fields("loop", "name", "value", "body"),
        "for_statement": lambda lower, raw: lowering.counting_loop(
            *(lower.field(raw, part) for part in ("init", "condition", "update", "body"))
        ),
        "formal_parameter": lambda lower, raw: lower.field(raw, "name"),
        "resource": lowering.fields("assign", "name", "value"),
        "class_literal cast_expression array_creation_expression": lowering.inner,
    }
)


def _outline(source: ParsedFile) -> list[Node]:
    is_junit5 = "org.junit.jupiter" in source.text
    order = [Node("tag", "message-first")] if not is_junit5 and "testng" not in source.text else []
    return [*order, *(_group(node, is_junit5=is_junit5) for node in source.module.parts if node.kind == "class")]


def _group(node: Node, *, is_junit5: bool, is_inner: bool = False) -> Node:
    modifiers = {mark.name for mark in node.marks}
    is_junit3 = any(base.name == "TestCase" for base in node.parts[0].parts)
    plain, hooks, tests = [], [], []
    for member in node.body.parts:
        if member.kind == "class":
            tests.append(_group(member, is_junit5=is_junit5, is_inner=True))
        elif member.kind != "function":
            plain.append(member)
        elif member.mark(*_TEST_MARKS) or (is_junit3 and member.text.startswith("test")):
            tests.append(_test(member))
        else:
            plain.append(member)
            if member.text == "setUp" or any(_HOOK_MARK.fullmatch(mark.name) for mark in member.marks):
                hooks.append(Node("hook", "", (member.body,), member.line))
    if "abstract" in modifiers:
        hooks.append(hide("its class is abstract", node.line))
    if is_inner and modifiers.isdisjoint({"Nested", "RunWith"}) and (is_junit5 or "static" not in modifiers):
        hooks.append(hide("its inner class is not marked @Nested", node.line))
    return declare_group(node.text, node.line, [*_effects(node), *plain, *hooks, *tests])


def _test(method: Node) -> Node:
    body, parameters = method.body, method.parts[0]
    for mark in method.marks:
        if error := mark.keyword("expected", "expectedExceptions"):
            body = expecting(call("raises", error, line=mark.line), body)
    if rows := [table for mark in method.marks if (table := _table(mark, method.text))]:
        joined = rows[0] if len(rows) == 1 else listed(row for table in rows for row in table.parts)
        body = over(lowering.one_or_list(parameters.parts), joined, body)
    unseen = [mark for mark in method.marks if mark.name in ("private", "static")]
    hidden = [hide(f"it is {mark.name}", method.line) for mark in unseen]
    return declare_test(method.text, method.line, [*hidden, *_effects(method), body])


def _effects(definition: Node) -> Iterator[Node]:
    for mark in definition.marks:
        if mark.name in ("Disabled", "Ignore") or (mark.keyword("enabled") or TRUE).text == "false":
            yield skip(mark.line)
        elif _CONDITION_MARK.fullmatch(mark.name):
            yield skip(mark.line, mark)
        elif mark.name == "RetryingTest" or mark.keyword("retryAnalyzer", "successPercentage"):
            yield Node("retry", line=mark.line)
        elif mark.name in ("Tag", "Category") and mark.arguments:
            yield Node("tag", mark.body.string or mark.body.name)


def _table(mark: Node, test: str) -> Node | None:
    given = mark.keyword("value", "textBlock", "ints", "longs", "doubles", "strings", "chars", "booleans")
    values = given or next(iter(mark.arguments), NOTHING)
    items = values.parts if values.kind == "list" else (values,)
    match mark.name:
        case "EnumSource" if (mark.keyword("mode") or NOTHING).name == "EXCLUDE":
            return call("filter", values)
        case "EnumSource":
            chosen = mark.keyword("names")
            return (chosen if chosen.kind == "list" else listed([chosen])) if chosen else call("values", values)
        case "ValueSource" if given:
            return listed(items)
        case "NullSource" | "EmptySource" | "NullAndEmptySource":
            return listed(value for word, value in (("Null", NULL), ("Empty", string(""))) if word in mark.name)
        case "MethodSource":
            return call(items[0].string or test) if items else None
        case "Test" if provider := mark.keyword("dataProvider"):
            return call(provider.string or provider.name)
        case "CsvSource":
            lines = [line for item in items for line in (item.string or "").splitlines() if line.strip()]
            delimiter = (mark.keyword("delimiter", "delimiterString") or NOTHING).string or ","
            rows = csv.reader(lines, delimiter=delimiter[0], quotechar="'", skipinitialspace=True)
            return listed(lowering.one_or_list(tuple(_cell(cell.strip()) for cell in row)) for row in rows)
    return None


def _cell(text: str) -> Node:
    if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", text):
        return number(float(text))
    return {"true": TRUE, "false": FALSE}.get(text) or string(text)


JAVA = Language("java", _SHAPES, _outline)
