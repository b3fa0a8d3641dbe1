"""What a person reads when a run is over: on the issue, and in the job's summary."""

from agent.domain.result import Outcome, Result
from agent.publish.marker import remembered
from agent.publish.render import MAX_BYTES_WITH_MEMORY, render
from agent.safety.redaction import Redactor


def ending_text(
    result: Result,
    patch: bytes,
    redactor: Redactor,
    *,
    run_url: str | None = None,
    branch_url: str | None = None,
    problem: str | None = None,
) -> str:
    """`problem` is why a proven change has no pull request."""
    kept = remembered(result, redactor, with_text=False) if result.outcome is Outcome.PLANNED else None
    # Redacting comes first: once escaped or cut short, a secret is no longer recognised.
    return render(
        "ending",
        limit=MAX_BYTES_WITH_MEMORY,
        approvable=bool(kept and kept.plan),
        result=Result.model_validate(redactor.data(result.model_dump())),
        patch=redactor.text(patch.decode(errors="replace")) if shows_patch(result) else "",
        patch_withheld=_may_hold_a_secret(result) and not result.outcome.is_accepted,
        run_url=run_url,
        branch_url=branch_url,
        problem=problem and redactor.text(problem),
    )


def shows_patch(result: Result) -> bool:
    held_back = result.outcome is Outcome.PLANNED or result.task.rollout == "explain"
    return not (held_back or _may_hold_a_secret(result) or result.pull_request or result.branch)


def _may_hold_a_secret(result: Result) -> bool:
    """The gates know kinds of secret that the redactor does not."""
    return any(finding.gate == "secrets" for finding in result.findings)
