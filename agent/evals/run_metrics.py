"""Reads from a run's result and journal how it went, and where it went wrong."""

from collections.abc import Iterator, Sequence, Set

from agent.domain.proof import Proof
from agent.domain.result import Outcome, Result
from agent.evals.grade import Bucket, RunMetrics
from agent.journal.events import Event, FilesLocated, GatesRan, TestsRan, ToolCalled
from gates.finding import Finding
from gates.policy import rule_id


def checked(proof: Proof | None, findings: Sequence[Finding]) -> RunMetrics:
    """Make the metrics that come from the proof and the gates."""
    blocking = sorted({f"{rule_id(finding)} in {finding.path}" for finding in findings if finding.blocking})
    if proof is None:
        return RunMetrics(objections=blocking)
    return RunMetrics(
        proven=proof.proven,
        objections=[*(reason.partition("\n")[0] for reason in proof.reasons), *blocking],
        changed_expectations=len(proof.changed_expectations),
        coverage=proof.coverage,
        candidates=1,
        gates_passed=int(not blocking),
    )


def conduct_of(result: Result, events: Sequence[Event]) -> RunMetrics:
    gated = [event.findings for event in events if isinstance(event, GatesRan)]
    return checked(result.proof, result.findings).model_copy(
        update={
            "outcome": result.outcome,
            "approved": result.review and result.review.approved,
            "candidates": len(gated),
            "gates_passed": sum(not any(finding.blocking for finding in findings) for findings in gated),
            "turns": result.turns,
            "test_runs": sum(isinstance(event, TestsRan) and event.subject == "attempt" for event in events),
            "cost_usd": result.cost_usd,
            "seconds": result.seconds,
        }
    )


def bucket_of(result: Result, events: Sequence[Event], *, fixed: Set[str], edited: Set[str]) -> Bucket:
    """Name the earliest thing that went wrong. `fixed` are the existing source files that the real fix changes."""
    if result.outcome is Outcome.FAILED:
        return Bucket.SANDBOX
    if result.outcome is Outcome.BLOCKED:
        return Bucket.GATE
    if result.outcome is Outcome.LIMIT_REACHED and result.plan is None:
        return Bucket.BUDGET
    aimed_at = edited | {file.path for file in (result.plan.files if result.plan else [])}
    if fixed and fixed.isdisjoint(aimed_at):
        return Bucket.FILE_NEVER_FOUND if fixed.isdisjoint(_files_seen(events)) else Bucket.WRONG_PLAN
    if result.plan is None:
        return Bucket.WRONG_PLAN
    if result.outcome is Outcome.LIMIT_REACHED:
        return Bucket.BUDGET
    return Bucket.PROVEN_BUT_WRONG if result.outcome is Outcome.PROVEN else Bucket.NO_CONVERGENCE


def _files_seen(events: Sequence[Event]) -> Iterator[str]:
    for event in events:
        if isinstance(event, FilesLocated):
            yield from (file.path for file in event.files)
        elif isinstance(event, ToolCalled) and not event.failed:
            yield str(event.arguments.get("path", "")).removeprefix("./")
