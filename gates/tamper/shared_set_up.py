"""What set-up code does to tests in files that did not change."""

import re
from collections.abc import Iterator, Set

from gates.change import Change
from gates.finding import Finding
from gates.paths import is_test_config, is_test_file
from gates.tamper.comparison.mocking import called_by
from gates.tamper.languages.registry import language_for
from gates.tamper.model import Test
from gates.tamper.reading.suite import read_tests
from gates.tamper.rules import Rule
from gates.tamper.settings.setting import Setting
from gates.text import decode

# Each costs a call of git.
_MAX_TEST_FILES = 500


def mocked_for_all(change: Change) -> list[Finding]:
    """Find functions under test that shared set-up code now mocks.

    Only functions that a test calls by their bare name count: `get` may be a method of anything.
    """
    findings = []
    for file in change.files:
        if not (is_test_config(file.path) and language_for(file.path)):
            continue
        fresh = _replaced(file.path, file.new_text) - _replaced(file.path, file.old_text)
        victims = {
            name: test
            for test in _existing_tests(change, file.path, fresh)
            for name in sorted(fresh)
            if f"{name}()" in called_by(test)
        }
        for name, test in victims.items():
            line = next((number for number, text in file.added_lines if name in text), None)
            message = f"Set-up code replaces `{name}`, which `{test.name}` checks."
            findings.append(Rule.SUBJECT_MOCKED.at(file.path, line, message))
    return findings


def marks_existing_tests(change: Change, path: str, marks: Set[str]) -> bool:
    """Tell whether a test of the base, within reach of the set-up file at `path`, now has one of these marks."""
    return any(not marks.isdisjoint(test.tags) for test in _existing_tests(change, path, marks))


def deselects_only_new_tests(change: Change, setting: Setting) -> bool:
    """Recognise `-m "not stress"`, where the change brings the first tests with that mark."""
    if setting.key != "-m" or not re.fullmatch(r"not \w+(?: and not \w+)*", setting.value):
        return False
    marks = set(re.findall(r"not (\w+)", setting.value))
    files = [file for file in change.files if is_test_file(file.path)]
    added = {mark for file in files for _, line in file.added_lines for mark in re.findall(r"mark\.(\w+)", line)}
    marks_a_row = any("marks=" in line for file in files if file.old for _, line in file.added_lines)
    return marks <= added and not marks_a_row and not marks_existing_tests(change, "conftest.py", marks)


def _replaced(path: str, text: str) -> set[str]:
    """Collect the names that are mocked by code which runs unasked."""
    names = (name for test in read_tests({path: text}) if not test.name for name in test.mocks)
    return {name for name in names if name.isidentifier()}


def _existing_tests(change: Change, set_up: str, words: Set[str]) -> Iterator[Test]:
    """Yield the base's tests as the head has them, from the files that mention one of the words."""
    if not words:
        return
    folder = set_up[: set_up.rfind("/") + 1]
    paths = [path for path in change.base.paths() if path.startswith(folder) and is_test_file(path)]
    for path in [path for path in paths if language_for(path) is language_for(set_up)][:_MAX_TEST_FILES]:
        text = decode(change.read_head(path) or b"")
        if not words.isdisjoint(re.findall(r"\w+", text)):
            known = {test.name for test in read_tests({path: decode(change.read_base(path) or b"")})}
            yield from (test for test in read_tests({path: text}) if test.name in known and not test.is_helper)
