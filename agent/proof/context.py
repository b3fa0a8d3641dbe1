"""What the steps of one proof share: the claim, its trees, and the test runs so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.project.trial import TriedRecipe
from agent.proof.base_run import BaseRun
from agent.proof.claim import NEEDS_RED_TESTS, Claim
from agent.proof.comparison import Comparison
from agent.proof.evidence import Evidence, Side, TreeRun, limit_for_rerun
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.proof.layers import Layers, overlaid
from agent.testing.report import Case
from agent.testing.result import NO_TESTS_CODES
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace
from gates.change import Change
from gates.license.manifests import is_lock_file
from gates.paths import is_test_file

# Gives the test files that are most likely to notice a change to these paths, best first.
Related = Callable[[Sequence[str]], list[str]]

# Past this many, a selection of single tests is widened to their files, to keep the command line short.
MOST_SELECTED = 200
# In a suite that takes less, time is no reason to leave out a related test.
_TINY_SECONDS = 3
# In a suite that takes less, the whole run has the last word, since a test may depend on the tests around it.
_QUICK_SECONDS = 10


@dataclass
class ProofContext:
    executor: SuiteExecutor
    claim: Claim
    change: Change
    layers: Layers
    base_run: BaseRun
    related: Related | None = None
    tried: TriedRecipe | None = None
    # What each tree gave. It is empty until the suite has run.
    runs: dict[Side, TreeRun] = field(default_factory=dict)
    # The most that ran on the candidate. None is the whole suite.
    scope: Selection | None = None
    _first_runs: dict[tuple[Side, tuple[str, ...] | None], TreeRun] = field(default_factory=dict, init=False)

    @property
    def settings(self) -> Settings:
        return self.executor.settings

    @property
    def workspace(self) -> Workspace:
        return self.executor.workspace

    @property
    def repo(self) -> Repository:
        return self.executor.repo

    @cached_property
    def trees(self) -> dict[Side, str]:
        base, tree = self.claim.before, self.claim.tree
        trees = {Side.BASE: base, Side.CANDIDATE: tree}
        if self.layers.tests_first and self.claim.kind in NEEDS_RED_TESTS:
            trees[Side.TESTS_FIRST] = overlaid(self.repo, base, self.layers.tests_first, tree)
        if self.layers.old_tests:
            trees[Side.OLD_TESTS] = overlaid(self.repo, tree, self.layers.old_tests, base)
        return trees

    @property
    def evidence(self) -> Evidence:
        return Evidence(dict(self.runs), partial=self.scope is not None)

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.claim, self.layers, self.evidence)

    @property
    def base(self) -> TreeRun:
        """The base's whole run, as far as it has got."""
        return self.base_run.so_far(self.executor.suites)

    @property
    def expected_seconds(self) -> float:
        """How long the whole suite is likely to take."""
        return self.base_run.expected_seconds(self.executor.suites)

    @property
    def is_quick(self) -> bool:
        return not self.base.timed_out and self.base.seconds < _QUICK_SECONDS

    @property
    def is_tiny(self) -> bool:
        return not self.base.timed_out and self.base.seconds < _TINY_SECONDS

    @property
    def has_tests(self) -> bool:
        """False only where the kind needs no test, and there is none. Any other change may bring the first tests."""
        if self.claim.kind not in (ProofKind.RED_CHECK, ProofKind.UNTESTED) and not self._only_renews_locks:
            return True
        return bool(self.base.cases) or self.base.timed_out or self.base.exit_code not in NO_TESTS_CODES

    @cached_property
    def _only_renews_locks(self) -> bool:
        """Whether this repairs a commit by its lock files alone. That they now agree is shown without any test."""
        claim = self.claim
        if claim.kind is not ProofKind.DEPENDENCY or claim.start is None:
            return False
        return all(is_lock_file(change.path) for change in self.workspace.repo.changes(claim.start, claim.tree))

    @property
    def whole_hang_limit(self) -> float:
        """The seconds after which a first run is taken to hang. There is none without a complete run of the base."""
        return self.base.hang_seconds

    @property
    def narrow_limit(self) -> float:
        """The seconds that the first run of a few test files may take."""
        return min(self.whole_hang_limit, self.executor.seconds_left / 3)

    @property
    def related_limit(self) -> float:
        return self.hang_limit if self.is_quick else min(5 + self.expected_seconds / 10, self.narrow_limit / 3)

    def hangs(self, run: TreeRun) -> bool:
        """Whether a run was cut off long after the base's whole suite had ended, and not just for want of time."""
        return run.timed_out and not self.base.problem and run.seconds > limit_for_rerun(self.base.seconds)

    @property
    def hang_limit(self) -> float:
        """The seconds after which a run that repeats earlier tests is taken to hang."""
        runs = [self.base, *self.runs.values(), *self._first_runs.values()]
        return limit_for_rerun(max((run.seconds for run in runs if not run.timed_out), default=0))

    @cached_property
    def changed_tests(self) -> list[str]:
        """The files in which the change edits tests, and those of the tests that it must turn green."""
        red = [name.partition("::")[0] for name in self.claim.red_tests if "::" in name]
        return list(dict.fromkeys([*(file.path for file in self.layers.tests), *filter(is_test_file, red)]))

    @cached_property
    def related_tests(self) -> list[str]:
        """The other test files that may notice the change, likeliest first."""
        base = self.base
        others = None if base.problem or not base.files else set(base.files) - set(self.changed_tests)
        if self.related is None or others == set():
            return []
        found = self.related([file.path for file in (*self.layers.source, *self.layers.support, *self.layers.tests)])
        return [path for path in found if (path not in self.changed_tests if others is None else path in others)]

    def run_on(self, subject: str, tree: str, selection: Selection | None) -> TreeRun:
        """Run these tests on any tree, in a clean copy. `subject` names the tree in the journal."""
        return self.executor.run(SuiteJob(subject, tree, selection, self.hang_limit))

    def job(self, side: Side, selection: Selection | None) -> SuiteJob:
        return SuiteJob(side, self.trees[side], selection, self.hang_limit)

    def repeat_of(self, side: Side, tests: Sequence[str]) -> SuiteJob:
        """Make the job that runs these tests alone. Where they hung, it waits only a few times what they need."""
        job, hung = self.job(side, self.select(tests, side)), self.runs.get(side, TreeRun()).interrupted
        green = next((run for run in self.runs.values() if all(map(run.passed, tests))), None)
        if green is None or job.selection is None or not set(tests) <= set(hung):
            return job
        others = sum(case.seconds for test, case in green.cases.items() if test not in tests)
        needed = max(green.seconds - others, sum(green.cases[test].seconds for test in tests))
        return replace(job, limit=min(job.limit, limit_for_rerun(needed)))

    def first_run(self, side: Side, files: Sequence[str] | None, limit: float | None = None) -> TreeRun:
        """Run these test files on a side, or all with None. A later step that asks for the same gets this run."""
        key = side, None if files is None else tuple(files)
        whole = self._first_runs.get((side, None))
        if whole and not whole.narrowed:
            return whole
        if files is not None and self._lacks_all(side, files):
            return TreeRun()
        if key not in self._first_runs:
            selection = None if files is None else Selection(files=files)
            expected = (lambda: self.expected_seconds) if files is None else None
            limit = self.hang_limit if limit is None else limit
            job = SuiteJob(side, self.trees[side], selection, limit, expected=expected, keeps_caches=True)
            self._first_runs[key] = run = self.executor.run(job)
            if not run.narrowed and not run.timed_out and len(self.executor.suites) == 1:
                self._first_runs[side, None] = run
        return self._first_runs[key]

    def _lacks_all(self, side: Side, files: Sequence[str]) -> bool:
        """Tell whether a side has none of these test files, so that its tree need not be copied and built."""
        new = {file.path for file in self.layers.tests if file.old is None and is_test_file(file.path)}
        return not files or (side in (Side.BASE, Side.OLD_TESTS) and new.issuperset(files))

    def first_runs(
        self, sides: Sequence[Side], files: Sequence[str] | None, limit: float | None = None
    ) -> dict[Side, TreeRun]:
        """Do `first_run` in parallel, on those of these sides that the change has."""
        present = [side for side in sides if side in self.trees]
        runs = self.executor.in_parallel([partial(self.first_run, side, files, limit) for side in present])
        return dict(zip(present, runs, strict=True))

    def select(self, tests: Sequence[str], side: Side) -> Selection | None:
        """Find the least that runs these tests on a side. One that has not run there is sought through its file."""
        cases: dict[str, list[Case]] = {}
        files = set()
        own = self.runs.get(side, TreeRun())
        for test in tests:
            run = next(run for run in (own, *self.runs.values()) if test in run.cases)
            case = run.cases[test]
            is_single = run is own and len(tests) <= MOST_SELECTED
            if not case.failed_to_load and test in run.suite_of and (is_single or not case.file):
                cases.setdefault(run.suite_of[test], []).append(case)
            elif case.file and is_test_file(case.file):
                files.add(case.file)
            else:
                return self.scope
        return Selection(cases, sorted(files))

    def witnesses(self, red_to_green: Sequence[str]) -> tuple[Selection | None, list[str]]:
        """Choose the tests to ask about the change's lines and hunks. Returns how to run them, and their ids.

        They are the red-to-green tests. The changed and related files join them in a tiny suite, or if there are none.
        """
        if red_to_green and not self.is_tiny:
            return self.select(red_to_green, Side.CANDIDATE), list(red_to_green)
        candidate = self.runs[Side.CANDIDATE]
        own = (candidate.cases[test].file or "" for test in red_to_green)
        files = list(dict.fromkeys([*own, *self.changed_tests, *self.related_tests_to_run]))
        tests = [test for test in candidate.passing if candidate.cases[test].file in files]
        if not tests or "" in files:
            return self.scope, candidate.passing
        return Selection(files=files), tests

    @cached_property
    def related_tests_to_run(self) -> list[str]:
        """The related test files that are worth a run of their own: about a tenth of the suite, and at least one."""
        if self.is_tiny:
            return self.related_tests[:MOST_SELECTED]
        sizes = self.base_run.sizes
        return first_within(self.related_tests, lambda path: sizes.get(path, 1), sum(sizes.values()) / 10)

    @cached_property
    def related_run(self) -> TreeRun:
        """What those files give on the new source, without whatever the change's own tests set up."""
        files = self.related_tests_to_run
        if Side.OLD_TESTS not in self.trees:
            return self.first_run(Side.CANDIDATE, files, self.related_limit).ended_part
        if files and not self._lacks_all(Side.OLD_TESTS, self.changed_tests):
            # The old versions of the changed tests share this run: starting a runner often costs more than they do.
            both = self.first_run(Side.OLD_TESTS, [*self.changed_tests, *files], self._shared_limit)
            if both.narrowed and not both.problem and not both.load_failures:
                self._first_runs.setdefault((Side.OLD_TESTS, tuple(self.changed_tests)), both.without(files))
            if both.timed_out or not (both.problem or both.load_failures):
                return both.without(self.changed_tests)
        return self.first_run(Side.OLD_TESTS, files, self.related_limit).ended_part

    @property
    def _shared_limit(self) -> float:
        changed = self._first_runs.get((Side.CANDIDATE, tuple(self.changed_tests)), TreeRun())
        return self.related_limit + changed.seconds


def first_within(files: Sequence[str], cost: Callable[[str], float], most: float) -> list[str]:
    """Take files from the start for as long as their costs add up to no more than `most`. The first is always taken."""
    taken: list[str] = []
    for path in files[:MOST_SELECTED]:
        most -= cost(path)
        if taken and most < 0:
            break
        taken.append(path)
    return taken
