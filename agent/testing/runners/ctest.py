"""CTest, through the JUnit report that CMake 3.21 added."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report
from agent.testing.runners.base import Folder, Runner, RunnerJob, escape
from agent.testing.runners.compiler import compile_errors
from gates.commands.shell import Call, quoted
from gates.paths import is_test_code

_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_GOOGLE_TEST = re.compile(r"^\s*TEST(?:_[FP])?\(\s*(\w+)\s*,\s*(\w+)", re.M)


class CTest(Runner):
    name = "ctest"
    ecosystem = "c"
    program = "ctest"

    def detect(self, folder: Folder) -> str | None:
        has_tests = re.search(r"enable_testing\s*\(|include\s*\(\s*CTest\b", folder.text("CMakeLists.txt"), re.I)
        if not has_tests or folder.has_package:
            return None
        return "cmake -S . -B build && cmake --build build && ctest --test-dir build"

    def narrows(self, job: RunnerJob) -> bool:
        """It knows tests by name, and not by file."""
        return all(target.name for target in job.targets)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        added = ["--output-junit", job.path(f"report-{call.start}.xml")]
        if job.targets and self.narrows(job):
            added += ["-R", f"^({'|'.join(escape(target.name) for target in job.targets)})$"]
        dropped = ("--stop-on-failure", *(("--schedule-random",) if job.in_order else ()))
        # Of two values for one option, the last counts.
        return [*(word for word in words if word not in dropped), *quoted(*added), *(["-j1"] if job.in_order else [])]

    def refine(self, report: Report, job: RunnerJob) -> Report:
        """A test's file is the one that is named after it, or that declares it with GoogleTest."""
        sources = [path for path in job.copy.tracked_paths() if path.endswith(_SOURCES) and is_test_code(path)]
        files = {posixpath.splitext(posixpath.basename(path))[0]: path for path in sources}
        files |= {".".join(names): path for path in sources for names in _GOOGLE_TEST.findall(job.text(path))}
        return replace(
            report, cases=[case if case.failed_to_load else _described(case, files) for case in report.cases]
        )

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        # A test that fails may print such lines too.
        return [] if "Test project " in output else compile_errors(output, job.locator)


def _described(case: Case, files: dict[str, str]) -> Case:
    """The report has no message, only what the test printed."""
    names = (case.name, f"test_{case.name}", f"{case.name}_test")
    file = next((files[name] for name in names if name in files), case.file)
    message = failure_message("", "", case.output) if case.broken and case.output else case.message
    return replace(case, id=case.name, file=file, message=message)
