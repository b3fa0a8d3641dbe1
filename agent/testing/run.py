"""Runs a suite in a copy of the workspace, and says what came of it."""

import re
import secrets
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from agent.config.settings import Settings
from agent.errors import BadInput
from agent.sandbox.base import Completed
from agent.testing.chain import Chain
from agent.testing.exit_code import EXIT_CODE, run_by_exit_code
from agent.testing.extensions import extension_build
from agent.testing.frames import Locator
from agent.testing.invocation import PLACEHOLDER_REPORT, script_for
from agent.testing.report import Case, Report, combine
from agent.testing.result import IN_PROGRESS, SuiteRun, conclude_run, run_with_problem
from agent.testing.runners.base import Runner, RunnerJob, captured_lines, read_all, read_if_present
from agent.testing.runners.pytest_runner import PLUGIN
from agent.testing.runners.registry import Use, recognise, runners_of
from agent.testing.runners.tap import read_tap
from agent.testing.runners.vitest import REPORTER_REFUSED
from agent.testing.selection import targets_for
from agent.testing.suites import Suite
from agent.testing.tree_reports import find_reports, report_patterns, reports_set_aside
from agent.workspace.copy import Copy
from gates.commands.shell import calls

_NOT_NARROWED = "The test command takes no such selection, so all of its tests ran."
_NOT_RUN = Completed(exit_code=0, output="")


def build(copy: Copy, suites: Sequence[Suite], settings: Settings, *, timeout: float | None = None) -> Completed | None:
    """Makes what the suites need from the copy's source. None when there is nothing to build."""
    command = settings.build_command or inferred_build(suites) or extension_build(copy, suites)
    return copy.run(command, timeout=_limit(timeout, settings)) if command else None


def inferred_build(suites: Sequence[Suite]) -> str:
    """The suites' own builds as one line, each of them once and from the repository's root."""
    builds = list(dict.fromkeys(suite.build for suite in suites if suite.build))
    return builds[0] if len(builds) == 1 else " && ".join(f"( {line}\n)" for line in builds)


def run_suite(
    copy: Copy,
    suite: Suite,
    settings: Settings,
    *,
    select: Sequence[Case | str] = (),
    timeout: float | None = None,
    env: Mapping[str, str] = MappingProxyType({}),
    in_order: bool = False,
    on_start: Callable[[Callable[[], list[Case]]], None] | None = None,
) -> SuiteRun:
    """`select` takes earlier cases, files, folders and ids; what this tree lacks is missing from the report.

    With `in_order` the tests run one at a time: in the order given under pytest and unittest, and in the order of
    their source under runners that cannot be told another. `on_start` is given a function with which another thread
    can read the tests that have ended so far.
    """
    timeout = _limit(timeout, settings)
    read = partial(read_if_present, copy.files)
    line, uses = recognise(suite.line(read), suite.folder, read)
    folder = next((call.folder for call in [use.call for use in uses] or [*calls(line, suite.folder)][::-1]), ".")
    locator = Locator(partial(_exists, copy), str(copy.path), (folder, suite.folder))
    job = RunnerJob(copy, folder, f"run-{secrets.token_hex(4)}", locator, targets_for(select, locator), in_order)
    if select and not job.targets:
        return run_with_problem(Report(), _NOT_RUN, "None of the selected test files exists in this tree.")
    if settings.reset_command and (reset := copy.run(settings.reset_command, timeout=timeout, env=env)).exit_code:
        return run_with_problem(Report(), reset, f"`reset_command` failed with exit code {reset.exit_code}.")
    if on_start:
        on_start(partial(_ended_so_far, suite, runners_of(uses), job))
    if suite.runner == EXIT_CODE:
        return run_by_exit_code(suite, replace(job, folder=suite.folder), timeout=timeout, env=env)
    attempt = partial(_attempt, suite, line, uses, job, timeout=timeout)
    # An unknown command that says where its report goes is taken at its word.
    run = attempt(env=env, reporters=bool(uses) or not (suite.reports or "{junit}" in line))
    if not run.report.cases and REPORTER_REFUSED in run.completed.output:  # vitest 3.0 and 3.1, told to inline all
        return _attempt(suite, line, uses, replace(job, streams=False), timeout=timeout, env=env, reporters=True)
    if not run.report.cases and re.search(f"No module named '?{PLUGIN}", run.completed.output):
        # Something between the shell and pytest replaced PYTHONPATH; pytest's own report still works.
        options = f"--junitxml={job.path(PLACEHOLDER_REPORT)} --continue-on-collection-errors --maxfail=0"
        return attempt(env={**env, "PYTEST_ADDOPTS": options}, reporters=False)
    return run


