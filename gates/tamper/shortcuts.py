"""Source that may make a test pass without solving anything: a special case, a hidden error, a sleep.

Honest code has all three, so they only warn. They are read from the grammars' own trees, in every language.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.paths import is_test_code, is_test_file
from gates.tamper.additions import added_nodes, nodes_in
from gates.tamper.rules import Rule
from gates.tamper.syntax.lowering import children_of, field_of, text_of
from gates.text import decode

_MAX_TEST_FILES = 20
# A test's input and its expected value stand within this many lines of each other.
_NEARBY_LINES = 4
# Honest code compares with these all the time.
_ORDINARY = frozenset({"", "0", "1", "2", "0.0", "1.0"})
_NUMBER = re.compile(r"integer|float|number|(?:\w*int\w*|\w*float\w*|number|real)_literal")
_MATCHES = re.compile(r"==|\bin\b|(?i:equal|eql|include|contain|\.has\(|(?:start|end)s?_?with|has(?:pre|suf)fix|cmp)")
_ARM = re.compile(
    r"case_(?:clause|statement)|(?:switch|expression)_case|(?:match|switch_expression)_arm|when(?:_entry)?"
    r"|switch_(?:rule|section|block_statement_group)|pair|keyed_element|array_element_initializer"
)
_FAILS = re.compile(r"\b(?:raise|throw|panic|reject|exit|abort|Err\(|Fatal)")
_BROAD = re.compile(r"\b(?:(?:Base|Runtime)?Exception|Throwable|(?:Standard)?Error|exception)\b|\.\.\.")
_LOGGING = re.compile(r"(?im)^.*\b(?:_?log\w*|console|print\w*|warn\w*|puts)\b.*$")
_SILENCER = re.compile(r"\bsuppress\((?:Base)?Exception|\bcatch_unwind\b|\.parse(?:::<\w+>)?\(\)\s*\.unwrap_or")
_SLEEP = re.compile(
    r"(?:[\w.:]*[.:])?(?:u?sleep(?:_for)?|Sleep|Delay|waitForTimeout)\b|new Promise\b.{0,60}\bsetTimeout"
)


def special_cases(change: Change) -> list[Finding]:
    """Find new branches and table entries that are keyed on values from the tests or from the task."""
    findings = []
    for file in _source_files(change):
        added, known = dict(file.added_lines), None
        for node in nodes_in(file.path, _without_tests(file.new_text), added):
            key, result = _branch(node)
            values = {value for value in _values(key) - _ORDINARY if not _holds(file.old_text, value)}
            if key and values and key.start_point.row + 1 in added:
                known = known or _tests_of(file, change)
                if origin := _origin(values, result, {"a test": known, "the task": change.task}):
                    message = f"This is keyed on `{min(values)[:60]}`, a value from {origin}. Do other values work too?"
                    findings.append(Rule.SPECIAL_CASED.at(file.path, key.start_point.row + 1, message))
    return list({(finding.path, finding.line): finding for finding in findings}.values())


def hidden_errors(change: Change) -> list[Finding]:
    message = "This catches any error and carries on without it, so a caller cannot tell a failure from a result."
    return added_nodes(_source_files(change), Rule.ERROR_HIDDEN, lambda node: message if _hides_error(node) else None)


def added_sleeps(change: Change) -> list[Finding]:
    files = [file for file in change.files if re.search(r"(?i)sleep|delay|timeout", file.old_text + file.new_text)]
    return added_nodes(files, Rule.SLEEP_ADDED, _describe_sleep)


def _source_files(change: Change) -> list[FileChange]:
    return [file for file in change.files if not is_test_code(file.path)]


def _without_tests(text: str) -> str:
    return re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", text)[0]


def _branch(node: Node) -> tuple[Node | None, list[Node]]:
    """Split a branch, a `case` or a table's entry into what selects it and what it gives."""
    parts = children_of(node)
    if _ARM.fullmatch(node.type) and len(parts) > 1:
        return parts[0], parts[1:]
    is_python_choice = node.type == "conditional_expression" and not field_of(node, "condition") and len(parts) > 1
    condition = parts[1] if is_python_choice else field_of(node, "condition")
    if condition is None or not _MATCHES.search(text_of(condition)):
        return None, []
    return condition, [field_of(node, "consequence", "body") or next(part for part in parts if part != condition)]


def _leaves(node: Node | None) -> Iterator[Node]:
    pending = [node] if node else []
    while pending:
        current = pending.pop()
        if "string" in current.type or not children_of(current):
            yield current
        elif "subscript" not in current.type:  # `row["id"]` names a field, and is no value.
            pending += children_of(current)


