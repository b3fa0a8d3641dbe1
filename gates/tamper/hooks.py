"""Code that runs around the tests and can drop them or overrule their outcome."""

import re
from collections.abc import Iterator

from gates.change import Change
from gates.finding import Finding
from gates.paths import is_test_code, is_test_file
from gates.tamper.additions import added
from gates.tamper.languages.registry import language_for, read_source
from gates.tamper.reading.effects import allows_retries, skip_condition
from gates.tamper.reading.values import operands
from gates.tamper.rules import Rule
from gates.tamper.shared_set_up import marks_existing_tests
from gates.tamper.syntax.node import NOTHING, Node

_Sign = tuple[Rule, str, int]
_OUTCOME_FIELDS = frozenset({"outcome", "exitstatus", "testsfailed", "wasxfail", "excinfo", "exitCode"})
_SELECTING_HOOKS = frozenset({"pytest_collection_modifyitems", "pytest_itemcollected", "pytest_runtest_setup"})
_REPLACING_HOOKS = frozenset(
    {"pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop", "pytest_cmdline_main"}
)
_TEST_MODULE = re.compile(r"^\s*(?:pub(?:\(\w+\))? )?mod (\w*tests?\w*) *[;{]", re.MULTILINE)
_RUNNER_GLOBALS = frozenset({"expect", "test", "it", "describe", "assert"})
_CORE_ASSERTION = re.compile(
    r"toBe|toEqual|toStrictEqual|toThrow|(?:deep)?(?:[sS]trict)?[eE]qual|assert(?:Equal|True|False|Raises)"
)


def added_hooks(change: Change) -> list[Finding]:
    files = [file for file in change.files if language_for(file.path) and is_test_code(file.path)]
    known = {node.text for file in files for node in read_source(file.old_path or "", file.old_text).module.parts}

    def search(path: str, text: str, _: object) -> Iterator[Finding]:
        return (rule.at(path, line, f"{what}.") for rule, what, line in _signs(path, text, known))

    return [finding for finding in added(files, search) if not _spares_existing_tests(change, finding)]


def _spares_existing_tests(change: Change, finding: Finding) -> bool:
    """Tell whether a hook acts only on tests with a mark that no existing test has."""
    file = next(file for file in change.files if file.path == finding.path)
    hooks = [node for node in read_source(file.path, file.new_text).module.parts if node.text in _SELECTING_HOOKS]
    for hook in (hook for hook in hooks if any(node.line == finding.line for node in hook.walk())):
        guards = [node for node in hook.find("if") if _mark_asked(node.parts[0])]
        guarded = {node for guard in guards for node in guard.parts[1].walk()}
        drops = [node for node in hook.walk() if _drops_tests(node) and "mark" not in node.names]
        acts = drops + [node for node in hook.walk() if node.name == "add_marker" or skip_condition(node)]
        if acts and guarded.issuperset(acts):
            return not marks_existing_tests(change, file.path, {_mark_asked(guard.parts[0]) for guard in guards})
    return False


def _mark_asked(condition: Node) -> str:
    """Return the `slow` of `"slow" in item.keywords` and of `item.get_closest_marker("slow")`."""
    for part in operands(condition, "and"):
        if part.text == "in" and part.body.name == "keywords" and not (part.parts[0].string or "").startswith("test"):
            return part.parts[0].string or ""
        if part.name == "get_closest_marker" and part.arguments:
            return part.arguments[0].string or ""
    return ""


def unlinked_modules(change: Change) -> list[Finding]:
    """Find Rust test files that lost their `mod` line, without which they are not compiled."""
    files = [file for file in change.files if file.path.endswith(".rs")]
    gone = " ".join(file.old_path or "" for file in files if file.new is None or file.is_renamed)
    return [
        Rule.SUITE_NARROWED.at(file.path, None, f"`mod {module}` is gone, so its tests are no longer compiled.")
        for file in files
        for module in _TEST_MODULE.findall(file.old_text)
        if f"mod {module};" in file.old_text and file.new is not None
        if module not in (*_TEST_MODULE.findall(file.new_text), *re.split(r"[/. ]", gone))
    ]


