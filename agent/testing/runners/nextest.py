"""`cargo nextest run`, which writes JUnit XML when its configuration asks for it.

It is used only where the command names it: `cargo test` runs the same tests, and needs nothing installed.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import RunnerJob
from agent.testing.runners.cargo import VALUED, RustRunner, after_subcommand, are_whole_names, name_filters, source_of
from gates.commands.shell import Call, ShellArguments, quoted


class Nextest(RustRunner):
    name = "nextest"
    reports = ("target/nextest/*/*.xml",)  # where the project's own configuration sends it, if it has one

    def find(self, call: Call) -> int | None:
        return after_subcommand(call, "nextest", "run")

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        given = ShellArguments.parse([word for word in words if word != "--"], VALUED | {"--max-fail"})
        config = f"[profile.default.junit]\npath = {json.dumps(job.path('report-nextest.xml'))}\n"
        dropped = ["--fail-fast", "--no-fail-fast", "--max-fail", *(["-j", "--test-threads"] if job.in_order else [])]
        filters = list(given.operands)
        if job.targets and self.narrows(job):
            filters = quoted(*dict.fromkeys(name for target in job.targets for name in name_filters(target, job)))
            filters = ["--", "--exact", *filters] if are_whole_names(job.targets) else filters
            dropped += ["-E", "--filterset", "--test", "--lib"]
        return [
            *given.options_without(*dropped),
            *quoted("--no-fail-fast", f"--tool-config-file=darner:{job.write('nextest.toml', config.encode())}"),
            *(["--test-threads=1"] if job.in_order else []),
            *filters,
        ]

    def refine(self, report: Report, job: RunnerJob) -> Report:
        return replace(report, cases=[_in_file(case, job) for case in report.cases])


def _in_file(case: Case, job: RunnerJob) -> Case:
    crate, _, binary = case.classname.partition("::")
    source = "src/main.rs" if binary.startswith("bin/") else f"tests/{binary}.rs" if binary else "src/lib.rs"
    return replace(case, file=source_of(crate, source, case.name, job) or case.file)
