"""What follows from a red run's diagnosis: which failures to fix and where, the task of fixing them, or why none."""

from collections.abc import Sequence

from agent.ci.workflow.script import as_line
from agent.domain.diagnosis import Diagnosis, Failure, Kind, RedRun
from agent.domain.proof import Check, ProofKind
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.pipeline.prompts import prompt
from agent.pipeline.red_ci.suites import running
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Ending
from agent.testing.describe import describe_failures
from agent.testing.report import Case
from agent.workspace.repository import Repository

NO_KEY = "With a model's key, Darner would try to fix this."

_TRANSIENT = {Kind.INFRASTRUCTURE, Kind.FLAKY, Kind.NOT_REPRODUCED}
_MOST_CULPRITS = 3
_MOST_LISTED = 20


def failures_to_fix(red: RedRun, diagnosis: Diagnosis) -> tuple[list[Failure], list[Failure]]:
    """Sort out the failures to fix on the red branch, and those to fix on its base."""
    old = [failure for failure in diagnosis.failures if failure.kind is Kind.PREEXISTING]
    new = [failure for failure in diagnosis.failures if failure.kind is Kind.REGRESSION and not failure.only_merged]
    return (new + old, []) if red.base_branch is None else (new, old)


def explain(red: RedRun, diagnosis: Diagnosis) -> Ending:
    """Say why no code is changed, and ask for a re-run if one could help."""
    kinds = {failure.kind for failure in diagnosis.failures}
    if red.from_fork:
        message = red.no_fix or ""
    elif red.led_by:
        message = f"It no longer fails steadily on {red.branch}. Bring your branch up to date with that."
    elif kinds <= _TRANSIENT:
        message = "Nothing shows that this commit is at fault, so Darner changed no code."
        return Ending(Outcome.DIAGNOSED, message, next_step="rerun")
    elif Kind.REGRESSION in kinds:
        message = f"It fails only when merged with {red.base_branch}. Merge that in, and Darner can fix it."
    elif Kind.ORDER_DEPENDENT in kinds:
        message = "One test leaves state behind that another depends on. A re-run will not help."
    else:
        message = "The experiments did not finish in time."
    return Ending(Outcome.DIAGNOSED, message)


def take_on(run: TaskRun, failures: Sequence[Failure], *, with_tests: bool = True) -> TaskRun:
    """Derive the run whose task is to fix these failures. It runs the tests with CI's own commands."""
    commands = [failure.check for failure in failures if failure.id and failure.check]
    settings = running(commands, run.settings) if commands else run.settings
    task = with_failure_context(run.task, [each for each in failures if with_tests or not each.id], run.repo)
    # The kind is part of what makes it the event's task, so it stays as it was. The plan records it.
    run.store.report(task=task.model_copy(update={"kind": None}))
    return run.using(task, settings=settings, check=task.check or run.services.check)


def with_failure_context(task: Task, failures: Sequence[Failure], repo: Repository) -> Task:
    """Make these failures the task. Red commands count only when no test is red."""
    tests = [failure for failure in failures if failure.id]
    chosen = tests or failures
    cases = [Case(one.id, one.name, one.classname, "failed", one.file, one.line, message=one.message) for one in tests]
    evidence = {
        "diagnosis": "\n".join(f"- {failure.id or failure.name}: {failure.why}" for failure in chosen[:_MOST_LISTED]),
        "failures": describe_failures(cases) or "\n\n".join(failure.message for failure in chosen),
    }
    for commit in list(dict.fromkeys(failure.culprit for failure in chosen if failure.culprit))[:_MOST_CULPRITS]:
        shown = repo.git("show", "--first-parent", "--format=%B", "--stat", "--patch", "--no-ext-diff", commit)
        evidence[f"culprit {commit[:12]}"] = shown.decode(errors="replace")
    update = {
        "evidence": task.evidence | evidence,
        "guidance": "\n\n".join(filter(None, [task.guidance, prompt("red_ci")])),
        "kind": ProofKind.RED_TEST if tests else ProofKind.RED_CHECK,
        "red_tests": [failure.id for failure in tests],
        "check": None if tests else joined([failure.check for failure in failures if failure.check]),
    }
    return task.model_copy(update=update)


def joined(checks: Sequence[Check]) -> Check:
    """Make one check that succeeds if all of these do."""
    lines = list(dict.fromkeys(map(as_line, checks)))
    if len(lines) == 1:
        return checks[0]
    # Not with `&&`, which would switch `set -e` off inside each.
    return Check(command="\n".join(["set -e", *(f"(\n{line}\n)" for line in lines)]))
