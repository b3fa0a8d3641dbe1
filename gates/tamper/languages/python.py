"""Python: pytest and unittest."""

import re
from collections.abc import Iterable, Iterator

from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.syntax import lowering
from gates.tamper.syntax.lowering import Lowering, Raw, children_of, field_of
from gates.tamper.syntax.node import (
    NOTHING,
    TRUE,
    Node,
    block,
    call,
    declare_group,
    declare_test,
    hide,
    listed,
    name,
    op,
    over,
    skip,
    string,
)

_SET_UP = re.compile(r"(?:async)?(?:set_?up|tear_?down)(?:_?(?:class|module|method|function|testdata))?", re.I)
_SKIP_MARK = re.compile(r"skip|xfail|expected_?failure|^requires?_|^needs_|_only$", re.I)


def _decorated(lower: Lowering, raw: Raw) -> Node:
    definition = lower.field(raw, "definition")
    own = definition.marks if definition.kind == "function" else ()
    return lowering.marked(definition, [*map(lower, children_of(raw, "decorator")), *own])


def _function(lower: Lowering, raw: Raw) -> Node:
    function = lowering.function(lower, raw)
    return lowering.marked(function, [name("async")]) if raw.children[0].type == "async" else function


def _except(lower: Lowering, raw: Raw) -> Node:
    caught = lower.field(raw, "value")
    return Node("catch", "", (caught.body if caught.kind == "assign" else caught, lower(children_of(raw)[-1])))


def _with(lower: Lowering, raw: Raw) -> Node:
    items = [item for clause in children_of(raw, "with_clause") for item in lower.children(clause)]
    return Node("with", "", (listed(items), lower.field(raw, "body")))


def _import(lower: Lowering, raw: Raw) -> Node:
    """Lower `import a as b` to an assignment, so that the alias hides no skip mark or assertion."""
    aliases = children_of(raw, "aliased_import")
    pairs = [(lower.field(alias, "alias"), lowering.text_of(field_of(alias, "name"))) for alias in aliases]
    return block(Node("assign", "", (alias, name(real.rpartition(".")[2]))) for alias, real in pairs)


def _assert(lower: Lowering, raw: Raw) -> Node:
    """Lower an `assert`; `assert all(holds for x in xs)` becomes a loop around one."""
    parts = lower.children(raw)
    inside = parts[0].body.parts if parts and parts[0].name == "all" and parts[0].arguments else ()
    if len(inside) != 2 or inside[1].text != "for_in_clause":
        return Node("assert", "", parts)
    return over(inside[1].parts[0], inside[1].body, Node("assert", "", inside[:1], lower.line(raw)))


_SHAPES = lowering.shapes(
    {
        "decorated_definition": _decorated,
        "assert_statement": _assert,
        "function_definition": _function,
        "except_clause": _except,
        "with_statement": _with,
        "import_statement import_from_statement": _import,
        "as_pattern": lambda lower, raw: Node("assign", "", lower.children(raw)[::-1]),
        "decorator with_item as_pattern_target typed_parameter": lowering.inner,
        "for_statement": lowering.fields("loop", "left", "right", "body"),
        "concatenated_string": lambda lower, raw: string("".join(part.string or "" for part in lower.children(raw))),
        "slice": lambda lower, raw: Node("other", "".join(lowering.text_of(raw).split())),
    }
)


def _outline(source: ParsedFile) -> list[Node]:
    inherited = {base.name for node in source.module.find("class") for base in node.parts[0].parts}
    return _Module(source.module, inherited).members(source.module.parts)


