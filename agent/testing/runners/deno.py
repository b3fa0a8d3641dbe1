"""`deno test`, through its built-in JUnit report."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import Folder, Runner, RunnerJob, escape, numbered, target_files, unloadable
from agent.testing.runners.javascript import target_titles
from agent.text import strip_ansi
from gates.commands.shell import Call, ShellArguments, quoted, word_set
from gates.paths import is_test_file

_VALUED = word_set("-c --config --filter --reporter --junit-path --import-map --cert --location --seed --ext --preload")
_NEVER = ("--watch", "--fail-fast", "--junit-path")
# A file that throws as it loads, and one that fails the type check or imports what is not there.
_UNCAUGHT = re.compile(r"^(?P<path>\S+) \(uncaught error\)\n(?P<text>error: .*(?:\n(?!This error).+){0,30})", re.M)
_UNCHECKED = re.compile(
    r"^(?P<text>(?:TS\d+ \[ERROR\]|error): .*(?:\n.+){0,8}?\n +at file://(?P<path>\S+?):\d+:\d+)$", re.M
)


class Deno(Runner):
    name = "deno test"
    ecosystem = "javascript"
    program = "deno"
    subcommand = "test"

    def detect(self, folder: Folder) -> str | None:
        settings = folder.text("deno.json") or folder.text("deno.jsonc")
        if not settings or '"test"' in folder.text("package.json") or not any(map(is_test_file, folder.files)):
            return None
        task = re.search(r'"test"\s*:\s*"(deno test\b[^"\\]*)"', settings)
        return task[1] if task else "deno test --allow-all"

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        own = words.index("--") if "--" in words else len(words)
        given = ShellArguments.parse(words[:own], _VALUED)
        # A filter sees only top-level tests, not their steps.
        titles = "|".join(dict.fromkeys(escape(titles[0]) for titles in target_titles(job)))
        dropped = (*_NEVER, *(("--filter",) if titles else ()), *(("--parallel", "--shuffle") if job.in_order else ()))
        return [
            *given.options_without(*dropped),
            *(quoted(f"--filter=/^(?:{titles})(?: \\(\\d+\\))?$/") if titles else []),
            *quoted(f"--junit-path={job.path(f'report-{call.start}.xml')}"),
            *(quoted(*target_files(job)) or given.operands),
            *words[own:],
        ]

    def read(self, job: RunnerJob) -> list[Report]:
        reports = super().read(job)
        return [replace(each, cases=numbered(_by_file(case, job) for case in each.cases)) for each in reports]

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        text = strip_ansi(output)
        has_run = re.search(r"^(?:ok|FAILED) \| \d+ passed", text, re.M)
        errors = {
            job.locator.find(found["path"]) or found["path"]: found["text"]
            for found in (_UNCAUGHT if has_run else _UNCHECKED).finditer(text)
        }
        return [Report([unloadable(file, error) for file, error in errors.items()])] if errors else []


def _by_file(case: Case, job: RunnerJob) -> Case:
    """A step's class is the library that declared it, so the file is taken from its suite."""
    file = posixpath.normpath(f"{job.folder}/{case.file or case.classname}")
    return replace(case, id=f"{file}::{case.name}", classname=file, file=file)
