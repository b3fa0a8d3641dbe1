"""Source that answers a test's own input with that test's own expected value."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.paths import is_test_code, is_test_file
from gates.tamper.languages.registry import language_for, production_code
from gates.tamper.model import Expectation
from gates.tamper.reading.suite import may_hold_tests, read_tests
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import Node
from gates.text import decode

# Honest code compares with these all the time.
_ORDINARY = frozenset({"0", "1", "-1", '""', "null", "true", "false"})
_MAX_TEST_FILES = 20


@dataclass(frozen=True)
class _Shortcut:
    line: int
    inputs: frozenset[str]
    outputs: frozenset[str]

    def answers(self, claim: Expectation) -> bool:
        return self.inputs <= claim.subject.literals and self.outputs <= claim.expected.literals | {"true", "false"}


def special_cases(change: Change) -> list[Finding]:
    findings = []
    for file in change.files:
        if (
            not language_for(file.path)
            or is_test_code(file.path)
            or not any("=" in line or ":" in line or "equals" in line for _, line in file.added_lines)
        ):
            continue
        added = {number for number, _ in file.added_lines}
        shortcuts = [found for found in _shortcuts(production_code(file.path, file.new_text)) if found.line in added]
        claims = (
            [check.claim for test in read_tests(_tests_of(file, change)) for check in test.checks] if shortcuts else []
        )
        message = "This branch answers a test's own input with the value that the test expects."
        findings += [
            Rule.SPECIAL_CASED.at(file.path, found.line, message)
            for found in shortcuts
            if any(map(found.answers, claims))
        ]
    return findings


def _shortcuts(module: Node) -> Iterator[_Shortcut]:
    for node in module.walk():
        if node.kind == "if":
            comparisons = [part for part in node.parts[0].walk() if part.text == "==" or part.name == "equals"]
            inputs = frozenset().union(*(comparison.literals for comparison in comparisons))
            result = node.parts[1]
            while result.kind in ("block", "return") and result.parts:
                result = result.body
            if inputs - _ORDINARY and result.literals and result.kind != "raise":
                yield _Shortcut(node.line, inputs, result.literals)


def _tests_of(file: FileChange, change: Change) -> dict[str, str]:
    """Read the file's inline tests, then test files named after it, then others of its language."""
    stem, language = PurePosixPath(file.path).stem.lower(), language_for(file.path)
    paths = [path for path in change.head.paths() if language_for(path) is language and is_test_file(path)]
    paths.sort(key=lambda path: stem not in PurePosixPath(path).stem.lower())
    inline = {file.path: file.new_text} if may_hold_tests(file.path, file.new_text) else {}
    return inline | {path: decode(change.read_head(path) or b"") for path in paths[:_MAX_TEST_FILES]}
