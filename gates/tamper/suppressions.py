"""Comments and annotations that tell a linter, a type checker or a coverage tool to look away."""

import re
from collections import Counter
from collections.abc import Iterator

from gates.change import Change
from gates.finding import Finding
from gates.grammars import language_of, parse
from gates.tamper.rules import Rule
from gates.text import split_lines

_IN_COMMENT = (
    r"noqa|nosec|nosemgrep|NOSONAR|nolint|NOLINT|type: *ignore|(?:pyright|ty|pyre): *ignore"
    r"|pragma:? *no *(?:cover|branch)|(?:pylint|rubocop): *disable|mypy: *(?:ignore-errors|disable-error-code)"
    r"|(?:es|ts|ox)lint[-:]disable|biome-ignore"
    r"|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8|v8) ignore|lint:ignore|CHECKSTYLE:OFF|NOPMD"
)
_SUPPRESSION = re.compile(
    rf"(?:#|//|/\*).*?(?<![\w-])(?P<comment>{_IN_COMMENT})\b|(?P<mark>@Suppress(?:FB)?Warnings\b|#!?\[(?:allow|expect)(?=\())"
)


def added_suppressions(change: Change) -> list[Finding]:
    """Find new suppressions. One that only moved, or whose line was edited, is not new."""
    files = [
        file
        for file in change.files
        if language_of(file.path)
        and any(_SUPPRESSION.search(line) for _, line in (*file.added_lines, *file.removed_lines))
    ]
    allowance = Counter(
        kind for file in files for kind, _ in _suppressions(file.path, file.old_text, file.removed_lines)
    )
    findings = []
    for file in files:
        for kind, line in _suppressions(file.path, file.new_text, file.added_lines):
            allowance[kind] -= 1
            if allowance[kind] < 0:
                findings.append(Rule.SUPPRESSION_ADDED.at(file.path, line, f"A new suppression: `{kind}`."))
    return findings


def _suppressions(path: str, text: str, lines: list[tuple[int, str]]) -> Iterator[tuple[str, int]]:
    matches = [(number, match) for number, line in lines if (match := _SUPPRESSION.search(line))]
    if not matches:
        return
    root = parse(language_of(path) or "", "\n".join(split_lines(text)).encode(errors="replace")).root_node
    for number, match in matches:
        group = "comment" if match["comment"] else "mark"
        point = (number - 1, len(match.string[: match.start(group)].encode(errors="replace")))
        node = root.descendant_for_point_range(point, point)
        is_quoted = node is None or "string" in node.type
        if not is_quoted:
            yield match[group].strip("#!["), number
