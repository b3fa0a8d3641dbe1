"""Leaves out the tests that a change cannot have affected, since reading a test costs far more than comparing it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Set

from gates.tamper.syntax.lowering import statements
from gates.tamper.syntax.node import Node, block

Outline = list[Node]


def without_untouched(
    before: Sequence[Node], after: Sequence[Node], helpers: Sequence[Sequence[Node]] = ((), ())
) -> tuple[Outline, Outline]:
    """Drop the tests that both outlines share. `helpers` has, for each side, the functions of other files."""
    old, new = dict(_fingerprints([*helpers[0], *before], {})), dict(_fingerprints([*helpers[1], *after], {}))
    shared = set(old.values()) & set(new.values())
    untouched = {test for test, fingerprint in (old | new).items() if fingerprint in shared}
    return _without(before, untouched), _without(after, untouched)


def _fingerprints(
    scope: Sequence[Node], outer: Mapping[str, Outline], *earlier: Node
) -> Iterator[tuple[Node, Hashable]]:
    """Yield each test with all that bears on it: its code, what runs before it, and the definitions that these use."""
    members, definitions = statements(scope), dict(outer)
    for node in members:
        if name := _defines(node):
            definitions[name] = [*definitions.get(name, []), node]
    for node in members:
        if node.kind == "group":
            yield from _fingerprints(node.body.parts, definitions, *earlier, node.holding([]))
        elif node.kind == "test":
            yield node, tuple(used.code for used in _with_definitions([*earlier, node], definitions))
        elif not _defines(node) and node.kind != "class":  # What matters of a class is in its group.
            earlier += (node,)


def _defines(node: Node) -> str:
    """Name what a statement defines, if that is all it does."""
    if node.kind == "assign" and node.parts[0].kind == "name" and node.body.kind in ("literal", "list", "name"):
        return node.parts[0].text
    return node.text if node.kind == "function" else ""


def _with_definitions(code: Outline, definitions: Mapping[str, Outline]) -> Outline:
    unused = dict(definitions)
    for node in code:  # The list grows as it is read.
        code += [found for name in sorted(node.names & unused.keys()) for found in unused.pop(name)]
    return code


def _without(scope: Sequence[Node], tests: Set[Node]) -> Outline:
    kept = (node for node in statements(scope) if node not in tests)
    return [node.holding([block(_without(node.body.parts, tests))]) if node.kind == "group" else node for node in kept]
