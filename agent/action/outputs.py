from dataclasses import dataclass

from pydantic import ConfigDict

from agent.domain.record import Record
from agent.domain.result import Outcome, Result
from agent.errors import Cancelled, DarnerError, LimitReached
from agent.publish.render import render
from agent.triggers.event import Ignored


class Outputs(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)

    outcome: Outcome
    """How the run ended, such as `proven`, `unproven`, `needs_answers`, `skipped` or `failed`."""

    pull_request: str = ""
    """The address of the pull request, if there is one."""

    branch: str = ""
    """The branch that holds the change, if it was pushed."""

    cost_usd: float = 0.0
    """What the model cost, in dollars."""

    result_folder: str = ""
    """The folder that holds the result, the patch and the journal, for `actions/upload-artifact`."""

    sarif: str = ""
    """In the mode `verify`, the file that holds the gates' findings as SARIF."""

    parts: str = "[]"
    """In the mode `plan`, the parts of the work as a JSON list, for a job's matrix."""

    ref: str = ""
    """In the mode `route`, the commit to check out and set up. It is empty if the event asks for no work."""


@dataclass(frozen=True)
class Ending:
    """What a mode hands back to the workflow."""

    outputs: Outputs
    exit_code: int
    # One line for the log, and Markdown for the job's summary.
    message: str
    summary: str

    @classmethod
    def of_result(cls, result: Result, summary: str, error: DarnerError | None = None) -> "Ending":
        outputs = Outputs(
            outcome=outcome_of(error) if error else result.outcome,
            pull_request=result.pull_request or "",
            branch=result.branch or "",
            cost_usd=round(result.cost_usd, 4),
        )
        message = " ".join(filter(None, [str(error or result.message or result.outcome), result.pull_request]))
        return cls(outputs, (error or result).exit_code, message, summary)

    @classmethod
    def of_error(cls, error: DarnerError) -> "Ending":
        outcome = outcome_of(error)
        return cls(Outputs(outcome=outcome), error.exit_code, str(error), render("notice", outcome=outcome, text=error))


def outcome_of(error: DarnerError) -> Outcome:
    kinds = {Ignored: Outcome.SKIPPED, Cancelled: Outcome.CANCELLED, LimitReached: Outcome.LIMIT_REACHED}
    return next((outcome for kind, outcome in kinds.items() if isinstance(error, kind)), Outcome.FAILED)
