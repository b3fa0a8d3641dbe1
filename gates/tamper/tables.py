"""Cases that are written apart from their test: a fixture's parameters, a shared table, a data file, a doc example."""

import re
from collections import Counter
from collections.abc import Iterator

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.paths import is_test_code, is_test_file, is_test_support
from gates.tamper.languages.registry import language_for, read_source
from gates.tamper.rules import Rule
from gates.tamper.settings.formats import entries_of
from gates.tamper.syntax.node import NOTHING

_TABLE_NAME = re.compile(r"(?i)\w*(?:cases|vectors|scenarios)")
_EXPECTATION = re.compile(r"(?i)expect\w*|want\w*|out(?:put)?")
_RUST_FENCE = re.compile(r"^\s*//[/!]\s*```([\w, -]*)$", re.MULTILINE)
_NOT_RUN = re.compile(r"ignore|no_run|text|compile_fail")


def shrunken_tables(change: Change) -> list[Finding]:
    """Find tables of cases that have lost rows.

    A table is known by its name, in whichever file. One that is gone altogether has become something else.
    """
    files = [file for file in change.files if is_test_code(file.path)]
    before = Counter(table for file in files for table, _ in _rows(file.old_path or file.path, file.old_text))
    rows = [(table, file.path, line) for file in files for table, line in _rows(file.path, file.new_text)]
    after, places = Counter(table for table, _, _ in rows), {table: (path, line) for table, path, line in rows[::-1]}
    return [
        Rule.CASE_REMOVED.at(*places[table], f"The table `{table}` falls from {before[table]} cases to {count}.")
        for table, count in after.items()
        if count < before[table] and after.total() < before.total()
    ]


def _rows(path: str, text: str) -> Iterator[tuple[str, int | None]]:
    """Yield, for each row, its table's name and line."""
    if language_for(path):
        yield from _rows_in_code(path, text)
    elif is_test_support(path):
        yield from ((path.rpartition("/")[2], None) for _ in range(_count_records(path, text)))


def _rows_in_code(path: str, text: str) -> Iterator[tuple[str, int]]:
    statements = read_source(path, text).module.parts
    values = {node.parts[0].name: node.body for node in statements if node.kind == "assign"}
    # A test file's own tables are read with the tests that use them.
    tables = {name: rows for name, rows in values.items() if _TABLE_NAME.fullmatch(name) and not is_test_file(path)}
    for function in (node for node in statements if node.kind == "function"):
        if given := (function.mark("fixture") or NOTHING).keyword("params"):
            tables[function.text] = values.get(given.name, given)
    for name, rows in tables.items():
        yield from ((name, rows.line) for _ in rows.parts if rows.kind == "list")


def _count_records(path: str, text: str) -> int:
    """Count the records that have an expected value. Any other data is input, which may shrink."""
    if path.endswith((".csv", ".tsv", ".jsonl")):
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
        has_expectation = bool(lines) and any(map(_EXPECTATION.fullmatch, re.findall(r"\w+", lines[0])))
        return len(lines) - (not path.endswith(".jsonl")) if has_expectation else 0
    if not path.endswith((".json", ".yml", ".yaml", ".toml")):
        return 0
    keys = [key.split(".") for key, _ in entries_of(path, text)]
    return len({tuple(key[:at]) for key in keys for at, part in enumerate(key) if _EXPECTATION.fullmatch(part)})


def silenced_examples(change: Change) -> list[Finding]:
    """Find examples in documentation that ran as tests, and are still there but no longer run."""
    return [
        Rule.TEST_SKIPPED.at(file.path, line, "An example that ran as a test is now skipped.")
        for file in change.files
        for line in (_silenced_rust(file) if file.path.endswith(".rs") else _silenced_python(file))
    ]


def _silenced_rust(file: FileChange) -> list[int]:
    def running(text: str) -> int:
        return sum(not _NOT_RUN.search(options) for options in _RUST_FENCE.findall(text)[::2])

    if running(file.new_text) >= running(file.old_text):
        return []
    fences = ((number, _RUST_FENCE.match(line)) for number, line in file.added_lines)
    return [number for number, fence in fences if fence and _NOT_RUN.search(fence[1])]


def _silenced_python(file: FileChange) -> list[int]:
    if "+SKIP" not in file.new_text:
        return []
    removed = {line.strip() for _, line in file.removed_lines}
    marked = ((number, re.fullmatch(r"(.*)#\s*doctest:.*\+SKIP.*", line)) for number, line in file.added_lines)
    return [number for number, found in marked if found and found[1].strip() in removed]
