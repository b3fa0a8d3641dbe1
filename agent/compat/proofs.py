"""The released `Trial` of a proof, and the functions that took one. `ProofContext` and its steps have replaced them."""

from collections.abc import Sequence

from agent.domain.proof import Hunks, Proof, ProofKind
from agent.proof import coverage, hunks, reach
from agent.proof.base_run import BaseRun
from agent.proof.claim import Claim
from agent.proof.context import ProofContext, Related
from agent.proof.evidence import Side, TreeRun
from agent.proof.executor import Selection, SuiteExecutor
from agent.proof.judging import judge_runs
from agent.proof.layers import Layers
from agent.proof.opening import start_base
from agent.proof.suite import run_suite_in_time
from agent.proof.verdict import conclude
from gates.change import Change, FileChange
from gates.git import Git


class Trial(ProofContext):
    bench: SuiteExecutor
    claim: Claim

    def __init__(
        self,
        bench: SuiteExecutor,
        claim: Claim,
        layers: Layers,
        related: Related | None = None,
        runs: dict[Side, TreeRun] | None = None,
        scope: Selection | None = None,
    ) -> None:
        change = Change.between(Git(bench.repo.git), claim.before, claim.tree)
        executor = SuiteExecutor(bench.workspace, bench.suites, bench.settings, bench.journal, bench.seconds)
        base_run = BaseRun(executor, claim.before)
        super().__init__(bench, claim, change, layers, base_run, related, runs=runs or {}, scope=scope)
        self.bench = bench
        self.verdict = conclude(claim, [])

    @property
    def seconds(self) -> float:
        return self.runs[Side.CANDIDATE].seconds

    def survey(self, base: TreeRun | None, *, whole_fits: bool = True) -> None:
        """Run each tree. The base's run and whether the suite fits are now found out here, whatever is passed."""
        for step in (start_base, run_suite_in_time, judge_runs):
            self.verdict = self.verdict if self.verdict.reasons else step(self, self.verdict)

    def affordable(self, tests: Sequence[str], side: Side) -> Selection | None:
        return self.scope if self.is_quick or not tests else self.select(tests, side)


def prove_by_tests(trial: Trial) -> Proof:
    proof = trial.verdict
    for step in () if trial.claim.kind is ProofKind.RED_CHECK else (coverage.measure_coverage, hunks.revert_hunks):
        proof = proof if proof.reasons else step(trial, proof)
    return proof


def measure(trial: Trial, tests: Sequence[str]) -> coverage.Measurement:
    return coverage.measure(trial, tests)


def try_hunks(trial: Trial, tests: Sequence[str]) -> Hunks | None:
    return hunks.try_hunks(trial, tests)


def why_never_loaded(trial: Trial, files: Sequence[FileChange], tests: Sequence[str]) -> str | None:
    return reach.why_never_loaded(trial, files, tests)
