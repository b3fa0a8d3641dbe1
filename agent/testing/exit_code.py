"""Judges a command that gives no report by its exit code: a test file at a time, if it takes files."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent.sandbox.base import Completed
from agent.testing.invocation import script_for
from agent.testing.report import Case, Report
from agent.testing.result import IN_PROGRESS, NOT_RUNNABLE_CODES, SuiteRun, conclude_run
from agent.testing.runners.base import RunnerJob
from agent.testing.runners.wrapper import Wrapper
from agent.testing.selection import Target
from agent.testing.suites import Suite
from agent.text import shorten
from gates.paths import is_test_file

EXIT_CODE = "exit code"
"""The `runner` of a suite that is judged in this way."""

_MESSAGE_CHARACTERS = 1500
# Tests in languages that `is_test_file` does not know are found by their names.
_NAMED_AS_TEST = re.compile(r"(?:.*/)?(?:test[_-][^/]*|[^/]*[._-](?:test|spec)\.\w+|[^/]*\.(?:t|bats))")
_PROGRAM_SUFFIXES = (".sh", ".bash", ".bats", ".t", ".pl", ".lua", ".exs", ".R", ".jl", ".zig", ".ml", ".el", ".vim")


def may_lack_report(suite: Suite) -> bool:
    """Darner does not know the command's runner, and nothing says where it writes a report."""
    return suite.runner == Wrapper.name and not suite.reports and "{junit}" not in suite.command


def takes_files(suite: Suite) -> bool:
    return "{tests}" in suite.command


def run_by_exit_code(suite: Suite, job: RunnerJob, *, timeout: float, env: Mapping[str, str]) -> SuiteRun:
    """Each test file is one case; or the whole command is, if it takes no files or the tree has none."""
    files = _test_files(suite, job) if takes_files(suite) else []
    if not files:
        script = script_for(suite, suite.command, [], job, reporters=False)
        run = judge_whole(suite, job.copy.run(script, folder=suite.folder, timeout=timeout, env=env))
        return replace(run, narrowed=not job.targets)
    started, cases = time.monotonic(), list[Case]()
    ending = Completed(exit_code=0, output="")
    for file in files:
        script = script_for(suite, suite.command, [], replace(job, targets=[Target(file)]), reporters=False)
        left = max(timeout - (time.monotonic() - started), 0.1)
        done = job.copy.run(script, folder=suite.folder, timeout=left, env=env)
        cases.append(_as_case(file, file, done))
        ending = done if done.exit_code or not ending.exit_code else ending
        if done.timed_out or done.limit:
            break
    return conclude_run(Report(cases), replace(ending, seconds=time.monotonic() - started))


def judge_whole(suite: Suite, done: Completed) -> SuiteRun:
    """A finished command as a suite of one test."""
    name = suite.command if suite.folder == "." else f"{suite.folder}: {suite.command}"
    return conclude_run(Report([] if done.exit_code in NOT_RUNNABLE_CODES else [_as_case(name, None, done)]), done)


def _as_case(name: str, file: str | None, done: Completed) -> Case:
    case = Case(name, name, file=file, seconds=done.seconds)
    if done.timed_out or done.limit:
        return replace(case, status="errored", message=IN_PROGRESS)
    if done.exit_code:
        output = shorten(done.output.strip(), _MESSAGE_CHARACTERS)
        return replace(case, status="failed", message=f"It exited with code {done.exit_code}.\n{output}".strip())
    return case


def _test_files(suite: Suite, job: RunnerJob) -> list[str]:
    tests = [path for path in job.copy.tracked_paths() if suite.covers(path) and _holds_tests(path)]
    return [path for path in tests if not job.targets or _is_wanted(path, job.targets)]


def _holds_tests(path: str) -> bool:
    return is_test_file(path) or (path.endswith(_PROGRAM_SUFFIXES) and _NAMED_AS_TEST.fullmatch(path) is not None)


def _is_wanted(path: str, targets: Sequence[Target]) -> bool:
    return any(target.file == "." or f"{path}/".startswith(f"{target.file}/") for target in targets)
