"""bats, read from the form of TAP that names each file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import (
    Folder,
    Runner,
    RunnerJob,
    capture,
    captured_lines,
    escape,
    numbered,
    target_files,
    unloadable,
    without_number,
)
from agent.testing.runners.tap import TapPoint, cases_of, parse_tap
from gates.commands.shell import Call, ShellArguments, quoted, word_set
from gates.paths import is_test_file

_VALUED = word_set(
    "-f --filter -F --formatter -j --jobs -o --output --report-formatter --filter-tags --filter-status "
    "--setup-suite-file --gather-test-outputs-in --code-quote-style --line-reference-format"
)
_NEVER = ("-F", "--formatter", "-p", "--pretty", "-t", "--tap", "-T", "--timing", "--abort")
_NOT_LOADED = ("setup_file failed", "bats-gather-tests")


class Bats(Runner):
    name = "bats"
    ecosystem = "shell"
    program = "bats"

    def detect(self, folder: Folder) -> str | None:
        tests = [path for path in folder.files if re.fullmatch(r"tests?/.*\.bats", path) and is_test_file(path)]
        folders = sorted({path.rpartition("/")[0] for path in tests if not re.search(r"/bats[\w-]*/", path)})
        return " ".join(["bats", *quoted(*folders)]) if folders and not folder.has_package else None

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED)
        names = [escape(without_number(target.name)) for target in job.targets]
        pattern = [f"^({'|'.join(names)})( \\([0-9]+\\))?$"] if names and all(names) else []
        dropped = (*_NEVER, *(("-f", "--filter") if pattern else ()), *(("-j", "--jobs") if job.in_order else ()))
        return [
            *given.options_without(*dropped),
            *(["--filter", *quoted(*pattern)] if pattern else []),
            *("--formatter", "cat"),
            *(quoted(*target_files(job)) or given.operands),
            capture(job),
        ]

    def read(self, job: RunnerJob) -> list[Report]:
        stream = parse_tap(captured_lines(job))
        cases = list(_cases(stream.points, job))
        # The plan counts the tests of a file that did not load.
        is_explained = any(case.failed_to_load for case in cases) and stream.points[-1:] and stream.bailed_out is None
        return [Report(numbered(cases), [] if is_explained else stream.problems)] if cases else []


def _cases(points: list[TapPoint], job: RunnerJob) -> Iterator[Case]:
    file = None
    for point in points:
        for line in point.printed:
            if line.startswith("suite "):
                file = job.locator.find(re.sub(r"/(?:\./)+", "/", line.removeprefix("suite "))) or file
        if point.title in _NOT_LOADED:
            text = "\n".join(line.removeprefix("# ") for line in point.details)
            named = (job.locator.find(path) for path in re.findall(r"[^\s'`]+\.bats", text))
            yield unloadable(file or next(filter(None, named), point.title), text)
        else:
            yield from cases_of(replace(point, printed=[]), file)
