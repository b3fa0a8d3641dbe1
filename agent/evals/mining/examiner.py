"""Makes a verified task of one change, or says why it is none."""

import hashlib
import math
from functools import cached_property

from agent.config.settings import Settings
from agent.errors import BadSettings
from agent.evals.hidden import HiddenTests, layers_of, paths_changed
from agent.evals.mining.experiment import GREEN, RED, Dropped, Experiment, Reason
from agent.evals.mining.history import CommitRange, may_hold_fix_and_tests, messages, new_names, statement
from agent.evals.task import EvalTask
from agent.journal.log import Journal
from agent.project.causes import cannot_start
from agent.project.read import read_recipe
from agent.project.trial import try_recipe
from agent.proof.evidence import Side, TreeRun
from agent.proof.executor import SuiteExecutor, SuiteJob
from agent.proof.layers import Layers, overlaid
from agent.testing.suites import Suite
from agent.workspace.workspace import Workspace
from gates.paths import is_docs, is_test_file, is_test_support

MAX_FILES = 100
MAX_PATCH_BYTES = 2_000_000
# A suite that needs longer is slow: its tasks are graded by the test files that they change.
WHOLE_SUITE_SECONDS = 45
# A run that takes this many times as long as the whole suite does today has hung.
_HUNG = 10


class Examiner:
    def __init__(self, workspace: Workspace, settings: Settings, head: str) -> None:
        # Tests that gave mixed results on any commit.
        self.flaky: set[str] = set()
        self._workspace = workspace
        self._repo = workspace.repo
        self._settings = settings
        self._head = head
        self._tried = try_recipe(workspace, settings, head)
        self._seen: set[bytes] = set()

    @cached_property
    def today(self) -> TreeRun:
        """Run the whole suite at the newest commit."""
        with self._bench(list(self._tried.suites)) as bench:
            return bench.run(SuiteJob(Side.BASE, self._head, limit=WHOLE_SUITE_SECONDS))

    def cannot_start(self, output: str) -> BadSettings:
        """The error for a history none of whose tests run."""
        return cannot_start(self._workspace, self._head, "", output)

    def examine(self, candidate: CommitRange, *, needs_new_tests: bool = True) -> EvalTask:
        """Make a verified task of a change, or raise `Dropped`."""
        repo, base, commit = self._repo, candidate.base, candidate.commit
        paths = paths_changed(repo, base, commit)
        if needs_new_tests and not may_hold_fix_and_tests(paths):
            raise Dropped(Reason.NO_TESTS)
        if len(paths) > MAX_FILES:
            raise Dropped(Reason.TOO_LARGE)
        suites = self._suites_at(commit)
        layers = layers_of(repo, base, commit, suites)
        has_tests = layers.tests or layers.support or any(map(is_test_support, layers.tests_first.taken))
        if all(is_docs(file.path) for file in layers.source) or (needs_new_tests and not has_tests):
            raise Dropped(Reason.NO_TESTS)
        task = self._unverified(candidate, layers)
        if len(task.patch + task.test_patch) > MAX_PATCH_BYTES:
            raise Dropped(Reason.TOO_LARGE)
        if _essence(task) in self._seen:
            raise Dropped(Reason.REPEAT)
        task = self._verified(task, base, suites, _changed_test_files(layers))
        self._seen.add(_essence(task))
        return task

    def _unverified(self, candidate: CommitRange, layers: Layers) -> EvalTask:
        repo, base, commit = self._repo, candidate.base, candidate.commit
        test_patch = repo.patch(base, overlaid(repo, base, layers.tests_first, commit))
        return EvalTask(
            id=commit[:12],
            statement=statement(messages(repo, candidate), new_names(layers.source, test_patch)),
            base=base,
            commit=commit,
            patch=repo.patch(base, repo.graft(commit, base, layers.tests_first.taken)),
            test_patch=test_patch,
            test_command=self._settings.test_command,
            build_command=self._settings.build_command,
        )

    def _verified(self, task: EvalTask, base: str, suites: list[Suite], changed: list[str]) -> EvalTask:
        hidden = HiddenTests(self._repo, base, task, suites)
        is_slow = self.today.timed_out
        scope = changed if is_slow else []
        limit = math.inf if is_slow or self.today.problem else max(_HUNG * self.today.seconds, WHOLE_SUITE_SECONDS)
        trees = {RED: hidden.over(base), GREEN: hidden.over(hidden.fixed)}
        with self._bench(suites) as bench, Experiment(bench, trees, limit) as experiment:
            found = experiment.carry_out(changed, scope)
        self.flaky |= found.flaky
        tests = {"fail_to_pass": found.fail_to_pass, "pass_to_pass": found.pass_to_pass}
        return task.model_copy(update=tests | {"weak": found.weak, "test_files": scope})

    def _suites_at(self, commit: str) -> list[Suite]:
        """Most commits have today's candidates, which need no second trial."""
        try:
            candidates = read_recipe(self._repo, commit, self._settings).candidates
            is_as_today = candidates == self._tried.recipe.candidates
            return list((self._tried if is_as_today else try_recipe(self._workspace, self._settings, commit)).suites)
        except BadSettings as error:
            raise Dropped(Reason.NO_TESTS, str(error)) from error

    def _bench(self, suites: list[Suite]) -> SuiteExecutor:
        return SuiteExecutor(self._workspace, suites, self._settings, Journal(), math.inf)


def _changed_test_files(layers: Layers) -> list[str]:
    """List the test files that a change touches.

    Empty where the change's tests could be anywhere: in data that other files read, or among the source.
    """
    files = [file.path for file in layers.tests if file.new is not None]
    has_data = any(map(is_test_support, layers.tests_first.taken))
    return files if all(map(is_test_file, files)) and not has_data else []


def _essence(task: EvalTask) -> bytes:
    """Hash a task's changed lines, so that a change that was cherry-picked or landed again is recognised."""
    lines = (task.patch + task.test_patch).split(b"\n")
    return hashlib.sha256(b"\n".join(line for line in lines if not line.startswith((b" ", b"@@", b"index ")))).digest()
