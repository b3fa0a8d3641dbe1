"""What a tool call gives back to the model."""

from agent.domain.record import Record


class ObservedFailure(Record):
    # In a form that is the same whenever the cause is.
    error: str
    file: str | None = None
    failed_to_load: bool = False


class Observation(Record):
    """What one test run showed about one tree. Flaky tests, and those that were red before, are left out."""

    tree: str
    selection: list[str] = []
    passed: list[str] = []
    failed: dict[str, ObservedFailure] = {}

    @property
    def error(self) -> str:
        return "; ".join(sorted({failure.error for failure in self.failed.values()})[:3])
