"""Every kind of line in a journal. Cost, resume, replay, progress and the trace page are all read from these."""

from typing import Annotated, Any, Literal

from pydantic import Field

from agent.domain.plan import FailedAttempt, Plan
from agent.domain.proof import Proof
from agent.domain.record import Record
from agent.domain.result import Outcome
from agent.domain.review import Review
from agent.domain.task import Task
from agent.domain.usage import Usage
from gates.finding import Finding

JOURNAL_FORMAT = 1

Stage = Literal["prepare", "triage", "plan", "code", "prove", "gates", "review", "publish"]


class RunStarted(Record):
    type: Literal["run_started"] = "run_started"
    version: str
    task: Task
    resumed: bool = False
    # What a resumed run had used already.
    turns: int = 0
    spent_usd: float = 0.0


class StageStarted(Record):
    type: Literal["stage_started"] = "stage_started"
    stage: Stage


class Located(Record):
    path: str
    why: str


class FilesLocated(Record):
    type: Literal["files_located"] = "files_located"
    files: list[Located]


class ModelCalled(Record):
    """One request and its reply. A conversation only grows, so only what is new in it is stored."""

    type: Literal["model_called"] = "model_called"
    role: str
    conversation: str
    # How many replies the conversation had before this one. Turn 0 also holds `system` and `tools`.
    turn: int
    model: str
    system: str = ""
    tools: list[str] = []
    # Content blocks, in the API's own form: of the last user message, and of the reply.
    sent: list[dict[str, Any]]
    reply: list[dict[str, Any]]
    stop_reason: str
    usage: Usage
    cost_usd: float
    seconds: float


class ModelFailed(Record):
    """A request that gave no usable reply. It may still have cost money."""

    type: Literal["model_failed"] = "model_failed"
    role: str
    model: str
    error: str
    usage: Usage = Usage()
    cost_usd: float = 0.0


class ToolCalled(Record):
    type: Literal["tool_called"] = "tool_called"
    conversation: str
    tool: str
    arguments: dict[str, Any]
    decision: Literal["allowed", "approved", "denied", "invalid"]
    result: str
    failed: bool
    seconds: float


class TestsRan(Record):
    type: Literal["tests_ran"] = "tests_ran"
    # What was tested, such as `base`, `candidate` or `attempt`.
    subject: str
    suite: str
    selection: list[str] = []
    passed: int
    failed: int
    skipped: int
    # "did not start", "was cut off" or "stopped half way", where the counts are not of all the tests.
    incomplete: str | None = None
    seconds: float


class PlanMade(Record):
    type: Literal["plan_made"] = "plan_made"
    plan: Plan


class AttemptSaved(Record):
    type: Literal["attempt_saved"] = "attempt_saved"
    tree: str
    label: str
    diff: str


class AttemptFailed(Record):
    type: Literal["attempt_failed"] = "attempt_failed"
    attempt: FailedAttempt


class ProofMade(Record):
    type: Literal["proof_made"] = "proof_made"
    proof: Proof


class GatesRan(Record):
    type: Literal["gates_ran"] = "gates_ran"
    findings: list[Finding]


class Reviewed(Record):
    type: Literal["reviewed"] = "reviewed"
    review: Review


class Notice(Record):
    """Anything else that a reader of the run should see. `topic` is a stable word to filter by."""

    type: Literal["notice"] = "notice"
    topic: str
    text: str
    warning: bool = False


class RunEnded(Record):
    type: Literal["run_ended"] = "run_ended"
    outcome: Outcome
    message: str


Event = (
    RunStarted
    | StageStarted
    | FilesLocated
    | ModelCalled
    | ModelFailed
    | ToolCalled
    | TestsRan
    | PlanMade
    | AttemptSaved
    | AttemptFailed
    | ProofMade
    | GatesRan
    | Reviewed
    | Notice
    | RunEnded
)


class Entry(Record):
    """One line of the journal."""

    format: int = JOURNAL_FORMAT
    # Seconds since the epoch.
    at: float
    event: Annotated[Event, Field(discriminator="type")]


def is_turn(event: Event) -> bool:
    """Tell whether the event counts against `max_turns`: any reply but the tester's."""
    return isinstance(event, ModelCalled) and event.role != "tester"
