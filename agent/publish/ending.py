"""What a person reads when a run is over: on the issue, and in the job's summary."""

from agent.domain.result import Outcome, Result
from agent.publish.render import render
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
    # The gates know kinds of secret that the redactor does not.
    withheld = any(finding.gate == "secrets" for finding in result.findings)
    shown = not (withheld or result.pull_request or result.branch)
    # Redacting comes first: once escaped or cut short, a secret is no longer recognised.
    return render(
        "ending",
        result=Result.model_validate(redactor.data(result.model_dump())),
        patch=redactor.text(patch.decode(errors="replace")) if shown else "",
        patch_withheld=withheld and result.outcome is not Outcome.PROVEN,
        run_url=run_url,
        branch_url=branch_url,
        problem=problem and redactor.text(problem),
    )