class _Module:
    def __init__(self, module: Node, inherited: set[str]) -> None:
        self._inherited = inherited
        self._fixtures = {node.text for node in module.find("function") if node.mark("fixture")}
        self._aliases = {node.parts[0].text: node.body for node in module.parts if node.kind == "assign"}
        self._classes = {node.text: node for node in module.parts if node.kind == "class"}
        self._decorators = {node.text: node for node in module.parts if node.kind == "function"}

    def members(self, statements: Iterable[Node]) -> list[Node]:
        """Order a scope's members, so that whatever applies to every test comes before the tests."""
        statements = list(statements)
        plain, hooks, tests = [], [], []
        for index, node in enumerate(statements):
            if node.kind == "class" or _is_test(node):
                tests.append(self._declare(node, list(_undoing(node, statements[index + 1 :]))))
                plain += [node] if node.kind == "class" else []
            elif node.kind in ("if", "try", "with") and any(map(_is_test, node.walk())):
                tests.append(self._nested(node))
            else:
                plain.append(node)
                hooks += self._hook(node)
        return [*plain, *hooks, *tests]

    def _nested(self, node: Node) -> Node:
        if node.kind == "block":
            return block(self.members(node.parts))
        return node.holding(map(self._nested, node.parts)) if node.parts else node

    def _hook(self, node: Node) -> list[Node]:
        if node.kind == "function" and node.text == "load_tests" and len(node.parts[0].parts) == 3:
            keeps_tests = node.body.names & {node.parts[0].parts[1].text, "discover"}
            return [] if keeps_tests else [hide("`load_tests` decides what runs", node.line)]
        if node.kind == "assign" and node.parts[0].code == "__unittest_skip__":
            return [skip(node.line, node.body)]
        if node.kind == "function":
            automatic = (node.mark("fixture") or NOTHING).keyword("autouse")
            runs = _SET_UP.fullmatch(node.text) or (automatic and automatic.text == "true")
            return [Node("hook", "", (node.body,), node.line)] if runs else []
        if node.kind == "assign" and node.parts[0].name == "pytestmark":
            return list(self._effects(node.body.parts if node.body.kind == "list" else [node.body]))
        if node.kind == "assign" and node.parts[0].code == "__test__" and node.body.text != "true":
            return [hide("`__test__` is false", node.line)]
        return []

    def _declare(self, node: Node, undoing: list[Node]) -> Node:
        before = [*undoing, *self._effects(node.marks)]
        if node.kind == "class":
            parents = self._parents(node)
            before += self._effects(mark for parent in parents for mark in parent.marks)
            shared = [member for parent in parents for member in parent.body.parts if _is_shared(member)]
            members = [*before, *self._uncollected(node), *self.members([*shared, *_unawaited(node)])]
            return declare_group(node.text, node.line, [_with_tables(node.marks, block(members))])
        if any(statement.kind == "return" and statement.text == "yield" for statement in node.body.parts):
            before.append(hide("it is a generator", node.line))
        used = [parameter for parameter in node.parts[0].parts if parameter.text in self._fixtures]
        fixtures = [Node("assign", "", (parameter, call(parameter.text)), node.line) for parameter in used]
        body = _with_tables(node.marks, self._wrapped(node), node.parts[0])
        return declare_test(node.text, node.line, [*before, *fixtures, body])

    def _parents(self, group: Node) -> list[Node]:
        """List the classes above it in the file that it inherits from, the furthest first."""
        bases = [self._classes[base.code] for base in group.parts[0].parts if base.code in self._classes]
        above = [base for base in bases if base.line < group.line]
        return list(dict.fromkeys(parent for base in above for parent in (*self._parents(base), base)))

    def _wrapped(self, test: Node) -> Node:
        """Return a test's body, inside the handlers of the file's own decorators."""
        decorators = [self._decorators[mark.name] for mark in test.marks if mark.name in self._decorators]
        catches = [node for decorator in decorators for node in decorator.find("catch")]
        return Node("try", "", (test.body, listed(catches), NOTHING), test.line) if catches else test.body

    def _uncollected(self, node: Node) -> list[Node]:
        is_test_case = [base.name for base in node.parts[0].parts] == ["TestCase"]
        runs = [member for member in node.body.parts if member.text == "run"]
        if is_test_case and any(run.names.isdisjoint({"super", "TestCase"}) for run in runs):
            return [hide("its class overrides `run`", node.line)]
        has_base = any(base.name not in ("object", "") for base in node.parts[0].parts)
        if has_base or node.text in self._inherited:
            return []
        has_constructor = any(member.text == "__init__" for member in node.body.parts)
        if node.text.startswith("Test") and not has_constructor:
            return []
        return [hide("its class is not collected", node.line)]

    def _effects(self, marks: Iterable[Node]) -> Iterator[Node]:
        for written in marks:
            mark = self._aliases.get(written.name, written) if written.kind == "name" else written
            condition = _skip_condition(mark) or _skip_condition(written)
            if condition:
                yield skip(written.line, condition)
            elif mark.name in ("flaky", "retry"):
                yield Node("retry", line=written.line)
            elif mark.name == "tag" and mark.arguments:
                yield Node("tag", mark.arguments[0].string or "")
            elif mark.receiver.name == "mark":
                yield Node("tag", mark.name)
            elif any(link.name == "patch" for link in mark.chain()):
                yield mark


