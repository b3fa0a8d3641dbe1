from enum import StrEnum
from typing import Literal

from agent.domain.record import Record


class ProofKind(StrEnum):
    BUG = "bug"
    FEATURE = "feature"
    RED_TEST = "red_test"
    RED_CHECK = "red_check"
    REFACTOR = "refactor"
    DOCS = "docs"


class Check(Record):
    """A lint, type or build command, as CI ran it."""

    command: str
    folder: str = "."
    env: dict[str, str] = {}


class Proof(Record):
    proven: bool
    kind: ProofKind
    base: str
    tree: str
    # Why it is not proven; each is a sentence that tells the author what to mend.
    reasons: list[str] = []
    fail_to_pass: list[str] = []
    regressions: list[str] = []
    flaky: list[str] = []
    scope: Literal["full", "partial"] = "full"
    # What weakens a proof that holds.
    caveats: list[str] = []
    # The shell line that repeats this proof.
    command: str = ""
