"""What follows from a red run's diagnosis: which failures to fix and where, the task of fixing them, or why none."""

from collections.abc import Sequence

from agent.ci.workflow.script import as_line
from agent.domain.diagnosis import OF_THE_BASE, Diagnosis, Failure, Kind, RedRun, Reproduction
from agent.domain.proof import Check, ProofKind
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.pipeline.prompts import prompt
from agent.pipeline.red_ci.suites import running
from agent.pipeline.red_ci.versions import release_evidence
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Ending
from agent.testing.describe import describe_failures
from agent.testing.report import Case
from agent.triage.decision import may_pass_next_time
from agent.workspace.repository import Repository

NO_KEY = "With a model's key, Darner would try to fix this."

_MOST_CULPRITS = 3
_MOST_LISTED = 20


def failures_to_fix(red: RedRun, diagnosis: Diagnosis) -> tuple[list[Failure], list[Failure]]:
    """Sort out the failures to fix on the red branch, and those to fix on its base. A fix must be provable here."""
    provable = [failure for failure in diagnosis.failures if failure.here is not Reproduction.OTHER_SETTING]
    old = [failure for failure in provable if failure.kind in OF_THE_BASE]
    new = [failure for failure in provable if failure.kind is Kind.REGRESSION and not failure.only_merged]
    return (new + old, []) if red.base_branch is None else (new, old)


def explain(red: RedRun, diagnosis: Diagnosis) -> Ending:
    """Say why no code is changed, and ask for a re-run if something shows that one could help."""
    lost = {step.name for step in red.steps if step.runner_lost}
    steady = [failure for failure in diagnosis.failures if not (may_pass_next_time(failure) or failure.step in lost)]
    kinds = {failure.kind for failure in steady}
    if red.from_fork:
        message = red.no_fix or ""
    elif diagnosis.failures and not steady and red.led_by:
        message = f"It no longer fails steadily on {red.branch}. Bring your branch up to date with that."
    elif diagnosis.failures and not steady:
        message = "Nothing shows that this commit is at fault, so Darner changed no code."
        return Ending(Outcome.DIAGNOSED, message, next_step="rerun")
    elif any(failure.only_merged for failure in steady):
        message = f"It fails only when merged with {red.base_branch}. Merge that in, and Darner can fix it."
    elif Kind.REGRESSION in kinds:
        message = f"The changes on {red.branch} broke it. Darner cannot show a fix to work here, so it proposes none."
    elif Kind.ORDER_DEPENDENT in kinds:
        message = "One test leaves state behind that another depends on. A re-run will not help."
    elif Kind.NOT_REPRODUCED in kinds:
        message = "Darner could not repeat this as CI ran it, so it can neither blame nor clear this commit."
    else:
        message = "Darner does not know what caused this."
    return Ending(Outcome.DIAGNOSED, message)


def why_on_base(red: RedRun, failures: Sequence[Failure]) -> str:
    if all(failure.kind is Kind.ENVIRONMENT for failure in failures):
        return f"No commit did this, and {red.base_branch} now fails in the same way, so it is to be fixed there."
    return f"This is already red on {red.base_branch}, so it is to be fixed there, and not on {red.branch}."


def take_on(run: TaskRun, failures: Sequence[Failure], *, with_tests: bool = True, for_model: bool = True) -> TaskRun:
    """Derive the run whose task is to fix these failures. It runs the tests with CI's own commands."""
    tests = [failure for failure in failures if failure.id and failure.check]
    settings = running([test.check for test in tests if test.check], run.settings) if tests else run.settings
    if not settings.build_command and (builds := dict.fromkeys(test.build for test in tests if test.build)):
        settings = settings.model_copy(update={"build_command": "\n".join(builds)})
    chosen = [failure for failure in failures if with_tests or not failure.id]
    task = with_failure_context(run.task, chosen, run.repo)
    # The kind is part of what makes it the event's task, so it stays as it was. The plan records it.
    run.store.report(task=task.model_copy(update={"kind": None}))
    if for_model and (releases := release_evidence(run, chosen)):
        guidance = f"{task.guidance}\n\n{prompt('red_ci_versions')}"
        task = task.model_copy(update={"evidence": task.evidence | releases, "guidance": guidance})
    return narrowed_to(run.using(task, settings=settings, check=task.check or run.services.check), chosen)


def narrowed_to(run: TaskRun, failures: Sequence[Failure]) -> TaskRun:
    """Derive the run that answers only for the jobs of these failures."""
    if not (red := run.task.red_run):
        return run
    steps = [step for step in red.steps if any(failure.step == step.name for failure in failures)]
    return run.using(run.task.model_copy(update={"red_run": red.model_copy(update={"steps": steps})}))


def with_failure_context(task: Task, failures: Sequence[Failure], repo: Repository) -> Task:
    """Make these failures the task. Red commands count only when no test is red."""
    tests = [failure for failure in failures if failure.id]
    chosen = tests or failures
    cases = [Case(one.id, one.name, one.classname, "failed", one.file, one.line, message=one.message) for one in tests]
    evidence = {
        "diagnosis": "\n".join(f"- {failure.id or failure.name}: {failure.why}" for failure in chosen[:_MOST_LISTED]),
        "failures": describe_failures(cases) or "\n\n".join(failure.message for failure in chosen),
    }
    checks = [failure for failure in failures if not failure.id] if tests else []
    if checks:
        evidence["checks that are red too"] = "\n\n".join(f"{each.name}\n{each.message}" for each in checks)
    steps = [step for step in task.red_run.steps if step.after] if task.red_run else []
    if later := [as_line(other.check) for step in steps for other in step.after if other.judges]:
        evidence["later steps of the job, which must pass too"] = "\n\n".join(dict.fromkeys(later))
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