def _unawaited(group: Node) -> Iterator[Node]:
    """Yield a class's members, with coroutines marked as hidden where `unittest.TestCase` never awaits them."""
    is_plain = any(base.receiver.name == "unittest" and base.name == "TestCase" for base in group.parts[0].parts)
    for member in group.body.parts:
        if is_plain and _is_test(member) and [mark.name for mark in member.marks] == ["async"]:
            yield member.holding([*member.parts[:2], block([hide("nothing awaits it", member.line), member.body])])
        else:
            yield member


def _is_shared(member: Node) -> bool:
    """Tell whether a subclass's tests can use this member."""
    return member.kind in ("function", "assign") and not _is_test(member) and member.parts[0].code != "__test__"


def _is_test(node: Node) -> bool:
    return node.kind == "function" and node.text.startswith("test") and not node.mark("fixture")


def _undoing(definition: Node, later: list[Node]) -> Iterator[Node]:
    """Yield a mark for each later statement that takes the definition's name away again."""
    for node in later:
        target = node.parts[0] if node.kind == "assign" or node.text == "delete_statement" else NOTHING
        is_redefined = node.kind in ("function", "class") and node.text == definition.text
        if is_redefined or (target.code == definition.text and not node.body.parts):
            yield hide("a later statement replaces it", node.line)
        elif target.name == "__test__" and target.receiver.name == definition.text:
            yield hide("`__test__` is false", node.line)


def _skip_condition(mark: Node) -> Node | None:
    if not _SKIP_MARK.search(mark.name):
        return None
    given = mark.keyword("condition") or next(iter(mark.arguments), None)
    spelled = mark.name.lower()
    if spelled in ("skip", "expectedfailure") or (spelled == "xfail" and not given):
        return TRUE
    if given and spelled in ("skipif", "xfail", "skipunless"):
        condition = name(given.string) if given.string and given.string != "True" else given
        return op("not", condition) if spelled == "skipunless" else condition
    return mark


def _with_tables(marks: Iterable[Node], body: Node, parameters: Node = NOTHING) -> Node:
    for mark in marks:
        if mark.name == "parametrize":
            names = mark.keyword("argnames") or next(iter(mark.arguments), NOTHING)
            rows = mark.keyword("argvalues") or next(iter(mark.arguments[1:]), NOTHING)
            titles = re.findall(r"\w+", names.string) if names.string else [part.string or "" for part in names.parts]
            targets = tuple(map(name, titles))
            body = over(lowering.one_or_list(targets) if names.string else listed(targets), rows, body)
        elif mark.name == "expand" and mark.arguments:
            body = over(parameters, mark.arguments[0], body)
    return body


PYTHON = Language("python", _SHAPES, _outline)
