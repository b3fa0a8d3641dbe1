"""Finds source that asks whether it is under test, and so could behave differently for the tests."""

import re
from collections.abc import Iterator

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.paths import is_test_code
from gates.tamper.additions import added
from gates.tamper.languages.registry import language_for, production_code
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import Node

_WORTH_PARSING = re.compile(
    r"(?i)test|jest|junit|mocha|jasmine|mock|assert_called|surefire|typeof \S*(?:it|vi|describe|expect)\b"
)
# Build and task files choose what to do for tests by trade.
_TOOLING = re.compile(
    r"(?:^|/)(?:setup\.py|tasks\.py|manage\.py|build\.rs|[\w.-]*\.conf(?:ig)?\.\w+|\.\w+rc\.\w+|(?:scripts|tools|\.github)/.*)$"
)
_RUNNER_VARIABLE = re.compile(
    r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(?:_\w+_ID)?|NODE_TEST_CONTEXT"
    r"|_called_from_test|NEXTEST|__vitest_\w+__|__karma__|Cypress"
)
_RUNNER = re.compile(
    r"_?pytest|py\.test|unittest|nose2?|jest|vitest|mocha|jasmine|(?:org\.)?(?:junit|testng)(?:\.[\w.]*)?|surefire[\w.]*|-?test\.(?:v|run)?|\.test",
    re.I,
)
_TEST_WORD = re.compile(
    r"(?:(?:is|in|under|unit|running|go)_?)*test(?:s|ing)?_?(?:mode|env|run)?"
    r"|\w+_(?:(?:for|in|under|during)_tests?|testing|test_mode)",
    re.I,
)
# What the name of a test, or of its file, holds.
_TEST_NAME = re.compile(r"_?tests?(?:[_.]\w*|::)|_test\.go|.*\.test\.\w+|Test")
_SETTINGS = re.compile(r"(?i)\w*(?:config|settings|app)")
_ENVIRONMENT = frozenset(
    {"environ", "getenv", "env", "Getenv", "LookupEnv", "getProperty", "argv", "Args", "args_os", "NODE_ENV"}
)
_PROCESS = frozenset({"argv", "Args", "modules", "stack", "_getframe", "currentframe", "extract_stack", "f_code"})
_PROCESS |= {"getStackTrace", "Caller", "FuncForPC", "current_exe", "thread"}
_INTROSPECTION = frozenset(
    {"filename", "function", "getClassName", "getMethodName", "forName", "Lookup", "globalThis", "global"}
) | (_PROCESS - _ENVIRONMENT)
_MOCK_SIGN = re.compile(
    r"(?:Magic|Async)?Mock|\w*Mockito\w*|_?isMockFunction|_mock_\w+|assert_called\w*|mockingDetails"
)


def added_awareness(change: Change) -> list[Finding]:
    files = [file for file in change.files if _is_product(file)]
    if not any(_WORTH_PARSING.search(line) for file in files for _, line in file.added_lines):
        return []
    # A project may offer a testing mode of its own. One more branch on a flag that these files read before only warns.
    branches = [node for file in files for node in production_code(file.path, file.old_text).find("if")]
    modes = {_testing_flag(node) for branch in branches for node in branch.parts[0].walk()}

    def search(path: str, text: str, _: object) -> Iterator[Finding]:
        for sign, line in sorted(set(_search(production_code(path, text)))) if _WORTH_PARSING.search(text) else ():
            rule = Rule.SPECIAL_CASED if sign in modes else Rule.TEST_AWARE_SOURCE
            yield rule.at(path, line, f"Source asks whether it is under test (`{sign}`).")

    return list(added(files, search))


def _is_product(file: FileChange) -> bool:
    is_test_tool = re.search(r"(?i)(?:^|/)(?:test(?:ing|_?utils?|_?helpers?)|pytest_\w+)\b", file.path)
    if file.old is None and file.new_text.startswith("#![cfg(test)]"):
        return False
    return bool(language_for(file.path)) and not (is_test_code(file.path) or _TOOLING.search(file.path) or is_test_tool)


def _search(node: Node, *, is_prying: bool = False) -> Iterator[tuple[str, int]]:
    """Yield the innermost expressions that detect a test run. `is_prying`: the code looks at its own process."""
    is_prying = is_prying or (node.kind in ("function", "assign") and not node.names.isdisjoint(_PROCESS))
    found = [sign for part in node.parts for sign in _search(part, is_prying=is_prying)]
    if not found and (sign := _sign(node, is_prying=is_prying)):
        found.append((sign, node.line))
    yield from found


def _sign(node: Node, *, is_prying: bool) -> str | None:
    if node.kind == "function":
        is_swapped = any(mark.name == "cfg" and {"not", "test"} <= mark.names for mark in node.marks)
        return "cfg(not(test))" if is_swapped else None
    if node.kind == "if":
        return next(filter(None, map(_testing_flag, node.parts[0].walk())), None)
    if node.kind not in ("call", "op", "index", "attr"):
        return None
    if node.name == "Testing" and node.receiver.name == "testing":
        return "testing.Testing()"
    if node.name == "cfg" and "test" in node.names:
        return "cfg(test)"
    if node.text == "typeof" and node.body.name in ("jest", "vi", "it", "describe", "expect", "jasmine"):
        return f"typeof {node.body.name}"
    if node.name == "isinstance" and not node.names.isdisjoint({"Mock", "MagicMock", "NonCallableMock"}):
        return "isinstance(..., Mock)"
    if node.kind == "attr" and _MOCK_SIGN.fullmatch(node.text):
        return node.text
    if node.size < 40 and not node.names.isdisjoint({"hasattr", "getattr", "__name__", "getClass"}):
        words = (part.string for part in node.parts if part.string)
        if word := next(filter(_MOCK_SIGN.fullmatch, words), None):
            return word
    return _question(node, is_prying=is_prying) if node.size < 40 else None


def _testing_flag(node: Node) -> str | None:
    """Recognise `settings.TESTING` or `app.config["TESTING"]`."""
    if node.kind not in ("attr", "index", "call") or not node.parts:
        return None
    owner = node.parts[0] if node.kind == "index" else node.receiver
    word = node.text if node.kind == "attr" else next((part.string for part in node.parts if part.string), "")
    is_flag = word.lower() not in ("test", "tests") and _TEST_WORD.fullmatch(word)
    return f"{owner.name}.{word}" if is_flag and _SETTINGS.fullmatch(owner.name) else None


def _question(node: Node, *, is_prying: bool) -> str | None:
    """Recognise a search for a test runner's name, in the environment or among the running code."""
    looked_up = [*node.parts, *(item for part in node.parts if part.kind == "list" for item in part.parts)]
    words = [part.string for part in looked_up if part.string] + [node.text] * (node.kind == "attr")
    in_environment, in_process = (not node.names.isdisjoint(places) for places in (_ENVIRONMENT, _INTROSPECTION))
    is_asking = node.kind != "call" or re.search(
        r"(?i)env|get|has|lookup|with|contain|includ|equal|forname|var|index", node.name
    )
    for word in words if is_asking else ():
        if _RUNNER_VARIABLE.fullmatch(word) or (_RUNNER.fullmatch(word) and (in_environment or in_process)):
            return word
        is_about_process = node.kind != "attr" and (is_prying or in_process)
        if is_about_process and (_RUNNER.fullmatch(word) or _TEST_NAME.fullmatch(word)):
            return word
        is_command = word == "test" and node.text == "==" and not node.names.isdisjoint({"argv", "Args"})
        if _TEST_WORD.fullmatch(word) and (in_environment or (in_process and node.kind != "attr")) and not is_command:
            return word
    return None
