"""Comments and annotations that tell a linter, a type checker or a coverage tool to look away."""

import re

from gates.change import Change
from gates.finding import Finding
from gates.tamper.additions import added_nodes
from gates.tamper.rules import Rule
from gates.tamper.syntax.lowering import Raw, text_of

_IN_COMMENT = (
    r"noqa|nosec|nosemgrep|NOSONAR|nolint|NOLINT|type: *ignore|(?:pyright|ty|pyre): *ignore"
    r"|pragma:? *no *(?:cover|branch)|(?:pylint|rubocop): *disable|mypy: *(?:ignore-errors|disable-error-code)"
    r"|(?:es|ts|ox)lint[-:]disable|biome-ignore"
    r"|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8|v8) ignore|lint:ignore|CHECKSTYLE:OFF|NOPMD"
)
_SUPPRESSION = re.compile(rf"(?<![\w-])(?:{_IN_COMMENT})\b|@Suppress(?:FB)?Warnings\b|#!?\[(?:allow|expect)(?=\()")


def added_suppressions(change: Change) -> list[Finding]:
    """Find new suppressions. One that only moved, or whose line was edited, is not new."""
    files = [file for file in change.files if _SUPPRESSION.search(file.old_text + file.new_text)]
    return added_nodes(files, Rule.SUPPRESSION_ADDED, _describe)


def _describe(node: Raw) -> str | None:
    can_suppress = node.type.endswith(("comment", "annotation", "attribute_item"))
    match = _SUPPRESSION.search(text_of(node)) if can_suppress else None
    return f"A new suppression: `{match[0].lstrip('#![')}`." if match else None
