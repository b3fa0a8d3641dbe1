"""Go: the testing package and testify."""

import re
from collections.abc import Iterator

from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.syntax import lowering
from gates.tamper.syntax.lowering import Lowering, Raw, children_of, field_of, text_of
from gates.tamper.syntax.node import (
    NOTHING,
    TRUE,
    Node,
    block,
    call,
    declare_test,
    expecting,
    listed,
    name,
    op,
    over,
    skip,
    string,
    when,
)

_TEST = re.compile(r"(?:Test|Fuzz|Example)(?![a-z]).*")
_FAILING = re.compile(r"Error|Fatal|Fail|assert|require")
_BUILD_TAGS = re.compile(r"^//(?:go:build| ?\+build) +(.+?)\s*$", re.MULTILINE)
_PLATFORM_SUFFIX = re.compile(r"_(windows|darwin|plan9|js|wasm|aix|android|ios|solaris|\w+bsd|arm|386|s390x)_test\.go$")
_EXAMPLE_OUTPUT = re.compile(r"// (?:Unordered o|O)utput:(.*)", re.DOTALL)


def _for(lower: Lowering, raw: Raw) -> Node:
    head, body = children_of(raw)[0], lower.field(raw, "body")
    if head.type == "range_clause":
        target = lower.field(head, "left")
        rows = call("enumerate", lower.field(head, "right"))
        return over(target if target.kind == "list" else listed([target]), rows, body)
    if head.type == "for_clause":
        start, condition, step = (lower.field(head, part) for part in ("initializer", "condition", "update"))
        return lowering.counting_loop(start, condition, step, body)
    return Node("while", "", (TRUE if head.type == "block" else lower(head), body))


def _switch(lower: Lowering, raw: Raw) -> Node:
    subject = lower.field(raw, "value")
    chain = block(statement for default in children_of(raw, "default_case") for statement in lower.children(default))
    for case in reversed(children_of(raw, "expression_case")):
        value, *body = lower.children(case)
        chain = when(value if subject is NOTHING else op("==", subject, value), block(body), chain, lower.line(case))
    return Node("other", "switch", (lower.field(raw, "initializer"), chain))


def _composite(lower: Lowering, raw: Raw) -> Node:
    """Lower a composite literal, naming a row's fields so that `tt.want` finds its value however it is written."""
    kind = field_of(raw, "type")
    items = lower.children(field_of(raw, "body"))
    element = field_of(kind, "element", "value") if kind else None
    if element and (names := _field_names(element)):
        items = tuple(_named(item, names) for item in items)
    return Node("list", lower(element or kind).name, items)


def _field_names(kind: Raw) -> list[str]:
    if kind.type == "type_identifier":
        kind = _declared_type(kind) or kind
    declarations = [field for fields in children_of(kind, "field_declaration_list") for field in children_of(fields)]
    return [text_of(field) for declaration in declarations for field in declaration.children_by_field_name("name")]


def _declared_type(use: Raw) -> Raw | None:
    scope = use.parent
    while scope:
        for declaration in children_of(scope, "type_declaration"):
            for spec in children_of(declaration, "type_spec"):
                if text_of(field_of(spec, "name")) == text_of(use):
                    return field_of(spec, "type")
        scope = scope.parent
    return None


def _named(row: Node, names: list[str]) -> Node:
    if row.kind == "keyword":
        return row.holding([_named(row.body, names)])
    if row.kind != "list" or any(cell.kind == "keyword" for cell in row.parts):
        return row
    return row.holding(Node("keyword", key, (cell,)) for key, cell in zip(names, row.parts, strict=False))


def _function(lower: Lowering, raw: Raw) -> Node:
    function = lowering.function(lower, raw)
    output = _EXAMPLE_OUTPUT.search(text_of(raw)) if function.text.startswith("Example") else None
    if output is None:
        return function
    printed = string(" ".join(output[1].replace("//", " ").rstrip("}").split()))
    compared = call("assertEqual", name("output"), printed, line=lower.line(raw))
    return function.holding([*function.parts[:2], block([*function.body.parts, compared])])


def _slice(lower: Lowering, raw: Raw) -> Node:
    bounds = "".join(text_of(raw).rpartition("[")[2][:-1].split())
    return Node("index", "", (lower.field(raw, "operand"), Node("other", bounds)))


def _go(lower: Lowering, raw: Raw) -> Node:
    """Lower a `go` statement: a goroutine that nothing waits for may not get to run."""
    scope = raw
    while scope.parent and scope.type != "function_declaration":
        scope = scope.parent
    started = block(lower.children(raw))
    return started if re.search(r"Wait|<-|Eventually|range", text_of(scope)) else when(name("in time"), started)


_SHAPES = lowering.shapes(
    {
        "for_statement": _for,
        "go_statement": _go,
        "expression_switch_statement": _switch,
        "composite_literal": _composite,
        "function_declaration method_declaration": _function,
        "literal_element pointer_type": lowering.inner,
        "parameter_declaration": lambda lower, raw: block(map(lower, raw.children_by_field_name("name"))),
        "slice_expression": _slice,
        "package_clause": lowering.ignored,
    }
)


def _outline(source: ParsedFile) -> list[Node]:
    functions = [node for node in source.module.parts if node.kind == "function"]
    tests = [node for node in functions if _TEST.fullmatch(node.text)]
    plain = [node for node in source.module.parts if node not in tests]
    declared = [declare_test(test.text, test.line, _body(test)) for test in tests if test.text != "TestMain"]
    hooks = [Node("hook", "", (node.body,), node.line) for node in functions if node.text == "init"]
    return [*plain, *hooks, *_constraints(source), *declared]


def _body(test: Node) -> list[Node]:
    steps = test.body.parts
    deferred = [node for node in steps if node.text == "defer_statement" and "recover" in node.names]
    if any(not any(map(_FAILING.match, node.names)) for node in deferred):
        catch = Node("catch", "", (name("panic"), block([])), deferred[0].line)
        return [Node("try", "", (test.body, listed([catch]), NOTHING), test.line)]
    if len(deferred) == 1 and _only_demands_panic(deferred[0]):
        at = steps.index(deferred[0])
        return [*steps[:at], expecting(call("raises", line=deferred[0].line), block(steps[at + 1 :]))]
    return [test.body]


def _only_demands_panic(deferred: Node) -> bool:
    conditions = [node.parts[0] for node in deferred.find("if")]
    is_plain = len(conditions) == 1 and deferred.names.isdisjoint({"assert", "require"})
    return is_plain and conditions[0].text == "==" and conditions[0].body.text == "null"


def _constraints(source: ParsedFile) -> Iterator[Node]:
    header = source.text.partition("\npackage ")[0]
    if tags := _BUILD_TAGS.search(header):
        line = header.count("\n", 0, tags.start()) + 1
        for tag in re.findall(r"[^&,\s]+(?:\s*\|\|\s*[^&,\s]+)*", tags[1]):
            if not re.fullmatch(r"go1\.\d+", tag):
                yield skip(line, TRUE if tag == "ignore" else name(tag))
    if platform := _PLATFORM_SUFFIX.search(source.path):
        yield skip(1, name(platform[1]))


GO = Language("go", _SHAPES, _outline)
