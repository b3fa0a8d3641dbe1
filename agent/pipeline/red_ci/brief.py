"""What the pipeline is told about the failures that it is to mend."""

from collections.abc import Sequence

from agent.ci.workflow.script import as_line
from agent.domain.diagnosis import Failure
from agent.domain.proof import Check, ProofKind
from agent.domain.task import Task
from agent.pipeline.prompts import prompt
from agent.testing.describe import describe_failures
from agent.testing.report import Case
from agent.workspace.repository import Repository

_MOST_CULPRITS = 3
_MOST_LISTED = 20


def briefed(task: Task, failures: Sequence[Failure], repo: Repository) -> Task:
    """Red tests come first. Red commands are the task only when there are none."""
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
    """One check that succeeds if all of these do."""
    lines = list(dict.fromkeys(map(as_line, checks)))
    if len(lines) == 1:
        return checks[0]
    # Not with `&&`, which would switch `set -e` off inside each.
    return Check(command="\n".join(["set -e", *(f"(\n{line}\n)" for line in lines)]))
