"""JavaScript and TypeScript: jest, vitest, mocha and node:test."""

import re
from collections.abc import Iterator
from posixpath import splitext

from gates.tamper.languages.language import Language, ParsedFile
from gates.tamper.syntax import lowering
from gates.tamper.syntax.lowering import Lowering, Raw, children_of, field_of, text_of
from gates.tamper.syntax.node import (
    NOTHING,
    TRUE,
    Node,
    block,
    call,
    declare_group,
    declare_test,
    listed,
    name,
    op,
    over,
    skip,
    string,
)

_DECLARATION = re.compile(r"(?P<prefix>[xf]?)(?:(?P<test>it|test|specify)|describe|context|suite)")
_HOOKS = frozenset({"before", "beforeEach", "beforeAll", "after", "afterEach", "afterAll"})
_SKIPS = frozenset({"skip", "todo", "fixme", "failing", "fails"})
_DONE = re.compile(r"\w*[dD]one|cb|callback")


def _for_of(lower: Lowering, raw: Raw) -> Node:
    rows = lower.field(raw, "right")
    is_of = text_of(field_of(raw, "operator")) == "of"
    return over(lower.field(raw, "left"), rows if is_of else call("keys", rows), lower.field(raw, "body"))


def _import(lower: Lowering, raw: Raw) -> Node:
    words = re.findall(r"[\w$]+", "".join(map(text_of, children_of(raw, "import_clause"))))
    return Node("import", lower.field(raw, "source").string or "", tuple(map(name, words)))


def _shorthand(lower: Lowering, raw: Raw) -> Node:
    return Node("keyword", text_of(raw), (name(text_of(raw)),))


def _subscript(lower: Lowering, raw: Raw) -> Node:
    owner, key = lower.field(raw, "object"), lower.field(raw, "index")
    return lowering.attribute(owner, key.string) if key.string else Node("index", "", (owner, key))


_SHAPES = lowering.shapes(
    {
        "for_in_statement": _for_of,
        "for_statement": lambda lower, raw: lowering.counting_loop(
            *(lower.field(raw, part) for part in ("initializer", "condition", "increment", "body"))
        ),
        "catch_clause": lambda lower, raw: Node("catch", "", (NOTHING, lower.field(raw, "body"))),
        "import_statement": _import,
        "subscript_expression": _subscript,
        "export_statement": lambda lower, raw: lower.field(raw, "declaration", "value"),
        "required_parameter optional_parameter": lambda lower, raw: lower.field(raw, "pattern"),
        "assignment_pattern object_assignment_pattern": lambda lower, raw: lower.field(raw, "left"),
        "shorthand_property_identifier shorthand_property_identifier_pattern": _shorthand,
        "as_expression satisfies_expression non_null_expression": lowering.inner,
        "regex": lambda lower, raw: string(text_of(field_of(raw, "pattern"))),
        "type_alias_declaration interface_declaration": lowering.ignored,
    }
)


def _outline(source: ParsedFile) -> list[Node]:
    imports = dict(_imports(source.module))
    mocks = [Node("mock", mocked) for node in source.module.parts for mocked in _mocked_imports(node, imports)]
    is_strict = re.search(r"assert/strict|\bstrict\b.*assert|assert.*\.strict\b", source.text)
    strict = [Node("tag", "strict-assert")] if is_strict else []
    return [*strict, *mocks, *_rewrite(_without_aliases(source.module)).parts]


def _without_aliases(module: Node) -> Node:
    """Resolve aliases: with `const maybe = ready ? it : it.skip`, `maybe` is `it.skipIf(!ready)`."""
    named = ((node.parts[0].text, _declarer(node.body)) for node in module.find("assign"))
    aliases = {alias: declarer for alias, declarer in named if declarer}

    def resolve(node: Node) -> Node:
        parts = [resolve(part) if part.parts else part for part in node.parts]
        if node.kind in ("call", "attr"):
            parts[0] = aliases.get(parts[0].code) or _declarer(parts[0]) or parts[0]
        return node.holding(parts)

    has_choice = any(node.parts[0].kind == "if" for node in module.find("call"))
    return resolve(module) if aliases or has_choice else module


def _declarer(value: Node) -> Node | None:
    """Return the test declarer that a value stands for: `it.skip` or the like, or a choice between two such."""
    if value.kind != "if":
        is_modified = value.kind == "attr" and value.name in _SKIPS | {"only"}
        return value if is_modified and _DECLARATION.fullmatch(value.receiver.code) else None
    condition, then, otherwise = value.parts
    for chosen, other, modifier in ((then, otherwise, "runIf"), (otherwise, then, "skipIf")):
        if _DECLARATION.fullmatch(chosen.code) and (other.name in _SKIPS or other.name == f"x{chosen.name}"):
            return Node("call", "", (Node("attr", modifier, (chosen,)), condition), value.line)
    return None


def _imports(module: Node) -> Iterator[tuple[str, str]]:
    """Yield each imported name with its module."""
    for node in module.parts:
        if node.kind == "import":
            yield from ((imported.text, splitext(node.text)[0]) for imported in node.parts)
        elif required := _required(node):
            yield from ((imported, splitext(required)[0]) for imported in node.parts[0].names)


