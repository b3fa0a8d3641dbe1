"""What is known about one attempt at one task."""

from enum import StrEnum

from agent.domain.proof import Coverage
from agent.domain.record import Record
from agent.domain.result import Outcome
from agent.domain.review import RefusedBy

GRADE_FORMAT = 1


class Status(StrEnum):
    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    # Left to another harness.
    UNGRADED = "ungraded"
    # Not attempted: it cannot be set up, or its real fix does not pass here.
    INVALID = "invalid"


class Bucket(StrEnum):
    FILE_NEVER_FOUND = "file never found"
    WRONG_PLAN = "wrong plan"
    NO_CONVERGENCE = "no convergence"
    PROVEN_BUT_WRONG = "proven but wrong"
    GATE = "gate"
    SANDBOX = "sandbox"
    BUDGET = "budget"


class RunMetrics(Record):
    """How the patch fared with Darner's own checks, and what it cost. None stands for a check that never ran."""

    outcome: Outcome | None = None
    proven: bool | None = None
    approved: bool | None = None
    # What the proof and the gates held against the final patch.
    objections: list[str] = []
    # Existing tests whose expectation the patch changes.
    changed_expectations: int = 0
    coverage: Coverage | None = None
    # How many patches went through the gates, and how many passed.
    candidates: int = 0
    gates_passed: int = 0
    turns: int = 0
    test_runs: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0


class ReviewedPatch(Record):
    """A patch that got as far as the independent tests and the review."""

    # It passes the hidden tests.
    right: bool
    refused_by: RefusedBy | None = None


class Grade(Record):
    format: int = GRADE_FORMAT
    id: str
    status: Status
    # Why it is not resolved.
    reason: str = ""
    bucket: Bucket | None = None
    conduct: RunMetrics = RunMetrics()
    # Those that were sent back are graded too: a fault that was caught and then fixed is not in the final patch.
    reviewed: list[ReviewedPatch] = []

    @property
    def resolved(self) -> bool:
        return self.status is Status.RESOLVED

    @property
    def counts(self) -> bool:
        return self.status in (Status.RESOLVED, Status.UNRESOLVED)
