"""Grades a solution with a task's hidden tests, in the sandbox."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from agent.config.settings import Settings
from agent.evals.hidden import HiddenTests
from agent.evals.task import EvalTask
from agent.journal.log import Journal
from agent.project.trial import try_recipe
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.testing.report import Case
from agent.text import listed
from agent.workspace.workspace import Workspace

# A test may be flaky in a way that mining did not see. One that fails so many times running is broken.
_TRIES = 4


@dataclass(frozen=True)
class HiddenTestResult:
    still_red: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    problem: str | None = None

    @property
    def reason(self) -> str:
        """Say why the task is not resolved; empty if it is."""
        if self.still_red:
            return f"Not passing: {listed(self.still_red)}. {self.problem or ''}".strip()
        return f"No longer passing: {listed(self.broken)}. {self.problem or ''}".strip() if self.broken else ""


class Grader:
    def __init__(self, workspace: Workspace, base: str, task: EvalTask, settings: Settings) -> None:
        repo = workspace.repo
        self._workspace = workspace
        self._task = task
        self._settings = settings
        # The suites are those that the real change had, whatever a solution does to the project's files.
        self.real_change = (task.commit and repo.lookup(task.commit)) or None
        tested = self.real_change or repo.apply(base, task.test_patch)
        self._suites = list(try_recipe(workspace, settings, tested).suites)
        self.hidden = HiddenTests(repo, base, task, self._suites)

    def mark(self, solution: str, *, excused: frozenset[str] = frozenset()) -> HiddenTestResult:
        """Grade a solution with the hidden tests. `excused` are those that fail here even with the real fix."""
        task = self._task
        selection = Selection(files=task.test_files) if task.test_files else None
        job = SuiteJob("grade", self.hidden.over(solution), selection, task.grade_seconds or math.inf)
        with SuiteExecutor(self._workspace, self._suites, self._settings, Journal(), math.inf) as bench:
            run = bench.run(job)
            still_red = not_passing(task.fail_to_pass, run.cases.values())
            broken = not_passing([test for test in task.pass_to_pass if test not in excused], run.cases.values())
            for _ in range(_TRIES - 1):
                if broken and not still_red and not run.timed_out:
                    broken = not_passing(broken, bench.run(job).cases.values())
        return HiddenTestResult(still_red, broken, run.problem and f"{run.problem}\n{run.output}".strip())


def not_passing(names: Iterable[str], cases: Collection[Case]) -> list[str]:
    """List the named tests that do not pass.

    An exact id means that one test. Any other name must pass in every test that it could mean.
    """
    exact = {case.id: case.status == "passed" for case in cases if not case.failed_to_load}
    loose: dict[str, bool] = {}
    for case in cases:
        for spelling in _spellings(case):
            loose[spelling] = loose.get(spelling, True) and case.status == "passed"
    return [name for name in names if not exact.get(name, loose.get(name, False))]


def _spellings(case: Case) -> Iterator[str]:
    method = case.name.partition(" ")[0]
    # A subtest counts for its test.
    for name in {case.name, method if re.fullmatch(r"test\w*", method) else case.name}:
        yield name
        yield f"{case.classname}::{name}"
        yield f"{case.classname}.{name}"
        yield f"{name} ({case.classname})"
        yield f"{name} ({case.classname}.{name})"
    # SWE-bench cuts pytest's ids at the first space.
    if "[" in (start := case.id.partition(" ")[0]):
        yield start
