"""Leaves out the tests that a change did not touch, so that their table rows are not read twice."""

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from gates.tamper.syntax.lowering import statements
from gates.tamper.syntax.node import Node, block

Outline = list[Node]


def without_untouched(before: Sequence[Node], after: Sequence[Node]) -> tuple[Outline, Outline]:
    """Drop the tests that both outlines share, wherever the code around those tests is the same too."""
    old, new = statements(before), statements(after)
    if not _has_same_surroundings(old, new):
        return old, new
    shared = {node.code for node in old if _is_declared(node)} & {node.code for node in new}
    old, new = ([node for node in side if node.code not in shared] for side in (old, new))
    old_groups, new_groups = _groups(old), _groups(new)
    for title in old_groups.keys() & new_groups.keys():
        first, second = old_groups[title], new_groups[title]
        inside = without_untouched(old[first].body.parts, new[second].body.parts)
        old[first], new[second] = old[first].holding([block(inside[0])]), new[second].holding([block(inside[1])])
    return old, new


def _is_declared(node: Node) -> bool:
    return node.kind in ("test", "group")


def _has_same_surroundings(old: Outline, new: Outline) -> bool:
    """Tell whether the code around the tests is the same, but for new names that the old code does not use."""
    used = frozenset().union(*(node.names for node in old)) | {node.text for node in old}

    def surroundings(outline: Outline) -> list[str]:
        # A class stands in the outline twice, and what matters of it is in its group.
        rest = (node for node in outline if not _is_declared(node) and node.kind != "class")
        return [node.code for node in rest if not (name := _defines(node)) or name in used]

    # After a `return`, it matters where a test stands.
    later = dropwhile(lambda node: not _is_declared(node), new)
    has_exit = any(node.kind in ("return", "if", "call") for node in later)
    return surroundings(old) == surroundings(new) and not has_exit


def _defines(node: Node) -> str:
    if node.kind == "assign" and node.parts[0].kind == "name" and node.body.kind in ("literal", "list"):
        return node.parts[0].text
    return node.text if node.kind == "function" else ""


def _groups(outline: Outline) -> dict[str, int]:
    """Map each group with a unique title to its position."""
    titles = Counter(node.text for node in outline if node.kind == "group")
    return {node.text: at for at, node in enumerate(outline) if node.kind == "group" and titles[node.text] == 1}
