"""tap and tape, the two runners for Node.js that print TAP."""

import posixpath
from collections.abc import Iterator, Sequence

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report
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
from agent.testing.runners.javascript import JavaScriptRunner, install_selection, target_titles
from agent.testing.runners.tap import TapPoint, cases_of, explain, is_subtest, parse_tap
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set(
    "-R --reporter -g --grep -t --timeout -j --jobs -o --output-file -d --output-dir --reporter-file --rcfile --before "
    "--after --node-arg --test-arg --test-env --nyc-arg --coverage-report --coverage-map -M --include --exclude "
    "--tsconfig --plugin --lines --branches --functions --statements --test-regex --test-ignore"
)
_NEVER = ("-R", "--reporter", "--reporter-file", "-b", "--bail", "-w", "--watch", "--snapshot")
# As variables, because versions that do not know them would refuse them as options.
_NO_COVERAGE_FLOOR = "TAP_ALLOW_INCOMPLETE_COVERAGE=1 TAP_ALLOW_EMPTY_COVERAGE=1"


class NodeTap(JavaScriptRunner):
    name = "tap"
    program = "tap"
    direct_command = "npx --no-install tap"

    def is_set_up(self, folder: Folder) -> bool:
        return self.is_dependency(folder)

    def launcher(self, words: Sequence[str], job: RunnerJob) -> list[str]:
        return [*([_NO_COVERAGE_FLOOR] if job.targets else []), *super().launcher(words, job)]

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse(words, _VALUED)
        titles = dict.fromkeys(escape(titles[0]) for titles in target_titles(job))
        files = quoted(*target_files(job))
        return [
            *(files or given.operands),
            *given.options_without(*_NEVER, *(("-g", "--grep") if titles else ())),
            *(quoted(f"--grep=/^(?:{'|'.join(titles)})(?: \\(\\d+\\))?$/") if titles else []),
            *(["--jobs=1"] if job.in_order else []),
            *("--no-bail", "--reporter=tap", capture(job)),
        ]

    def read(self, job: RunnerJob) -> list[Report]:
        stream = parse_tap(captured_lines(job))
        cases = [case for point in stream.points for case in _cases_of_file(point, job)]
        return [Report(numbered(cases), stream.problems)] if stream.points else []


class Tape(JavaScriptRunner):
    """A required file reports and selects, so its output may be piped anywhere."""

    name = "tape"
    program = "tape"
    direct_command = "npx --no-install tape 'test/**/*.js'"

    def is_set_up(self, folder: Folder) -> bool:
        return self.is_dependency(folder) and any(path.startswith("test/") for path in folder.files)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        install_selection(job)
        return [*words, *quoted("-r", job.install("tape.cjs"))]


def _cases_of_file(point: TapPoint, job: RunnerJob) -> Iterator[Case]:
    """tap reports each file as a subtest. Assertions at its top level make one case between them."""
    file = posixpath.normpath(f"{job.folder}/{point.title}")
    children = point.children or []
    printed = "\n".join(point.printed)
    if point.status == "failed" and not children:
        yield unloadable(file, printed or "\n".join(point.details))
        return
    subtests = list(filter(is_subtest, children))
    loose = [child for child in children if not is_subtest(child)]
    for subtest in subtests:
        yield from cases_of(subtest, file)
    case = Case(f"{file}::(outside any test)", "(outside any test)", file, file=file)
    if failed := [child for child in loose if child.status == "failed"]:
        case.status = "failed"
        explain(case, failed)
    elif point.status == "failed" and not any(child.status == "failed" for child in subtests):
        case.status = "errored"
        case.message, case.frames = failure_message("", "", printed) or "Its process failed.", own_frames(printed)
    if loose or case.broken:
        yield case
