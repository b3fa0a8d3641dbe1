"""How a run ended, and what it made."""

from enum import StrEnum

from agent.domain.diagnosis import Diagnosis
from agent.domain.plan import FailedAttempt, Plan
from agent.domain.proof import Proof
from agent.domain.record import Record
from agent.domain.review import Review
from agent.domain.task import Offer, Task
from agent.domain.usage import Usage
from gates.finding import Finding

RESULT_FORMAT = 1


class Outcome(StrEnum):
    RUNNING = "running"
    # The proof holds, no gate blocks and the reviewer agrees.
    PROVEN = "proven"
    # The same for a change that no test can show, where that is allowed: it is only known to break nothing.
    UNTESTED = "untested"
    UNPROVEN = "unproven"
    BLOCKED = "blocked"
    REJECTED = "rejected"
    NEEDS_ANSWERS = "needs_answers"
    GAVE_UP = "gave_up"
    STUCK = "stuck"
    LIMIT_REACHED = "limit_reached"
    PLANNED = "planned"
    # One part of a matrix is done, and waits to be combined.
    HANDED_IN = "handed_in"
    EXPLAINED = "explained"
    DIAGNOSED = "diagnosed"
    # An offered fix was put on its pull request's branch.
    APPLIED = "applied"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def is_accepted(self) -> bool:
        """Whether the run's change may be published."""
        return self in (Outcome.PROVEN, Outcome.UNTESTED)


_DONE = {Outcome.PLANNED, Outcome.HANDED_IN, Outcome.EXPLAINED, Outcome.DIAGNOSED, Outcome.APPLIED, Outcome.SKIPPED}


class Description(Record):
    """The author's account of a change."""

    title: str
    cause: str
    change: str
    # In a review round, one reply for each request, in order.
    answers: list[str] = []
    # In a round, the texts above are of the whole pull request. These are its risks, and the new commit's subject.
    risks: list[str] | None = None
    commit: str = ""


class Result(Record):
    format: int = RESULT_FORMAT
    task: Task
    outcome: Outcome = Outcome.RUNNING
    # Why the run ended as it did, for a person.
    message: str = ""
    # The exit code of the error that ended a failed run.
    error_code: int | None = None
    questions: list[str] = []
    # The coder's work when it asked them, as `Task.kept_work` takes it.
    kept_work: str = ""
    plan: Plan | None = None
    diagnosis: Diagnosis | None = None

    # The best attempt: the git tree that the folder's patch gives when applied to `task.start`.
    tree: str | None = None
    description: Description | None = None
    proof: Proof | None = None
    findings: list[Finding] = []
    review: Review | None = None
    failures: list[FailedAttempt] = []
    # What a reader should know about the run, such as text that read like an injection.
    warnings: list[str] = []

    cost_usd: float = 0.0
    turns: int = 0
    usage: Usage = Usage()
    seconds: float = 0.0
    # The model's turns came from a recording.
    replayed: bool = False

    branch: str | None = None
    pull_request: str | None = None
    offer: Offer | None = None

    @property
    def exit_code(self) -> int:
        if self.outcome is Outcome.FAILED:
            return self.error_code or 3
        return 0 if self.outcome.is_accepted or self.outcome in _DONE else 1
