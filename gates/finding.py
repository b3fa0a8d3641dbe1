"""What a gate reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One objection of one gate. `gate/rule` is the id that code, output and docs share."""

    gate: str
    rule: str
    path: str
    line: int | None
    message: str
    blocking: bool = True
    # Who let it through and why. A waived finding is still shown, but does not block.
    waiver: str | None = None
