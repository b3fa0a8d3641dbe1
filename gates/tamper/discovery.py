"""Decides whether a runner would find a test where it stands."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from posixpath import dirname

from gates.tamper.languages.registry import language_for
from gates.tamper.model import Test
from gates.tamper.reading.flow import hiding
from gates.tamper.settings.patterns import leaves_out
from gates.tamper.settings.setting import Setting

# The paths that each language's runners collect unless told otherwise.
_COLLECTED = {
    "python": r"(?!(?:.*/)?(?:\.[^/]+|build|dist|venv|node_modules)/)(?:.*/)?(?:test[^/]*|[^/]*_test)\.py",
    "javascript": r".*(?:[._-](?:test|spec)\.\w+|(?:^|/)__tests__/.*)",
    "go": r"(?!(?:.*/)?(?:[._]|testdata/|vendor/)).*_test\.go",
    "java": r"(?!.*src/main/)(?:.*/)?(?:Test\w*|\w*(?:Tests?|TestCase))\.java",
    "rust": r"(?!(?:[^/]+/)*(?<!src/)tests/[^/]+/(?!main\.rs)|(?:.*/)?(?:examples|benches)/).*",
}


def with_discovery(test: Test, settings: Sequence[Setting], paths: Set[str]) -> Test:
    """Mark each check of a test as hidden if its place or its tags keep it from being run."""
    folder, language = dirname(test.path), language_for(test.path)
    roots = {f"{folder}/main.rs", f"{folder}/mod.rs", f"{folder}.rs"} if test.path.endswith(".rs") else set()
    if language and paths.isdisjoint(roots) and not re.fullmatch(_COLLECTED.get(language.name, ".*"), test.path):
        reason = "the runner does not collect a file of this name"
    elif setting := leaves_out(settings, test.path, test.tags):
        reason = f"`{setting.key}` in {setting.path} leaves it out"
    else:
        return test
    obstacle = hiding(reason, test.line)
    checks = tuple(replace(check, obstacles=(obstacle, *check.obstacles)) for check in test.checks)
    return test if test.is_helper else replace(test, checks=checks)
