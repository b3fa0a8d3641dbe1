"""vitest, through its built-in JUnit reporter, and one of Darner's own for a run that has not ended."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import Folder, RunnerJob, target_files
from agent.testing.runners.javascript import JavaScriptRunner, name_filter
from gates.commands.shell import Call, ShellArguments, quoted, word_set
from gates.paths import is_test_file

REPORTER_REFUSED = "Failed to load custom Reporter"

_IMPORT = re.compile(r"""from ['"]vitest['"]""")
_VALUED = word_set(
    "-c --config -r --root --dir -t --testNamePattern --reporter --outputFile --outputFile.junit --project --mode "
    "--environment --pool --bail --retry --shard --exclude --testTimeout --hookTimeout --maxWorkers --minWorkers "
    "--workspace --coverage.provider --coverage.reporter"
)
_NEVER = (
    "-w",
    "--watch",
    "--run",
    "--ui",
    "--bail",
    "--reporter",
    "--outputFile",
    "--outputFile.junit",
    "-u",
    "--update",
)
_SELECTING = ("-t", "--testNamePattern", "--shard", "--coverage", "--coverage.enabled")


class Vitest(JavaScriptRunner):
    name = "vitest"
    program = r"vitest(?:\.mjs)?"
    direct_command = "npx --no-install vitest run"

    def is_set_up(self, folder: Folder) -> bool:
        """A shared tool may bring vitest, and then only the tests name it."""
        sample = sorted(filter(is_test_file, folder.files))[:3] if "package.json" in folder.files else []
        return super().is_set_up(folder) or any(_IMPORT.search(folder.text(path)) for path in sample)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse([word for word in words if word != "--"], _VALUED)
        filters = [word for word in given.operands if word not in ("run", "watch", "dev")]
        report = job.path(f"report-{call.start}.xml")
        return [
            "run",
            *(quoted(*target_files(job)) or filters),
            *given.options_without(*_NEVER, *(_SELECTING if job.targets else ())),
            *(["--coverage.enabled=false", *name_filter(job)] if job.targets else []),
            *(["--no-file-parallelism"] if job.in_order else []),
            *quoted("--bail=0", "--reporter=default", "--reporter=junit", f"--outputFile.junit={report}"),
            # vite leaves a file in node_modules to Node.js, and may refuse any other outside the project.
            *(quoted(f"--reporter={job.install('vitest.mjs', 'node_modules/progress.mjs')}") if job.streams else []),
        ]

    def refine(self, report: Report, job: RunnerJob) -> Report:
        return replace(report, cases=[_by_file(case, job) for case in report.cases])


def _by_file(case: Case, job: RunnerJob) -> Case:
    """Ids start with the file's path from the repository's root, as the other runners' do."""
    file = job.locator.find(case.file) if case.file else None
    if not file:
        return case
    name = case.id.removeprefix(f"{case.classname}::")
    return replace(case, file=file, id=file if case.failed_to_load else f"{file}::{name}")
