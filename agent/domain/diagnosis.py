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
    # The base was green in CI and now fails in the same way, so what changed lies outside the commits.
    ENVIRONMENT = "environment"
    REGRESSION = "regression"
    # The time ran out, the evidence conflicts, or the code is a fork's and was not run.
    UNDETERMINED = "undetermined"


OF_THE_BASE = (Kind.PREEXISTING, Kind.ENVIRONMENT)
"""The kinds that are fixed on the base branch."""


class Reproduction(StrEnum):
    """What came of repeating CI's failure in the sandbox."""

    FAILED = "failed"
    PASSED = "passed"
    # It ran, but not as in CI: on another version or system, or without something that CI has.
    OTHER_SETTING = "other_setting"
    # It does not start, or fails here for a reason that is not CI's.
    CANNOT_RUN = "cannot_run"


class OnBase(StrEnum):
    """What a steady failure's test or command did on the base, in the sandbox."""

    PASSED = "passed"
    ABSENT = "absent"
    FAILED = "failed"
    OTHER_ERRORS = "other_errors"
    UNUSABLE = "unusable"


class PackageChange(Record):
    """A package whose version differs between a green side and a red one. A side that lacks it has no version."""

    ecosystem: str
    name: str
    old: str = ""
    new: str = ""

    def __str__(self) -> str:
        if self.old and self.new:
            return f"{self.name} {self.old} → {self.new}"
        return f"{self.name} {self.new} (added)" if self.new else f"{self.name} {self.old} (removed)"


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

    here: Reproduction = Reproduction.CANNOT_RUN
    # CI's log or report shows the error that was seen here, and not only the test's name.
    same_error: bool = False
    on_base: OnBase | None = None
    # How the sandbox differs from the job that failed, each as a phrase.
    differences: list[str] = []
    # The packages whose new versions broke it.
    packages: list[PackageChange] = []
    # The lock files that disagree with their manifests.
    stale_locks: list[str] = []
    # It stands for a file or a package whose tests never ran.
    failed_to_load: bool = False
    # The command edits tracked files as it fails, as a generator or a pre-commit hook does.
    rewrites: bool = False
    # The job's earlier steps as one script, for a test that needs them.
    build: str = ""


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


class JobStep(Record):
    """Another step of a failed job, as a command for the sandbox."""

    name: str
    check: Check
    # It tests or checks. Any other step only prepares something for later ones.
    judges: bool = False


class FailedLeg(Record):
    """The system and the versions that one failed job asked for."""

    job: str
    system: str | None = None
    # As its set-up steps give them, such as {"python": "3.12"}.
    versions: dict[str, str] = {}


class StepHistory(Record):
    """What GitHub knows of a failed step from other runs and jobs."""

    # How it ended in the base commit's own run.
    on_base: Literal["green", "red"] | None = None
    # The base's workflow lacks it, or differs in the steps that lead to it.
    is_new: bool = False
    # It also failed in this run's previous attempt.
    failed_before: bool = False
    # The job's legs in which it passed.
    passed_in: list[str] = []
    # What this job installed in other versions than the base's green one, by their logs.
    releases: list[PackageChange] = []


class RedStep(Record):
    """A failed step. The legs of a matrix that failed in the same way share one."""

    name: str
    jobs: list[str] = []
    # None if the sandbox cannot repeat it; `obstacle` then says why.
    check: Check | None = None
    obstacle: str = ""
    # The digest of its log.
    log: str = ""
    legs: list[FailedLeg] = []
    # The variables whose values only CI has.
    missing_env: list[str] = []
    # The job's other steps that can run in the sandbox.
    before: list[JobStep] = []
    after: list[JobStep] = []
    history: StepHistory = StepHistory()
    # The job failed with no failed step, as one does whose runner is lost.
    runner_lost: bool = False

    @property
    def others(self) -> list[JobStep]:
        return [*self.before, *self.after]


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
