"""Holds a fix for red CI to the whole job: the steps that passed before the failed one, and those never reached."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from agent.domain.diagnosis import Failure, JobStep, RedRun, RedStep
from agent.domain.proof import Proof
from agent.pipeline.red_ci.versions import undone_bumps
from agent.pipeline.run import TaskRun
from agent.sandbox.base import Completed
from agent.testing.run import build
from agent.text import listed
from agent.triage.probes import evidence_in
from agent.triage.replay import COMMIT_THE_TREE

# Of the time that is left, what one step may take.
_STEP_SHARE = 0.25


def hold_to_job(run: TaskRun, proof: Proof) -> Proof:
    """Refuse a proven fix that leaves its job red, and say what was not run as CI runs it."""
    red, diagnosis = run.task.red_run, run.store.now.result.diagnosis
    if not (red and diagnosis and proof.holds):
        return proof
    names = {step.name for step in red.steps}
    fixed = [failure for failure in diagnosis.failures if failure.step in names]
    reasons = list(undone_bumps(run, fixed, proof.tree))
    caveats = list(_not_covered(fixed, [failure for failure in diagnosis.failures if failure not in fixed]))
    for step in red.steps:
        # The proof has shown the failed step itself, unless that is a check and tests were taken first.
        is_shown = bool(run.task.check) or all(failure.id for failure in fixed if failure.step == step.name)
        for other, done, could_pass in _red_steps(run, red, steps_of(step, is_shown=is_shown), proof.tree):
            if could_pass:
                reasons.append(f'The job would stay red: its step "{other.name}" fails.\n{evidence_in(done)}')
            elif other.judges:
                caveats.append(f'The step "{other.name}" is not shown to pass: here it fails on the base too.')
    caveats = list(dict.fromkeys([*proof.caveats, *caveats]))
    return proof.model_copy(update={"proven": proof.proven and not reasons, "reasons": reasons, "caveats": caveats})


def steps_of(step: RedStep, *, is_shown: bool = False) -> list[JobStep]:
    """List the job's steps in order, up to the last that can still tell something."""
    own = [JobStep(name=step.name, check=step.check, judges=True)] if step.check else []
    if step.after or not is_shown:
        return [*step.before, *own, *step.after]
    last = max((place for place, other in enumerate(step.before) if other.judges), default=-1)
    return step.before[: last + 1]


def _red_steps(
    run: TaskRun, red: RedRun, steps: Sequence[JobStep], tree: str
) -> Iterator[tuple[JobStep, Completed, bool]]:
    """Yield each step that fails on the tree, and whether it passes here on the red commit or on the base."""
    outcomes = cache(partial(_run_job, run, steps))
    for place, done in enumerate(outcomes(tree) if steps else ()):
        if not _succeeded(done):
            could_pass = any(_succeeded(outcomes(commit)[place]) for commit in (run.task.start, red.base))
            # A second run rules out a flaky test.
            if not (could_pass and _succeeded(_run_job(run, steps[: place + 1], tree)[place])):
                yield steps[place], done, could_pass


def _run_job(run: TaskRun, steps: Sequence[JobStep], tree: str) -> list[Completed]:
    """Run the steps in one copy, as the runner does, but go on after one fails."""
    timeout = max(min(run.budget.seconds_left * _STEP_SHARE, run.settings.test_timeout_seconds), 1)
    with run.services.workspace.copy(tree) as copy:
        copy.run(COMMIT_THE_TREE, timeout=timeout)
        build(copy, (), run.settings, timeout=timeout)
        checks = (step.check for step in steps)
        return [copy.run(check.command, folder=check.folder, env=check.env, timeout=timeout) for check in checks]


def _not_covered(fixed: Sequence[Failure], others: Sequence[Failure]) -> Iterator[str]:
    if differences := list(dict.fromkeys(phrase for failure in fixed for phrase in failure.differences)):
        yield f"The fix was not run where CI failed: {'; '.join(differences)}."
    if others:
        yield f"CI had other failures, which this does not fix: {listed([each.id or each.name for each in others])}."


def _succeeded(done: Completed) -> bool:
    return not (done.exit_code or done.timed_out)