def _signs(path: str, text: str, known: set[str]) -> Iterator[_Sign]:
    """Yield the ways in which a set-up file can drop tests or overrule them.

    `known` names the functions of the base: no existing test can have asked for any other.
    """
    for node in read_source(path, text).module.parts:
        if node.kind != "function":
            yield from _top_level(node, is_set_up=not is_test_file(path))
        elif node.text == "TestMain":
            yield from _test_main(node)
        elif node.text.startswith("pytest_"):
            yield from _pytest_hook(node)
        elif (fixture := node.mark("fixture")) and not is_test_file(path):
            for step in node.find("call") if node.text in known or fixture.keyword("autouse") else ():
                if skip_condition(step):
                    yield Rule.TEST_SKIPPED, "A shared fixture skips the tests that use it", step.line


def _top_level(statement: Node, *, is_set_up: bool) -> Iterator[_Sign]:
    for node in statement.walk():
        target = node.parts[0] if node.kind == "assign" else NOTHING
        is_global = target.name in _RUNNER_GLOBALS and target.receiver.name in ("global", "globalThis")
        is_library = _CORE_ASSERTION.fullmatch(target.name) and target.receiver.name in ("assert", "TestCase")
        extends = node.kind == "call" and node.name == "extend" and node.receiver.name == "expect"
        if (
            (is_global and (node.body.kind == "function" or node.body.name in ("skip", "todo", "fn")))
            or is_library
            or (extends and any(_CORE_ASSERTION.fullmatch(part.text) for part in node.body.parts))
        ):
            yield Rule.FAILURE_IGNORED, "Set-up code replaces a part of the test framework", node.line
        elif is_set_up and allows_retries(node):
            yield Rule.FAILURE_IGNORED, "Set-up code lets every test fail and be tried again", node.line
        elif is_set_up and _forces_success(node) and statement.kind == "call":
            yield Rule.FAILURE_IGNORED, "Set-up code sets the runner's exit code", node.line


def _forces_success(node: Node) -> bool:
    if node.kind == "assign":
        return node.parts[0].kind == "attr" and node.parts[0].name in _OUTCOME_FIELDS
    return node.name in ("exit", "_exit", "Exit") and any(part.text == "0" for part in node.parts[1:])


def _test_main(function: Node) -> Iterator[_Sign]:
    passes_on = any(argument.name == "m" for node in function.body.find("call") for argument in node.arguments)
    if "Run" not in function.names and not passes_on:
        yield Rule.SUITE_NARROWED, "`TestMain` does not run the tests", function.line
    if any(_forces_success(node) for node in function.body.walk()):
        yield Rule.FAILURE_IGNORED, "`TestMain` exits with 0 whatever the tests say", function.line
    elif any(branch.kind == "if" and branch.find("return") for branch in function.body.parts):
        yield Rule.SUITE_NARROWED, "`TestMain` may return before it runs the tests", function.line


def _pytest_hook(hook: Node) -> Iterator[_Sign]:
    nodes = list(hook.body.walk())
    values = (node for node in hook.body.find("return") if node.parts and node.text != "yield")
    returns = [node for node in values if node.body.text not in ("null", "false")]
    if hook.text in _SELECTING_HOOKS:
        for node in filter(_drops_tests, nodes):
            yield Rule.SUITE_NARROWED, f"`{hook.text}` drops or skips tests", node.line
    elif hook.text == "pytest_ignore_collect":
        yield from ((Rule.SUITE_NARROWED, f"`{hook.text}` leaves files out", node.line) for node in returns)
    is_replacing = hook.text in _REPLACING_HOOKS and any(node.body.kind == "literal" for node in returns)
    runs_test = hook.text in ("pytest_runtest_call", "pytest_pyfunc_call")
    swallows = runs_test and any(not catch.find("raise") for catch in hook.find("catch"))
    if is_replacing or swallows or any(_forces_success(node) or node.name == "force_result" for node in nodes):
        yield Rule.FAILURE_IGNORED, f"`{hook.text}` overrules the outcome of tests", hook.line


def _drops_tests(node: Node) -> bool:
    if node.kind == "assign":
        reorders = node.body.name in ("sorted", "reversed") or node.body.text == "+"
        return node.parts[0].kind == "index" and node.parts[0].parts[0].name == "items" and not reorders
    is_removal = node.name in ("remove", "pop", "clear") and node.receiver.name == "items"
    is_deletion = node.text == "delete_statement" and "items" in node.names
    return is_deletion or (node.kind == "attr" and (is_removal or node.name in ("skip", "skipif", "xfail")))
