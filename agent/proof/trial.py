"""The trees of one proof, and the first run on each of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from agent.domain.proof import ProofKind
from agent.proof.claim import Claim
from agent.proof.evidence import Evidence, Side, TreeRun
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.proof.layers import Layers, Overlay
from agent.proof.versions import Versions
from agent.testing.report import Case
from agent.workspace.repository import Repository
from gates.paths import is_test_file

Related = Callable[[Sequence[str]], list[str]]

_MOST_RELATED = 20
# The share of the time that whole runs of a slow suite may take.
_WHOLE_SHARE = 0.6
# Past this many, a selection of single tests is widened to their files, to keep the command line short.
_MOST_CASES = 200
# A suite this quick is simply run whole, wherever a selection would only save time.
_QUICK_SECONDS = 10


def overlaid(repo: Repository, tree: str, overlay: Overlay, donor: str) -> str:
    tree = repo.graft(tree, donor, overlay.taken) if overlay.taken else tree
    return repo.with_files(tree, overlay.written) if overlay.written else tree


@dataclass
class Trial:
    bench: SuiteExecutor
    claim: Claim
    layers: Layers
    related: Related | None = None
    runs: dict[Side, TreeRun] = field(default_factory=dict)
    # The most that is run on any tree: every test, or else the related ones.
    scope: Selection | None = None

    @cached_property
    def trees(self) -> dict[Side, str]:
        repo, base, tree = self.bench.repo, self.claim.before, self.claim.tree
        trees = {Side.BASE: base, Side.CANDIDATE: tree}
        if self.layers.tests_first and self.claim.kind not in (ProofKind.REFACTOR, ProofKind.RED_CHECK):
            trees[Side.TESTS_FIRST] = overlaid(repo, base, self.layers.tests_first, tree)
        if self.layers.old_tests:
            trees[Side.OLD_TESTS] = overlaid(repo, tree, self.layers.old_tests, base)
        return trees

    @property
    def evidence(self) -> Evidence:
        return Evidence(dict(self.runs), partial=self.scope is not None)

    @property
    def seconds(self) -> float:
        """How long the whole scope takes."""
        return self.runs[Side.CANDIDATE].seconds

    @property
    def hang_limit(self) -> float:
        return 20 + 4 * max(run.seconds for run in self.runs.values() if not run.timed_out)

    def job(self, side: Side, selection: Selection | None) -> SuiteJob:
        return SuiteJob(side, self.trees[side], selection, self.hang_limit)

    def survey(self, base: TreeRun | None, *, whole_fits: bool = True) -> None:
        """Runs each tree once. `base` is its whole run, or None where that was too slow to have."""
        if base is None:
            self._survey_slow_suite(whole_fits)
            return
        self.runs[Side.BASE] = base
        limit = math.inf if base.problem else 120 + 4 * base.seconds
        sides = [side for side in (Side.CANDIDATE, Side.OLD_TESTS) if side in self.trees]
        jobs = [SuiteJob(side, self.trees[side], limit=limit) for side in sides]
        self.runs |= zip(sides, self.bench.run_all(jobs), strict=True)
        if Side.TESTS_FIRST in self.trees and not self.runs[Side.CANDIDATE].problem:
            if self.seconds < _QUICK_SECONDS or self.layers.reaches_every_test:
                self.runs[Side.TESTS_FIRST] = self.bench.run(self.job(Side.TESTS_FIRST, None))
            else:
                self._run_changed_tests(Side.TESTS_FIRST, like=base)

    def select(self, tests: Sequence[str], side: Side) -> Selection | None:
        """The least that runs these tests on a tree. One that did not run there before is sought through its file."""
        cases: dict[str, list[Case]] = {}
        files = set()
        for test in tests:
            own = self.runs.get(side, TreeRun())
            run = next(run for run in (own, *self.runs.values()) if test in run.cases)
            case = run.cases[test]
            is_single = run is own and len(tests) <= _MOST_CASES
            if not case.failed_to_load and test in run.suite_of and (is_single or not case.file):
                cases.setdefault(run.suite_of[test], []).append(case)
            elif case.file and is_test_file(case.file):
                files.add(case.file)
            else:
                return self.scope
        return Selection(cases, sorted(files))

    def affordable(self, tests: Sequence[str], side: Side) -> Selection | None:
        """The whole scope if that is quick, or else just these tests."""
        return self.scope if self.seconds < _QUICK_SECONDS or not tests else self.select(tests, side)

    def _survey_slow_suite(self, whole_fits: bool) -> None:
        """The candidate first, and the other trees only for what failed, is new or is missing."""
        self.bench.workers = 1
        share = _WHOLE_SHARE / (2 if self.layers.reaches_every_test else 1)
        whole = SuiteJob(Side.CANDIDATE, self.claim.tree, limit=self.bench.seconds_left * share)
        candidate = self.bench.run(whole) if whole_fits else TreeRun(problem="It ran out of time.", timed_out=True)
        if candidate.timed_out and self.bench.settings.proof_scope == "partial" and self._near_files:
            self.scope = Selection(files=self._near_files)
            candidate = self.bench.run(replace(whole, selection=self.scope, limit=self.bench.seconds_left / 4))
        self.runs[Side.CANDIDATE] = candidate
        if candidate.problem:
            return
        if self.layers.reaches_every_test:
            self.runs[Side.OLD_TESTS] = self.bench.run(self.job(Side.OLD_TESTS, self.scope))
        elif Side.OLD_TESTS in self.trees:
            self._run_changed_tests(Side.OLD_TESTS, like=candidate)
        self._run_doubtful_tests_on_base()
        if Side.TESTS_FIRST in self.trees:
            self._run_changed_tests(Side.TESTS_FIRST, like=self.runs[Side.BASE])

    def _run_changed_tests(self, side: Side, *, like: TreeRun) -> None:
        files = self._near_files if self.layers.reaches_every_test else self._changed_files
        run = self.bench.run(self.job(side, Selection(files=files) if files else self.scope))
        self.runs[side] = self._filled(run, like.cases)

    def _run_doubtful_tests_on_base(self) -> None:
        candidate = self.runs[Side.CANDIDATE]
        old_tests = self.runs.get(Side.OLD_TESTS, candidate)
        doubtful = [test for test in {**candidate.cases, **old_tests.cases} if not candidate.passed(test)]
        selection = self.select([*doubtful, *old_tests.failing], Side.BASE)
        if selection is not None:
            selection = replace(selection, files=sorted({*selection.files, *self._near_files}))
        run = self.bench.run(self.job(Side.BASE, selection))
        self.runs[Side.BASE] = self._filled(run, {test: candidate.cases[test] for test in candidate.passing})

    def _filled(self, run: TreeRun, known: Mapping[str, Case]) -> TreeRun:
        """Tests that were left out of a run, and that the change does not touch, are taken to be as they are known."""
        versions = Versions(self.layers.tests)
        untouched = {test: case for test, case in known.items() if not versions.in_changed_file(case)}
        return replace(run, cases=untouched | dict(run.cases))

    @cached_property
    def _changed_files(self) -> list[str]:
        return [file.path for file in self.layers.tests]

    @cached_property
    def _near_files(self) -> list[str]:
        """The changed tests, the files of those that must turn green, and the tests most related to the change."""
        changed = [file.path for file in (*self.layers.source, *self.layers.support)]
        related = self.related(changed)[:_MOST_RELATED] if self.related else []
        red = [name.partition("::")[0] for name in self.claim.red_tests if "::" in name]
        return list(dict.fromkeys([*self._changed_files, *red, *related]))
