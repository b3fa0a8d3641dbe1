"""A red CI run as it was reported, and why it was red."""

from enum import StrEnum
from typing import Literal

from agent.domain.proof import Check
from agent.domain.record import Record

NextStep = Literal["rerun", "fix_base"]


class Kind(StrEnum):
    """A failure gets the first that fits."""

    INFRASTRUCTURE = "infrastructure"
    NOT_REPRODUCED = "not_reproduced"
    FLAKY = "flaky"
    ORDER_DEPENDENT = "order_dependent"
    PREEXISTING = "preexisting"
    REGRESSION = "regression"
    # The time ran out, or the code is a fork's and was not run.
    UNDETERMINED = "undetermined"


class Failure(Record):
    """A red test, or a red command that names no test."""

    # As in the report.
    name: str
    kind: Kind
    # The commit that broke it.
    culprit: str | None = None
    # The experiment's outcome, in a sentence.
    why: str = ""
    # Commits just before the culprit that do not build, so that any of them may be the real one.
    suspects: list[str] = []
    # The test after which it fails.
    polluter: str | None = None
    # How often it was run on the red commit, and how often it failed there.
    runs: int = 0
    failed_runs: int = 0

    # What selects the test here. Empty for a command.
    id: str = ""
    classname: str = ""
    file: str | None = None
    line: int | None = None
    message: str = ""
    # The suite that showed it, and CI's step.
    suite: str = ""
    step: str = ""
    # The command that is red. For a test, the one that runs it, where that is CI's own.
    check: Check | None = None
    # It fails in a pull request's merge with its base, and not on the branch alone.
    only_merged: bool = False


class Diagnosis(Record):
    base: str
    head: str
    failures: list[Failure]
    notes: list[str] = []
    # How many commands the experiments took.
    runs: int = 0
    seconds: float = 0.0
    # What is left for a job that may write: run the failed jobs again, or fix the base branch.
    next_step: NextStep | None = None
    # What came of asking for the re-run.
    rerun: str = ""


class ReportedFailure(Record):
    """A failed test in one of CI's reports."""

    id: str
    name: str
    classname: str = ""
    file: str | None = None
    line: int | None = None
    message: str = ""
    failed_to_load: bool = False


class RedStep(Record):
    """A failed step. The legs of a matrix that failed in the same way share one."""

    name: str
    jobs: list[str] = []
    # None if the sandbox cannot repeat it; `obstacle` then says why.
    check: Check | None = None
    obstacle: str = ""
    # The digest of its log.
    log: str = ""


class RedRun(Record):
    id: int
    attempt: int = 1
    workflow: str
    workflow_file: str = ""
    url: str
    # Whether the run is over, which it must be before it can be run again.
    finished: bool = False

    branch: str
    # The branch's commit, and the one that CI tested: for a pull request, its merge with the base.
    head: str
    tested: str
    # What `tested` is compared with. For the default branch, that is its last green commit.
    base: str
    # The branch that this one goes into. None for the default branch.
    base_branch: str | None = None
    from_fork: bool = False

    steps: list[RedStep] = []
    failures: list[ReportedFailure] = []
    notes: list[str] = []
    # Why no fix may be proposed, if none may.
    no_fix: str | None = None
    # For a fix on the base branch: the diagnosis of the run that led there.
    led_by: Diagnosis | None = None
