"""Proves claims about one repository, and runs the suite at most once on each base."""

import math
import shlex
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from agent.config.settings import Settings
from agent.domain.proof import Proof
from agent.journal.log import Journal
from agent.project.causes import cannot_start
from agent.project.trial import TriedRecipe, try_recipe
from agent.proof.base_run import BaseRun
from agent.proof.claim import Claim
from agent.proof.context import ProofContext, Related
from agent.proof.evidence import TreeRun
from agent.proof.executor import SuiteExecutor
from agent.proof.layers import ends_of, split_change
from agent.proof.names import without_parameters
from agent.proof.progress import declared_tests, expected_seconds
from agent.proof.stale import find_stale_build
from agent.proof.steps import run_steps
from agent.proof.suite import WHOLE_SHARE
from agent.proof.verdict import amend
from agent.testing.report import Case
from agent.testing.result import NO_TESTS_CODES
from agent.testing.suites import Suite, suites_for
from agent.workspace.pool import shares_state
from agent.workspace.workspace import Workspace
from gates.change import Change
from gates.git import Git
from gates.paths import is_test_file

# How long each way to run the tests is tried. A suite that needs more starts again, in the background.
_TRIAL_SECONDS = 8
# Where no model waits for the trial, more suites get to their end in it, and so run only once.
PATIENT_TRIAL_SECONDS = 14
_LEAST_TRIAL_SECONDS = 2
# How long a base that shares services with the other runs may keep them waiting.
_SHARED_SECONDS = 120


@dataclass(frozen=True)
class Baseline:
    """What the suite has shown on the base so far."""

    # The time that one proof is likely to need. It is all the time that there is, until the suite has ended.
    reserve_seconds: float
    # The tests that were seen failing.
    red: list[str] = field(default_factory=list)
    # The files that the suite ran tests from. Empty until it has ended.
    files: frozenset[str] = frozenset()
    # The warning that the tests run a stale build, and not the tree's source.
    stale: str | None = None
    # What went wrong, if the run stopped half way.
    stopped: str | None = None
    # After this long, a run of the suite is taken to hang.
    hang_seconds: float = math.inf


