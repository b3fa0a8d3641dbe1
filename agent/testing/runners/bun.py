"""`bun test`. Outcomes come from its JUnit report, and messages from its output, since the report has none."""

import html
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report, combine
from agent.testing.runners.base import (
    Folder,
    RunnerJob,
    capture,
    captured_lines,
    escape,
    numbered,
    target_files,
    unloadable,
)
from agent.testing.runners.javascript import JavaScriptRunner, target_titles
from agent.text import strip_ansi
from gates.commands.shell import Call, ShellArguments, quoted, word_set
from gates.paths import is_test_file

_VALUED = word_set(
    "-t --test-name-pattern --timeout --preload -r --rerun-each --reporter --reporter-outfile --coverage-reporter "
    "--coverage-dir --seed --max-concurrency --retry --env-file --conditions --tsconfig-override"
)
_NEVER = ("--watch", "--bail", "--reporter", "--reporter-outfile", "--dots", "-u", "--update-snapshots")
_FILE = re.compile(r"(?:::group::)?(\S.*\.[cm]?[jt]sx?):")
_RESULT = re.compile(r"\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?")
_LISTING = re.compile(r"\s*\d+ \| |# Unhandled error between tests")
_RULE = "-" * 31
_KEPT_LINES = 200


class Bun(JavaScriptRunner):
    name = "bun test"
    program = "bun"
    subcommand = "test"
    direct_command = "bun test"

    def is_set_up(self, folder: Folder) -> bool:
        return any("bun:test" in folder.text(path) for path in sorted(filter(is_test_file, folder.files))[:10])

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED, counted=("--bail",))
        titles = "|".join(dict.fromkeys(escape(titles[-1]) for titles in target_titles(job)))
        dropped = (
            *_NEVER,
            *(("--coverage",) if job.targets else ()),
            *(("-t", "--test-name-pattern") if titles else ()),
        )
        return [
            *given.options_without(*dropped),
            *(quoted(f"--test-name-pattern=(?:^| )(?:{titles})(?: \\(\\d+\\))?$") if titles else []),
            *quoted("--reporter=junit", f"--reporter-outfile={job.path(f'report-{call.start}.xml')}"),
            *(quoted(*(f"./{file}" for file in target_files(job))) or given.operands),
            capture(job),
        ]

    def read(self, job: RunnerJob) -> list[Report]:
        report, errors = combine(super().read(job)), _errors(captured_lines(job), job.folder)
        cases = [_named(case, errors, job.folder) for case in report.cases]
        for (file, name), text in errors.items():
            if not name:
                has_tests = any(case.file == file for case in cases)
                outside = {"id": f"{file}::(outside any test)", "failed_to_load": False} if has_tests else {}
                cases.append(replace(unloadable(file, text), **outside))  # type: ignore[arg-type]
        return [replace(report, cases=numbered(cases))] if cases else []


def _errors(lines: Iterable[str], folder: str) -> dict[tuple[str, str], str]:
    """What was printed for each failure, by file and test. An error outside the tests has no test's name."""
    errors: dict[tuple[str, str], str] = {}
    file, printed, is_outside = "", list[str](), False
    for line in map(strip_ansi, lines):
        if found := _FILE.fullmatch(line):
            file, printed = posixpath.normpath(f"{folder}/{found[1]}"), []
        elif found := _RESULT.fullmatch(line):
            if found[1] == "fail":
                errors[file, found[2]] = "\n".join(printed)
            printed = []
        elif line == _RULE:
            if is_outside:
                errors[file, ""] = "\n".join(printed)
            printed, is_outside = [], not is_outside
        elif not _LISTING.match(line):
            printed = [*printed[-_KEPT_LINES:], line]
    return errors


def _named(case: Case, errors: dict[tuple[str, str], str], folder: str) -> Case:
    """The report gives the blocks around a test from the inside out, and escapes them twice."""
    file = posixpath.normpath(f"{folder}/{case.file}")
    blocks = html.unescape(case.classname).split(" > ")[::-1] if case.classname else []
    name = " > ".join([*blocks, case.name])
    case = replace(case, id=f"{file}::{name}", name=name, classname=file, file=file)
    if case.broken and (text := errors.get((file, name))):
        return replace(case, message=failure_message("", "", text), frames=own_frames(text))
    return case
