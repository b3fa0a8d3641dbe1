"""A result folder that another job wrote is a claim, not a fact. That job ran a stranger's instructions."""

from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput
from agent.pipeline.gating import own_findings, run_gates
from agent.publish.publisher import proven_tree
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository

_IDENTITY = {"key", "origin", "number", "title", "body", "start", "base", "target", "kind"}


def differences(stored: Task, task: Task, redactor: Redactor) -> list[str]:
    """The fields by which a stored task is another task. Stored text is redacted, so both sides are."""
    theirs, ours = (redactor.data(each.model_dump(include=_IDENTITY)) for each in (stored, task))
    return [name for name in ours if theirs[name] != ours[name]]


def recheck(
    claimed: Result, patch: bytes, task: Task, repo: Repository, settings: Settings, redactor: Redactor
) -> Result:
    """`task` is what this job's own event asks for. Only it says where anything is written."""
    if fields := differences(claimed.task, task, redactor):
        raise BadInput(
            f"The result folder is for another task than this event's: {', '.join(fields)} differ. "
            "Give both jobs the same checkout and inputs, and download the artifact of this workflow run."
        )
    result = claimed.model_copy(update={"task": task, "branch": None, "pull_request": None})
    if result.outcome is Outcome.RUNNING:
        message = "The job that worked on this stopped before it had a result."
        return result.model_copy(update={"outcome": Outcome.FAILED, "message": message})
    if result.outcome is not Outcome.PROVEN:
        return result

    tree = proven_tree(repo, result, patch)
    if result.proof and task.kind not in (None, result.proof.kind):
        raise BadInput(f"The task needs a proof of the kind {task.kind}, but has one of the kind {result.proof.kind}.")
    if result.review and not result.review.approved:
        raise BadInput("The result calls itself proven, but its reviewer objects. Nothing was pushed.")
    before = task.base if task.round else task.start
    findings = run_gates(repo, before, tree, settings, trusted=task.trusted or task.base, recheck=True)
    findings = own_findings(findings, task, repo, tree)
    result = result.model_copy(update={"findings": findings})
    if any(finding.blocking and not finding.waiver for finding in findings):
        message = "The gates were run again before publishing, and they block this change."
        return result.model_copy(update={"outcome": Outcome.BLOCKED, "message": message})
    return result