def try_on_base(
    workspace: Workspace,
    settings: Settings,
    journal: Journal,
    base: str,
    *,
    trusted: str | None,
    seconds: float,
    run_seconds: float = _TRIAL_SECONDS,
) -> TriedRecipe:
    """Try the recipe briefly. `Prover.adopt` reuses the run of any suite that ends within `run_seconds`."""
    workspace.share_caches_of(base)
    sizes = cache(lambda suite: declared_tests(workspace.repo, base, [suite]))

    def is_slow(suite: Suite, cases: Sequence[Case], elapsed: float) -> bool:
        run = TreeRun({case.id: case for case in cases}, seconds=elapsed)
        expected = expected_seconds(run, sizes(suite))
        return elapsed >= _LEAST_TRIAL_SECONDS and expected > 1.25 * max(run_seconds, elapsed)

    attempt = partial(try_recipe, workspace, settings, base, trusted=trusted, journal=journal)
    return attempt(seconds=seconds, run_seconds=run_seconds, is_slow=is_slow)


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
        self._bases: list[BaseRun] = []
        self._tried: TriedRecipe | None = None
        self._lock = threading.Lock()

    def adopt(self, tried: TriedRecipe) -> None:
        """Take the trial's runs as those of its tree, and name what the trial left out in every proof."""
        self._tried = tried

    def prove(self, claim: Claim, *, seconds: float) -> Proof:
        started = time.monotonic()
        change = Change.between(Git(self.workspace.repo.git), claim.before, claim.tree)
        layers = split_change(change, "\n".join(suite.command for suite in self._suites))
        with self._executor(self._concerned(change), seconds) as executor:
            base_run = self._base_run(claim.before, executor.suites, seconds)
            executor.set_up_seconds = base_run.executor.set_up_seconds
            proof = run_steps(ProofContext(executor, claim, change, layers, base_run, self._related, self._tried))
        elapsed = round(time.monotonic() - started, 1)
        # `darner prove` has no reviewer, so to repeat this proof it must be given the tests that changed late.
        late = dict.fromkeys(without_parameters(each.test) for each in proof.changed_expectations if each.late)
        claim = replace(claim, expect_changes=[*claim.expect_changes, *late])
        return amend(proof, command=self._command(claim), check=claim.check, seconds=elapsed)

    def preflight(self, base: str, *, seconds: float) -> Baseline:
        """Start the base's run, and check that its tests start. A slow suite goes on in the background.

        `seconds` is the time for the whole run. Raises BadSettings if the tests do not start.
        """
        base_run = self._base_run(base, self._suites, seconds)
        base_run.glimpse()
        run = base_run.so_far()
        has_tests = any(map(is_test_file, self.workspace.repo.list_files(base)))
        if run.did_not_start and (has_tests or run.exit_code not in NO_TESTS_CODES):
            raise cannot_start(self.workspace, base, run.problem or "", run.first_error)
        if base_run.is_running and shares_state(self._settings):
            return self.baseline(base)
        with self._executor(self._suites, seconds) as executor:
            return replace(self.baseline(base), stale=find_stale_build(executor, base, run))

    def baseline(self, base: str) -> Baseline:
        """Say what the base's run has shown so far, without waiting."""
        base_run = self._base_run(base, self._suites)
        run, executor = base_run.so_far(), base_run.executor
        red = [test for test in run.failing if test not in run.interrupted]
        if run.timed_out:
            return Baseline(executor.seconds, red)
        # The repeats and the other narrow runs cost little more than the runner's start.
        narrow = (2 * self._settings.proof_repeats + 5) * (min(run.seconds, 5) + min(executor.set_up_seconds, 10))
        reserve = 15 + 1.5 * (run.seconds + executor.set_up_seconds) / WHOLE_SHARE + narrow
        stopped = run.problem if run.stopped else None
        return Baseline(reserve, red, frozenset(run.files), stopped=stopped, hang_seconds=run.hang_seconds)

    def when_base_ends(self, base: str, callback: Callable[[Baseline], None]) -> None:
        """Call back with all that the run which `preflight` started has shown: at once, or from its thread."""
        self._base_run(base, self._suites).when_ended(lambda: callback(self.baseline(base)))

    def free_services(self) -> None:
        """See to it that no run of a base uses services any more, since other tests are about to."""
        for base_run in self._bases if shares_state(self._settings) else ():
            base_run.wait(min(_SHARED_SECONDS, base_run.executor.seconds / 10) - base_run.elapsed)
            base_run.stop()

    def _base_run(self, tree: str, suites: Sequence[Suite], seconds: float | None = None) -> BaseRun:
        """Find the base's run that has these suites, or prepare one that may take `seconds`."""
        with self._lock:
            for known in self._bases:
                if known.tree == tree and set(suites) <= set(known.executor.suites):
                    return known
            self.workspace.share_caches_of(tree)
            executor = self._executor(suites, self._settings.max_minutes * 60 if seconds is None else seconds)
            self._bases.append(base_run := BaseRun(executor, tree))
            if self._tried and self._tried.tree == tree:
                base_run.adopt(self._tried)
            return base_run

    def _concerned(self, change: Change) -> list[Suite]:
        """Packages depend on each other, so a suite is left out only when its own `paths` say that it may be."""
        touched = suites_for(self._suites, [end.path for file in change.files for end in ends_of(file)])
        return [suite for suite in self._suites if suite in touched or not suite.paths]

    def _executor(self, suites: Sequence[Suite], seconds: float) -> SuiteExecutor:
        return SuiteExecutor(self.workspace, suites, self._settings, self._journal, seconds)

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


def _in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