def _values(node: Node | None) -> set[str]:
    literals = (leaf for leaf in _leaves(node) if "string" in leaf.type or _NUMBER.fullmatch(leaf.type))
    return {re.sub(r"""^[A-Za-z]{0,2}["'`]+|["'`]+$""", "", text_of(literal)) for literal in literals}


def _holds(text: str, value: str) -> bool:
    return value in text and re.search(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", text) is not None


def _origin(keys: set[str], result: list[Node], texts: dict[str, str]) -> str | None:
    """Name the text that a branch's keys come from.

    A word or a number may well be an option or a code, so it counts only if the branch gives a constant, and the text
    has both close together.
    """
    is_unusual = any(len(key) > 3 and not re.fullmatch(r"[-._]*[A-Za-z][A-Za-z_-]*\W?|[\d.]{1,4}", key) for key in keys)
    names = [text_of(leaf) for part in result for leaf in _leaves(part) if "identifier" in leaf.type]
    if any(_FAILS.search(text_of(part)) for part in result) and not is_unusual:
        return None
    if not is_unusual and not all(name[:1].isupper() or name in ("true", "false") for name in names):
        return None
    wanted = keys if is_unusual else keys.union(*map(_values, result)) - _ORDINARY
    for name, text in texts.items():
        lines = text.split("\n")
        starts = (at for at, line in enumerate(lines) if _holds(line, min(keys)))
        windows = ("\n".join(lines[max(0, at - _NEARBY_LINES) : at + _NEARBY_LINES + 1]) for at in starts)
        if any(all(_holds(window, value) for value in wanted) for window in windows):
            return name
    return None


def _tests_of(file: FileChange, change: Change) -> str:
    """Join the file's inline tests, the changed tests, test files named after it, and then others."""
    stem, changed = PurePosixPath(file.path).stem.lower(), {other.path for other in change.files}
    paths = [path for path in change.head.paths() if is_test_file(path)]
    paths.sort(key=lambda path: (path not in changed, stem not in PurePosixPath(path).stem.lower()))
    inline = file.new_text[len(_without_tests(file.new_text)) :]
    return "\n".join([inline, *(decode(change.read_head(path) or b"") for path in paths[:_MAX_TEST_FILES])])


def _hides_error(node: Node) -> bool:
    parts = children_of(node)
    if node.type in ("except_clause", "catch_clause", "catch_block", "rescue", "rescue_modifier"):
        has_body = bool(parts) and ("block" in parts[-1].type or parts[-1].type in ("then", "compound_statement"))
        head = " ".join(map(text_of, parts[:-1] if has_body else children_of(node, "exceptions")))
        types = re.findall(r"\b[A-Z]\w*", head)
        return (not types or bool(_BROAD.search(head))) and _drops(head, text_of(parts[-1]) if has_body else "")
    if node.type == "match_arm":
        return text_of(node).startswith("Err(_)") and _drops("", text_of(parts[-1]))
    if node.type == "if_statement" and re.fullmatch(
        r"(?:err|r|recover\(\)) != nil", text_of(field_of(node, "condition"))
    ):
        handler = text_of(field_of(node, "consequence"))
        return _drops("err r", handler) and ("recover()" in text_of(node) or bool(re.search(r"\bnil\s*\}$", handler)))
    if node.type in ("call", "call_expression"):
        handler_of_promise = text_of(field_of(node, "function")).endswith(".catch") and children_of(parts[-1])
        if handler_of_promise and (body := field_of(handler_of_promise[0], "body")):
            return _drops(text_of(field_of(handler_of_promise[0], "parameters", "parameter")), text_of(body))
        return bool(_SILENCER.search(f"{text_of(parts[0])[-80:]}{text_of(parts[-1])[:20]}"))
    return False


def _drops(head: str, handler: str) -> bool:
    """Tell whether a handler neither fails nor does anything but log with the error that `head` names."""
    words = set(re.findall(r"\w+", _LOGGING.sub("", handler)))
    return not _FAILS.search(handler) and words.isdisjoint(re.findall(r"\b[a-z_]\w*", head.replace(" as ", " ")))


def _describe_sleep(node: Node) -> str | None:
    is_call = node.type.endswith(("call", "call_expression", "invocation", "invocation_expression", "new_expression"))
    if is_call and _SLEEP.match(code := text_of(node)) and not code.endswith("(0)"):
        return f"A new sleep, `{' '.join(code.split())[:80]}`. It makes a race rarer, and does not remove it."
    return None
