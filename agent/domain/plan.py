"""A plan, and the record of an attempt that failed."""

from agent.domain.proof import ProofKind
from agent.domain.record import Record


class PlannedFile(Record):
    path: str
    why: str
    first_line: int | None = None
    last_line: int | None = None


class Subtask(Record):
    goal: str
    paths: tuple[str, ...]


class Plan(Record):
    understanding: str
    kind: ProofKind
    files: list[PlannedFile]
    approach: str
    risks: list[str] = []
    steps: list[str]
    verification: str
    # Existing tests whose expectation really changes. Only a test named here, before any edit, may be rewritten.
    expect_changes: list[str] = []
    # Parts that touch different files and can be done in parallel.
    subtasks: list[Subtask] = []


class FailedAttempt(Record):
    """A mistake that has been paid for once. Every later conversation sees it."""

    change: str
    error: str
    root_cause: str = ""
    outcome: str
