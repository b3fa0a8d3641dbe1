"""Tells what a change adds from what it only moves, for the rules that look for one kind of code."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from gates.change import FileChange
from gates.finding import Finding
from gates.grammars import language_of, parse
from gates.tamper.rules import Rule
from gates.tamper.syntax.lowering import Raw

_MAX_SOURCE = 1_000_000
# Takes one version of a file: its path, its text and its changed lines.
Search = Callable[[str, str, dict[int, str]], Iterable[Finding]]


def added(files: Sequence[FileChange], search: Search) -> Iterator[Finding]:
    """Yield the findings of the head that outnumber those of the base with the same message, in whichever file."""
    written = {file.path: dict(file.added_lines) for file in files}
    found = [one for file in files for one in search(file.path, file.new_text, written[file.path])]
    before = (search(file.old_path or file.path, file.old_text, dict(file.removed_lines)) for file in files if found)
    known = Counter(one.message for findings in before for one in findings)
    for finding in sorted(found, key=lambda one: one.line in written[one.path]):
        known[finding.message] -= 1
        if known[finding.message] < 0:
            yield finding


def added_nodes(files: Sequence[FileChange], rule: Rule, describe: Callable[[Raw], str | None]) -> list[Finding]:
    """Report the new syntax nodes for which `describe` has a message, one a line."""

    def search(path: str, text: str, lines: dict[int, str]) -> Iterable[Finding]:
        messages = {node.start_point.row + 1: said for node in nodes_in(path, text, lines) if (said := describe(node))}
        return [rule.at(path, line, message) for line, message in messages.items()]

    return list(added(files, search))


def nodes_in(path: str, text: str, lines: dict[int, str]) -> Iterator[Raw]:
    """Yield the syntax nodes that reach into any of these lines."""
    language = language_of(path) if lines and len(text) <= _MAX_SOURCE else None
    pending = [parse(language, text.encode(errors="replace")).root_node] if language else []
    while pending:
        node = pending.pop()
        if not lines.keys().isdisjoint(range(node.start_point.row + 1, node.end_point.row + 2)):
            yield node
            pending += reversed(node.named_children)
