"""Proves claims about one repository, and remembers what its bases gave."""

import shlex
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from agent.config.settings import Settings
from agent.domain.proof import Proof, ProofKind
from agent.errors import BadInput, BadSettings
from agent.journal.log import Journal
from agent.project.causes import cannot_start
from agent.project.trial import TriedRecipe, try_recipe
from agent.proof.claim import Claim
from agent.proof.evidence import Side, TreeRun, joined, run_of
from agent.proof.executor import SuiteExecutor, SuiteJob
from agent.proof.experiments import prove_by_tests
from agent.proof.layers import Layers, ends_of, split_change
from agent.proof.shape import shape_reasons
from agent.proof.stale import find_stale_build
from agent.proof.trial import Related, Trial
from agent.proof.verdict import amend, conclude, unfinished
from agent.testing.exit_code import EXIT_CODE
from agent.testing.result import NO_TESTS_CODES, lacks_dependencies
from agent.testing.suites import Suite, suites_for
from agent.workspace.pool import shares_state
from agent.workspace.workspace import Workspace
from gates.change import Change
from gates.git import Git
from gates.paths import is_docs, is_test_file

# The base's whole suite gets this share of the time, and no more than these seconds. One that needs more is slow.
_BASE_SHARE = 0.1
_BASE_SECONDS = 120
_MOST_RESERVED = 0.4
_BY_EXIT_CODE = (
    "The test command gives no report, so it was judged by its exit code. That is weaker: a test that is skipped, "
    "removed or newly red beside a red one goes unseen."
)


@dataclass(frozen=True)
class Baseline:
    # The time to keep for one proof.
    reserve_seconds: float
    # The tests that were seen failing. A slow suite is not run to its end, so there may be more.
    red: list[str] = field(default_factory=list)
    # The files that the suite ran tests from. Empty if it was not run to its end.
    files: frozenset[str] = frozenset()
    # The warning that the tests run a stale build, and not the tree's source.
    stale: str | None = None
    # What went wrong, if the run stopped half way.
    stopped: str | None = None


def try_on_base(
    workspace: Workspace, settings: Settings, journal: Journal, base: str, *, trusted: str | None, seconds: float
) -> TriedRecipe:
    """Tries the recipe in the time that a proof gives its base, so that `Prover.adopt` can reuse the run."""
    return try_recipe(
        workspace, settings, base, trusted=trusted, journal=journal, seconds=seconds, run_seconds=_base_limit(seconds)
    )


