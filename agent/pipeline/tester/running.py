"""Runs the tester's files on clean copies: on the base to check them, and on each candidate to check that."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.domain.review import IndependentTest
from agent.pipeline.run import TaskRun
from agent.project.trial import COMPILE_SECONDS
from agent.proof.evidence import TreeRun
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.testing.describe import describe_failures
from agent.testing.report import Case
from agent.testing.result import NO_TESTS_CODES
from agent.text import shorten
from agent.workspace.repository import Repository
from gates.paths import is_test_file

# One run of the tests gets these seconds, and all runs on one tree this share of the time that is left.
RUN_SECONDS = 120
SHARE_OF_TIME = 0.3
FAILURE_CHARACTERS = 1_500
FLAKY = "It gave different results on the same code."
TOO_SLOW = "Its run on the base did not end in time, so it could not be checked."

Read = Callable[[IndependentTest, TreeRun], IndependentTest]


def with_tests(repo: Repository, tree: str, tests: Sequence[IndependentTest]) -> str:
    return repo.with_files(tree, {test.path: test.content.encode() for test in tests})


def check_on_base(run: TaskRun, tests: Sequence[IndependentTest]) -> list[IndependentTest]:
    """Drop the acceptance tests that do not fail on the base, and the guards that do not pass there."""
    with _executor(run) as executor:
        results = _run_each(executor, "base with the independent tests", run.task.start, tests, read_on_base)
    return keep_checked(results)


def try_on_candidate(run: TaskRun, tree: str, tests: Sequence[IndependentTest]) -> list[IndependentTest]:
    """Give each test its status on the tree. A failure must happen again, with no other of these tests present."""
    subject = "candidate with the independent tests"
    with run.checking, _executor(run) as executor:
        results = _run_each(executor, subject, tree, tests, read_result)
        return [
            _confirmed(first, _run_alone(executor, subject, tree, first, read_result))
            if first.status == "failed"
            else first
            for first in results
        ]


def read_result(test: IndependentTest, ran: TreeRun) -> IndependentTest:
    """Read how one file did in a run that had no other of the tester's files."""
    own = [case for case in ran.cases.values() if _is_from(test, case)] or list(ran.load_failures.values())
    if broken := [case for case in own if case.broken]:
        return _with_status(test, "failed", describe_failures(broken, limit=FAILURE_CHARACTERS))
    if ran.problem and (ran.timed_out or ran.exit_code not in NO_TESTS_CODES):
        return _with_status(test, "failed", f"{ran.problem}\n{shorten(ran.output, FAILURE_CHARACTERS)}".strip())
    return _with_status(test, "passed" if any(case.status == "passed" for case in own) else "not run")


def read_on_base(test: IndependentTest, ran: TreeRun) -> IndependentTest:
    """Read a run on the base. There a timeout is a failure only if the runner names one of the file's tests."""
    if not ran.timed_out:
        return read_result(test, ran)
    named = read_result(test, replace(ran, problem=None))
    return named if named.status == "failed" else dropped(test, TOO_SLOW)


def keep_checked(results: Sequence[IndependentTest]) -> list[IndependentTest]:
    """Drop the tests that did not do on the base what their kind must.

    Not every runner names a test that hangs. If another file passed in time, an acceptance test that did not is red.
    """
    others_ended = any(test.status == "passed" for test in results)

    def hangs(test: IndependentTest) -> bool:
        return others_ended and test.kind == "acceptance" and test.reason == TOO_SLOW

    return [
        test.model_copy(update={"status": "not run", "reason": ""}) if hangs(test) else _as_checked(test)
        for test in results
    ]


def _executor(run: TaskRun) -> SuiteExecutor:
    seconds = run.budget.seconds_left * SHARE_OF_TIME
    return SuiteExecutor(run.services.workspace, run.services.suites, run.settings, run.journal, seconds)


def _run_each(
    executor: SuiteExecutor, subject: str, tree: str, tests: Sequence[IndependentTest], read: Read
) -> list[IndependentTest]:
    """Run all files at once, and then alone each one that this left open: one that does not compile hides the rest."""
    together = _run(executor, subject, tree, tests) if len(tests) > 1 else TreeRun()
    reported = set() if together.problem else {case.file for case in together.cases.values()}
    return [
        read(test, together) if test.path in reported else _run_alone(executor, subject, tree, test, read)
        for test in tests
    ]


def _run_alone(executor: SuiteExecutor, subject: str, tree: str, test: IndependentTest, read: Read) -> IndependentTest:
    ran = _run(executor, subject, tree, [test])
    # Running out of the time for all of them says nothing about this test.
    return read(test, ran) if executor.seconds_left else _with_status(test, "not run")


def _run(executor: SuiteExecutor, subject: str, tree: str, tests: Sequence[IndependentTest]) -> TreeRun:
    if not executor.seconds_left:
        return TreeRun()
    selection = Selection(files=[test.path for test in tests])
    limit = RUN_SECONDS + COMPILE_SECONDS * any(suite.compiles for suite in executor.suites)
    return executor.run(SuiteJob(subject, with_tests(executor.repo, tree, tests), selection, limit))


def _is_from(test: IndependentTest, case: Case) -> bool:
    """Some runners do not say which file a test is in. Then its name has to be in the file."""
    if case.file and (case.file == test.path or is_test_file(case.file)):
        return case.file == test.path
    name = re.split(r"[/\[(]", case.name.rpartition("::")[2])[0].strip()
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", test.content))


def _as_checked(test: IndependentTest) -> IndependentTest:
    if test.status == "dropped":
        return test
    if test.status == "not run":
        return dropped(test, "No test in it ran on the base.")
    if test.kind == "acceptance" and test.status == "passed":
        return dropped(test, "It passes on the base, so it shows nothing that the task asks for.")
    if test.kind == "guard" and test.status == "failed":
        return dropped(test, "It fails on the base, so it guards nothing.")
    return _with_status(test, "not run")


def _confirmed(first: IndependentTest, second: IndependentTest) -> IndependentTest:
    if second.status == "passed":
        return dropped(first, FLAKY)
    return second if second.status == "failed" else first


def dropped(test: IndependentTest, reason: str) -> IndependentTest:
    return test.model_copy(update={"status": "dropped", "reason": reason})


def _with_status(test: IndependentTest, status: str, failure: str = "") -> IndependentTest:
    return test.model_copy(update={"status": status, "failure": failure})
