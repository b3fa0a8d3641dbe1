"""The step that holds a change to CI's checks: lint, types, formatting and "generated files are current"."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal

from agent.domain.proof import Check, CheckResult, Proof, ProofKind
from agent.journal.events import Notice
from agent.project.causes import did_not_start
from agent.project.checks import with_project_programs
from agent.project.read import read_recipe
from agent.project.recipe import RecipeCheck
from agent.proof.context import ProofContext
from agent.proof.environment import what_the_base_lacks
from agent.proof.executor import SuiteExecutor
from agent.proof.layers import overlaid
from agent.proof.verdict import amend
from agent.sandbox.base import Completed
from agent.text import counted, listed, shorten, strip_ansi
from agent.workspace.copy import Copy

# The checks may take this share of the time that is left. The whole suite comes after them.
_SHARE = 0.25
_OUTPUT_CHARACTERS = 1500

CheckState = Literal["passed", "broken", "already_red", "not_run"]


def run_ci_checks(context: ProofContext, proof: Proof) -> Proof:
    """Object to each check that passes on the base and fails with the change."""
    claim, settings = context.claim, context.settings
    recipe = context.tried.recipe if context.tried else read_recipe(context.repo, claim.base, settings)
    checks = [each for each in recipe.checks if each.check != claim.check]
    if not checks:
        return proof
    context.executor.journal.append(Notice(topic="progress", text=f"Running {counted(len(checks), 'check')} of CI."))
    results, reasons, caveats = list[CheckResult](), list[str](), list[str]()
    with CheckRuns(context.executor, claim.before, _SHARE * context.executor.seconds_left) as runs:
        for each in checks:
            state, complaint = _judge(context, runs, each.check)
            results.append(CheckResult(command=each.check.command, folder=each.check.folder, state=state))
            if state == "broken":
                (reasons if _blocks(each, settings.proof_checks) else caveats).append(complaint)
    return amend(proof, reasons=reasons, caveats=caveats, checks=results)


def state_of(change: Completed, base: Completed | None, *, base_is_trusted: bool = True) -> CheckState:
    """Judge a check by its runs. The base's is needed only if the change's did not succeed."""
    if _succeeded(change):
        return "passed"
    if base is None or change.timed_out or base.timed_out:
        return "not_run"
    if _succeeded(base):
        return "broken"
    # A base without its own versions may fail to start for that very reason.
    if did_not_start(base if base_is_trusted else change):
        return "not_run"
    return "already_red" if base_is_trusted else "broken"


class CheckRuns(ExitStack):
    """Runs checks on any tree, each from the tree as it was built, within `seconds` for them all."""

    def __init__(self, executor: SuiteExecutor, base: str, seconds: float) -> None:
        super().__init__()
        self._executor, self._base = executor, base
        self._deadline = time.monotonic() + seconds
        self._copies: dict[str, tuple[Copy, str]] = {}

    def run(self, check: Check, tree: str) -> Completed:
        if time.monotonic() >= self._deadline:
            return Completed(exit_code=1, output="", timed_out=True)
        copy, as_built = self._copies.get(tree) or self._copies.setdefault(tree, self._open(tree))
        copy.restore(as_built)
        timeout = min(max(self._deadline - time.monotonic(), 1), self._executor.settings.test_timeout_seconds)
        return copy.run(with_project_programs(check.command), folder=check.folder, env=check.env, timeout=timeout)

    def _open(self, tree: str) -> tuple[Copy, str]:
        """Check the tree out as a commit, as CI does: `git status` must show only what a check itself writes."""
        repo = self._executor.repo
        parent = repo.lookup(f"{self._base}^{{commit}}")
        commit = repo.lookup(f"{tree}^{{commit}}") or repo.commit(tree, parent, "The change")
        copy = self.enter_context(self._executor.workspace.copy(commit))
        self._executor.build(copy)  # If that fails and matters, the check says so.
        return copy, copy.snapshot()


def _judge(context: ProofContext, runs: CheckRuns, check: Check) -> tuple[CheckState, str]:
    """Run a check as CI will, and again with the base's configuration if the change edits that."""
    # Imported here, because it loads the tamper gate, which a project without checks need not wait for.
    from agent.proof.red_check import base_configuration

    claim, configuration = context.claim, list[str]()
    done = runs.run(check, claim.tree)
    # A new version of a checker may need new configuration.
    if (
        _succeeded(done)
        and claim.kind is not ProofKind.DEPENDENCY
        and (overlay := base_configuration(context.change, check))
    ):
        done = runs.run(check, overlaid(context.repo, claim.tree, overlay, claim.before))
        configuration = [*overlay.taken, *overlay.written]
    base = None if _succeeded(done) or done.timed_out else runs.run(check, claim.before)
    is_trusted = base is None or not what_the_base_lacks(context)
    return state_of(done, base, base_is_trusted=is_trusted), _complaint(check, done, configuration)


def _complaint(check: Check, done: Completed, configuration: Sequence[str]) -> str:
    place = "" if check.folder == "." else f" in {check.folder}"
    how = (
        f" with {listed(configuration)} as the base has it. Fix the code, not the configuration"
        if configuration
        else ""
    )
    output = shorten(strip_ansi(done.output).strip(), _OUTPUT_CHARACTERS)
    return f"The change breaks a check that CI runs: `{check.command}`{place} fails{how}.\n{output}".strip()


def _blocks(check: RecipeCheck, setting: str | None) -> bool:
    return check.origin.kind == "settings" or setting != "warn"


def _succeeded(done: Completed) -> bool:
    return not done.exit_code and not done.timed_out
