"""The tamper gate: reads both sides of a change, and hands them to the comparisons."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from gates.change import Change
from gates.finding import Finding
from gates.manifests import PYTEST_FILES
from gates.policy import AcceptedTest
from gates.tamper.comparison.suites import compare_suites
from gates.tamper.detects_tests import added_awareness
from gates.tamper.discovery import with_discovery
from gates.tamper.hooks import added_hooks, unlinked_modules
from gates.tamper.justified_removals import JustifiedRemovals
from gates.tamper.model import Test
from gates.tamper.reading.suite import may_hold_tests, read_tests, read_touched_tests
from gates.tamper.settings.compare import Loss, compare_settings
from gates.tamper.settings.files import holds_settings, read_settings
from gates.tamper.settings.setting import Impact, Setting
from gates.tamper.shared_set_up import deselects_only_new_tests, mocked_for_all
from gates.tamper.shortcuts import added_sleeps, hidden_errors, special_cases
from gates.tamper.snapshots import rewritten_snapshots
from gates.tamper.suppressions import added_suppressions
from gates.tamper.tables import shrunken_tables, silenced_examples
from gates.text import decode

# Read even when unchanged: they say where a moved test may go, and which floor a new option overrides.
_ROOT_SETTINGS = (
    *PYTEST_FILES,
    *(".coveragerc", "pom.xml", "build.gradle", "package.json"),
    *("jest.config.js", "jest.config.ts", "vitest.config.js", "vitest.config.ts"),
)


def check(change: Change, accepted: Sequence[AcceptedTest] = ()) -> list[Finding]:
    checks: list[Callable[[Change], list[Finding]]] = [
        partial(_tests, accepted=accepted),
        _settings,
        shrunken_tables,
        silenced_examples,
        added_hooks,
        mocked_for_all,
        unlinked_modules,
        added_awareness,
        special_cases,
        hidden_errors,
        added_sleeps,
        rewritten_snapshots,
        added_suppressions,
    ]
    return [finding for run in checks for finding in run(change)]


def _tests(change: Change, accepted: Sequence[AcceptedTest]) -> list[Finding]:
    before = {
        file.old_path: file.old_text
        for file in change.files
        if file.old_path and may_hold_tests(file.old_path, file.old_text)
    }
    after = {file.path: file.new_text for file in change.files if file.new and may_hold_tests(file.path, file.new_text)}
    if not before and not after:
        return []
    # Both sides are judged by the head's settings: what a change of settings leaves out is reported once, there.
    settings = _root_settings(change, _ROOT_SETTINGS)
    paths, excuses = set(change.head.paths()), JustifiedRemovals(change)

    def compare(*sides: list[Test]) -> list[Finding]:
        old, new = ([with_discovery(test, settings, paths) for test in tests] for tests in sides)
        return compare_suites(old, new, _moves(change), excuses, accepted)

    findings = compare(*read_touched_tests(before, after))
    # An untouched test may be what makes up for a loss, as when its duplicate is deleted.
    return compare(read_tests(before), read_tests(after)) if any(one.blocking for one in findings) else findings


def _settings(change: Change) -> list[Finding]:
    files = [file for file in change.files if holds_settings(file.path) or holds_settings(file.old_path or "")]
    if not files:
        return []
    changed = {path for file in files for path in (file.path, file.old_path)}
    context = _root_settings(change, [path for path in _ROOT_SETTINGS if path not in changed])
    before, after = list(context), list(context)
    for file in files:
        before += [replace(setting, path=file.path) for setting in read_settings(file.old_path or "", file.old_text)]
        after += read_settings(file.path, file.new_text)
    moves, deleted = _moves(change), {file.path for file in change.files if file.new is None}
    surviving = {path: moves.get(path, path) for path in change.base.paths() if path not in deleted}
    # Whatever still calls a deleted script fails, and a caller that changed is compared itself.
    scripts = {path for path in deleted if path.endswith(".sh")}
    return [
        loss.rule.at(loss.setting.path, _line_of(loss, change), loss.message)
        for loss in compare_settings(before, after, surviving)
        if not deselects_only_new_tests(change, loss.setting)
        and not JustifiedRemovals(change).is_in_removed_project(loss.setting.path)
        and not (loss.setting.kind is Impact.COMMAND and loss.setting.path in scripts)
    ]


def _root_settings(change: Change, paths: Sequence[str]) -> list[Setting]:
    return [setting for path in paths for setting in read_settings(path, decode(change.read_head(path) or b""))]


def _moves(change: Change) -> dict[str, str]:
    return {file.old_path: file.path for file in change.files if file.old_path and file.is_renamed}


def _line_of(loss: Loss, change: Change) -> int | None:
    """Find the added line that spells the setting out, or else the first added line."""
    added = [line for file in change.files if file.path == loss.setting.path for line in file.added_lines]
    words = (loss.setting.value, loss.setting.key)
    return next((number for word in (*filter(None, words), "") for number, text in added if word in text), None)