def _attempt(
    suite: Suite, line: str, uses: list[Use], job: RunnerJob, *, timeout: float, env: Mapping[str, str], reporters: bool
) -> SuiteRun:
    copy, runners = job.copy, runners_of(uses)
    known = suite.reports or [pattern for runner in runners for pattern in runner.reports]
    patterns = report_patterns(line, [suite.folder, job.folder], known)
    job.write("command.txt", line.encode())  # also makes the folder that reports go to
    try:
        with reports_set_aside(copy.files, patterns):
            script = script_for(suite, line, uses, job, reporters=reporters)
            completed = copy.run(script, folder=suite.folder, timeout=timeout, env=env)
            own = [report for runner in runners for report in runner.read(job)]
            reports = own or _other_reports(job, patterns)
        if not reports and not uses and (tap := read_tap(completed.output.splitlines())):
            reports = [tap]
        completed, never_started = Chain(line, uses if reporters else (), job).outcome(completed)
        completed = _with_captured_output(completed, job)
    finally:
        for path in copy.exchange.glob(f"{job.name}/**/*.*"):
            copy.exchange.delete(path)
    narrowed = all(runner.narrows(job) for runner in runners) if reporters and (uses or own) else "{tests}" in line
    report = _finished(reports, runners, completed, job, suite)
    if job.targets and not narrowed:
        report = replace(report, notes=[*report.notes, _NOT_NARROWED])
    run = conclude_run(report, completed, never_started)
    if run.problem and not reports and not uses and completed.exit_code == 0:
        advice = "Put {junit} in `test_command` where it takes a report's path, or set `test_reports`."
        run = run_with_problem(report, completed, f"{run.problem} {advice}")
    return replace(run, narrowed=narrowed or not job.targets)


def _ended_so_far(suite: Suite, runners: list[Runner], job: RunnerJob) -> list[Case]:
    try:
        reports = [report for runner in runners for report in runner.read(job)]
        cases = _finished(reports, runners, _NOT_RUN, job, suite).cases
    except (BadInput, OSError):  # The run has just ended, and its reports are gone.
        return []
    return [case for case in cases if not case.message.startswith(IN_PROGRESS)]


def _other_reports(job: RunnerJob, patterns: Sequence[str]) -> list[Report]:
    """What was written to `{junit}`, as a file or a folder, or else into the tree."""
    exchange, files, placeholder = job.copy.exchange, job.copy.files, f"{job.name}/{PLACEHOLDER_REPORT}"
    written = exchange.glob(f"{placeholder}/**/*.xml") or exchange.glob(placeholder)
    return read_all(exchange, written) or read_all(files, find_reports(files, patterns))


def _finished(
    reports: list[Report], runners: list[Runner], completed: Completed, job: RunnerJob, suite: Suite
) -> Report:
    if completed.exit_code:
        reports = [*reports, *(report for runner in runners for report in runner.explain(completed.output, job))]
    report = combine(reports)
    for runner in runners:
        report = runner.refine(report, job)
    cases = [_in_suite(job.locator.place(case), suite) for case in report.cases if _was_asked_for(case, job)]
    return replace(report, cases=cases)


def _was_asked_for(case: Case, job: RunnerJob) -> bool:
    """JavaScript runners list the tests that a name filter left out as skipped."""
    if case.status != "skipped" or not job.targets:
        return True
    return any(target.name in case.id or target.name in case.name for target in job.targets)


def _in_suite(case: Case, suite: Suite) -> Case:
    """Ids that do not start with a path could be the same in two suites."""
    if suite.folder == "." or case.id.startswith(f"{suite.folder}/"):
        return case
    return replace(case, id=f"{suite.folder}: {case.id}")


def _with_captured_output(completed: Completed, job: RunnerJob) -> Completed:
    tail = "\n".join(deque(captured_lines(job), maxlen=1000))[-100_000:]
    return replace(completed, output=f"{completed.output}{tail}") if tail else completed


def _limit(timeout: float | None, settings: Settings) -> float:
    return settings.test_timeout_seconds if timeout is None else min(timeout, settings.test_timeout_seconds)


def _exists(copy: Copy, path: str) -> bool:
    try:
        return copy.files.exists(path)
    except (BadInput, OSError):
        return False