class Prover:
    def __init__(
        self,
        workspace: Workspace,
        suites: Sequence[Suite],
        settings: Settings,
        journal: Journal,
        *,
        related: Related | None = None,
    ) -> None:
        self.workspace = workspace
        self._suites = suites
        self._settings = settings
        self._journal = journal
        self._related = related
        self._bases: dict[tuple[str, ...], TreeRun] = {}
        self._whole_fits = True
        self._tried: TriedRecipe | None = None
        self._lock = threading.Lock()

    def adopt(self, tried: TriedRecipe) -> None:
        """Takes the trial's runs as those of its tree, and names what the trial left out in every proof."""
        self._tried = tried

    def preflight(self, base: str, *, seconds: float) -> Baseline:
        """Checks that the tests start, before anything is paid for. `seconds` is the time for the whole run."""
        with self._bench(self._suites, seconds) as bench:
            run = self._base_run(bench, base)
            has_tests = any(map(is_test_file, self.workspace.repo.list_files(base)))
            if _does_not_start(run) and (has_tests or run.exit_code not in NO_TESTS_CODES):
                raise self._cannot_start(base, run)
            stale = find_stale_build(bench, base, run)
        red = [test for test in run.failing if test not in run.interrupted]
        if run.timed_out:
            return Baseline(_MOST_RESERVED * seconds, red, stale=stale)
        # Three whole runs, two to measure, and the repeats, which take no more than a runner's start.
        runs = 5 * run.seconds + 2 * self._settings.proof_repeats * min(run.seconds, 5) + 5 * bench.set_up_seconds
        files = frozenset(case.file for case in run.cases.values() if case.file)
        stopped = run.problem if run.stopped else None
        return Baseline(min(15 + 1.5 * runs, _MOST_RESERVED * seconds), red, files, stale, stopped)

    def prove(self, claim: Claim, *, seconds: float) -> Proof:
        started = time.monotonic()
        change = Change.between(Git(self.workspace.repo.git), claim.before, claim.tree)
        layers = split_change(change, "\n".join(suite.command for suite in self._suites))
        reasons = shape_reasons(claim, change, layers) or self._untestable(claim, change)
        if reasons or claim.kind is ProofKind.DOCS:
            proof = conclude(claim, reasons)
        else:
            with self._bench(self._concerned(change), seconds) as bench:
                is_check = claim.kind is ProofKind.RED_CHECK
                proof = (
                    self._by_check(bench, claim, layers, change) if is_check else self._by_tests(bench, claim, layers)
                )
        return amend(
            proof, command=self._command(claim), check=claim.check, seconds=round(time.monotonic() - started, 1)
        )

    def _untestable(self, claim: Claim, change: Change) -> list[str]:
        """A suite that was left out is only a caveat, unless the change lies in that suite's own folder."""
        paths = [file.path for file in change.files if not is_docs(file.path) and claim.kind is not ProofKind.DOCS]
        return [
            f"The change touches {suite.folder}, whose tests (`{suite.command}`) do not start in the sandbox. "
            "`darner doctor` shows why."
            for suite in (self._tried.dead_suites if self._tried else ())
            if suite.folder != "." and any(map(suite.contains, paths))
        ]

    def _by_check(self, bench: SuiteExecutor, claim: Claim, layers: Layers, change: Change) -> Proof:
        # Imported here, because no other kind of proof should wait for the tamper gate to load.
        from agent.proof.red_check import check_reasons

        if claim.check is None:
            raise BadInput("A red_check proof needs the command that failed. Give --check-command or lint_command.")
        if reasons := list(check_reasons(bench, claim, claim.check, change)):
            return conclude(claim, reasons)
        if not bench.suites or _has_no_tests(self._base_run(bench, claim.before)):
            return conclude(claim, [], caveats=["No tests were found, so nothing shows that behaviour is kept."])
        return self._by_tests(bench, claim, layers)

    def _by_tests(self, bench: SuiteExecutor, claim: Claim, layers: Layers) -> Proof:
        base = self._base_run(bench, claim.before)
        trial = Trial(bench, claim, layers, self._related)
        trial.survey(None if base.timed_out else base, whole_fits=self._whole_fits)
        self._whole_fits &= trial.scope is None
        candidate = trial.runs[Side.CANDIDATE]
        if _does_not_start(base) and _does_not_start(candidate) and candidate.exit_code:
            raise self._cannot_start(claim.tree, candidate)
        if base.timed_out and candidate.timed_out:
            return conclude(claim, [self._why_too_slow(trial)], scope="partial")
        if candidate.problem:
            regressions = [test for test in base.passing if not candidate.passed(test)]
            return conclude(claim, [unfinished(candidate)], regressions=regressions)
        is_shared = shares_state(self._settings) and not self._settings.reset_command
        caveat = "The runs shared the state of services or of this machine. Set reset_command to clear it between them."
        proof = amend(prove_by_tests(trial), caveats=[caveat] if is_shared else [])
        proof = amend(proof, caveats=self._tried.left_out if self._tried else ())
        if any(suite.runner == EXIT_CODE for suite in bench.suites):
            return amend(proof, caveats=[_BY_EXIT_CODE], counts=proof.counts.model_copy(update={"by_exit_code": True}))
        return proof

    def _cannot_start(self, tree: str, run: TreeRun) -> BadSettings:
        messages = [case.message for case in run.load_failures.values()][:1]
        return cannot_start(self.workspace, tree, run.problem or "", "\n".join(messages) or run.output)

    def _why_too_slow(self, trial: Trial) -> str:
        if self._settings.proof_scope == "full":
            return "The whole suite does not fit in the time, and proof_scope demands it. Raise max_minutes."
        if trial.scope:
            return "Not even the related tests fit in the time. Look for one that hangs, or raise max_minutes."
        return "The suite does not fit in the time, and no test is related to the change. Raise max_minutes."

    def _concerned(self, change: Change) -> list[Suite]:
        """Packages depend on each other, so a suite is left out only when its own `paths` say that it may be."""
        touched = suites_for(self._suites, [end.path for file in change.files for end in ends_of(file)])
        return [suite for suite in self._suites if suite in touched or not suite.paths]

    def _bench(self, suites: Sequence[Suite], seconds: float) -> SuiteExecutor:
        return SuiteExecutor(self.workspace, suites, self._settings, self._journal, seconds)

    def _base_run(self, bench: SuiteExecutor, base: str) -> TreeRun:
        key = base, *(suite.name for suite in bench.suites)
        with self._lock:
            tried = self._tried
            if tried and tried.tree == base and tried.runs:
                bench.set_up_seconds = max(bench.set_up_seconds, tried.set_up_seconds)
                return reduce(joined, (run_of(suite.name, tried.runs[suite.name]) for suite in bench.suites), TreeRun())
            if key not in self._bases:
                self._bases[key] = bench.run(SuiteJob(Side.BASE, base, limit=_base_limit(bench.seconds_left)))
            return self._bases[key]

    def _command(self, claim: Claim) -> str:
        flags = [
            ("--base", claim.before),
            ("--kind", claim.kind.value),
            ("--test-command", self._settings.test_command),
            ("--build-command", self._settings.build_command),
            *(("--expect-change", test) for test in claim.expect_changes),
            *(("--red-test", test) for test in claim.red_tests),
            ("--check-command", _in_folder(claim.check.command, claim.check.folder) if claim.check else None),
        ]
        return shlex.join(["darner", "prove", *(word for flag, value in flags if value for word in (flag, value))])


def _base_limit(seconds: float) -> float:
    return min(_BASE_SHARE * seconds, _BASE_SECONDS)


def _in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def _has_no_tests(run: TreeRun) -> bool:
    return not run.cases and not run.timed_out and run.exit_code in NO_TESTS_CODES


def _does_not_start(run: TreeRun) -> bool:
    if not run.cases:
        return run.problem is not None and not run.timed_out
    return lacks_dependencies(run.cases.values())