def _required(node: Node) -> str | None:
    first = node.body.chain()[0] if node.kind == "assign" and node.body is not NOTHING else NOTHING
    return first.arguments[0].string if first.name == "require" and first.arguments else None


def _mocked_imports(node: Node, imports: dict[str, str]) -> list[str]:
    if node.name not in ("mock", "doMock") or not node.arguments:
        return []
    module = splitext(node.arguments[0].string or "")[0]
    if node.names & {"requireActual", "importActual", "importOriginal"}:
        return [part.text for part in node.find("keyword")]
    return [imported for imported, origin in imports.items() if origin == module and module.startswith(".")]


def _rewrite(node: Node) -> Node:
    if node.kind == "import" or _required(node):
        return NOTHING
    if node.kind == "call" and (declared := _declaration(node) or _for_each(node)):
        return declared
    if not node.parts:
        return node
    parts = [_rewrite(part) for part in node.parts]
    if node.kind == "block" and any(part.kind == "hook" for part in parts):
        # A hook runs before every test of its group, even those written above it.
        first = next((index for index, part in enumerate(parts) if part.kind in ("test", "group")), len(parts))
        parts[first:] = sorted(parts[first:], key=lambda part: part.kind != "hook")
    return node.holding(parts)


def _for_each(node: Node) -> Node | None:
    callback = node.body
    if node.name != "forEach" or callback.kind != "function" or not callback.parts[0].parts:
        return None
    return over(callback.parts[0].parts[0], node.receiver, Node("hook", "", (_rewrite(callback.body),)))


def _declaration(node: Node) -> Node | None:
    links = node.chain()
    words = [link.name for link in links]
    callback = next((argument for argument in node.arguments if argument.kind == "function"), None)
    if callback and words[-1] in _HOOKS and len(words) <= 2:
        return Node("hook", "", (_rewrite(callback.body),), node.line)
    words = words[1:] if words[:2] in (["t", "test"], ["test", "describe"]) else words
    match = _DECLARATION.fullmatch(words[0])
    if not match or not node.arguments or (callback is None and node.arguments[0].string is None):
        return None
    if callback is None and len(node.arguments) > 1 and node.body.kind != "list":
        callback = Node("function", "", (listed([]), listed([]), block([Node("call", "", (node.body,), node.line)])))
    body = _body(callback, links) if callback else skip(node.line)
    declare = declare_test if match["test"] else declare_group
    pieces = (part.string or part.name for part in node.arguments[0].walk() if not part.parts)
    title = node.arguments[0].string or " ".join(piece.strip() for piece in pieces)[:80]
    return declare(title, node.line, [*_modifiers(node, match["prefix"]), body])


def _body(callback: Node, links: list[Node]) -> Node:
    body, parameters = _rewrite(callback.body), callback.parts[0]
    table = next((link for link in links if link.name in ("each", "for") and link.arguments), None)
    if table is None:
        return block([Node("tag", "callback"), body]) if any(map(_DONE.fullmatch, parameters.names)) else body
    rows = table.arguments[0]
    rows = _template_rows(rows.string) if rows.string else rows
    arrays = [row for row in rows.parts if row.kind == rows.kind == "list"]
    is_spread = any(len(row.parts) == 1 and row.body.kind != "keyword" for row in arrays)
    takes_record = len(parameters.parts) == 1 and (parameters.body.kind == "list" or not is_spread)
    return over(parameters.body if takes_record else parameters, rows, body)


def _template_rows(table: str) -> Node:
    """Parse the rows of test.each`a | b ...`."""
    heading, *lines = table.strip().splitlines() or [""]
    lower = Lowering("typescript", _SHAPES)
    keys, rows = re.findall(r"\w+", heading), []
    for line in lines:
        cells = (lower.source(f"({cell})").parts for cell in re.findall(r"\$\{(.*?)\}\s*(?:\||$)", line))
        rows.append(listed(Node("keyword", key, cell[:1]) for key, cell in zip(keys, cells, strict=False) if cell))
    return listed(rows)


def _modifiers(node: Node, prefix: str) -> Iterator[Node]:
    links = node.chain()
    options = [option for argument in node.arguments if argument.kind == "list" for option in argument.parts]
    switches = {link.name: TRUE for link in links} | {option.text: option.body for option in options if option.parts}
    switches |= {"x": {"skip": TRUE}, "f": {"only": TRUE}}.get(prefix, {})
    yield from (skip(node.line, switches[word]) for word in sorted(_SKIPS & switches.keys()))
    if switches.get("retry", NOTHING).number:
        yield Node("retry", line=node.line)
    if "only" in switches and switches["only"].text != "false":
        yield Node("focus", line=node.line)
    for link in links:
        if link.name in ("skipIf", "runIf") and link.arguments and link.parts[0].kind == "attr":
            yield skip(node.line, link.arguments[0] if link.name == "skipIf" else op("not", link.arguments[0]))


JAVASCRIPT = Language("javascript", _SHAPES, _outline)
