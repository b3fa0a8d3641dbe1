"""A proof, and the parts of its evidence."""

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
    TESTS = "tests"
    DEPENDENCY = "dependency"
    UNTESTED = "untested"


class Check(Record):
    """A lint, type or build command, as CI ran it."""

    command: str
    folder: str = "."
    env: dict[str, str] = {}


class CheckResult(Record):
    """What came of one of CI's checks on the change."""

    command: str
    folder: str = "."
    # `broken` passes on the base and fails with the change. `not_run` could not start, or had no time.
    state: Literal["passed", "broken", "already_red", "not_run"]


class RedToGreen(Record):
    """A test that fails without the fix and passes with it."""

    test: str
    file: str | None = None
    # How it fails without the fix.
    message: str = ""
    # It could not be imported or compiled without the fix, so none of its assertions was seen to fail.
    weak: bool = False


class ChangedExpectation(Record):
    """An existing test that no longer holds as it was written. A person must approve."""

    test: str
    file: str | None = None
    # The lines that differ between its two versions. `new` is empty when the test is gone.
    old: str = ""
    new: str = ""
    # How the old version fails on the new source.
    message: str = ""
    # It was not named beforehand, so it stands only if the reviewer ties it to the task.
    late: bool = False


class Counts(Record):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    # Some are of test files or whole commands that gave no report, and were judged by their exit codes. That is weaker.
    by_exit_code: bool = False


class Lines(Record):
    """Consecutive lines of a file in the tested tree."""

    path: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Coverage(Record):
    """What the tests ran of the changed Python, JavaScript and TypeScript files."""

    # Changed lines that hold code, how many of them ran, and those that did not.
    changed: int
    ran: int
    missed: list[Lines] = []
    # The percentage of all statements in those files that ran, on the base and with the change. Both are absent
    # unless every related test was measured.
    before: float | None = None
    after: float | None = None
    # How many tests were measured, where they were only the few closest to the change.
    tests: int | None = None


class Extent(Record):
    """How much of a suite that did not fit in the time was run on the change."""

    # How many test files ran to their end.
    files: int
    # The others, each of which ran in part or not at all.
    left_out: list[str]


class Hunks(Record):
    """What came of reverting each hunk of the fix in turn. `tried` is less than `total` when time ran out."""

    total: int
    tried: int
    unneeded: list[Lines] = []
    # Whether only the red-to-green tests were asked, so that another test may still need such a hunk.
    narrow: bool = False
    # Those that there was no time for. A proof that was stored without this list has only their number.
    untried: list[Lines] = []


class Breakage(Record):
    """What came of breaking, in turn, the functions that new tests cover. Each is named as `path::function`."""

    caught: list[str] = []
    missed: list[str] = []


class Proof(Record):
    # Never true for the kind `untested`; see `holds`.
    proven: bool
    kind: ProofKind
    base: str
    tree: str
    # Why it is not proven; each is a sentence that tells the author what to fix.
    reasons: list[str] = []
    fail_to_pass: list[str] = []
    regressions: list[str] = []
    flaky: list[str] = []
    # Partial if the suite did not fit in the time (see `extent`), or if an objection came before its turn.
    scope: Literal["full", "partial"] = "full"
    extent: Extent | None = None
    # What weakens a proof that holds.
    caveats: list[str] = []
    # The shell line that repeats this proof.
    command: str = ""

    # One row for each test of `fail_to_pass`.
    red_to_green: list[RedToGreen] = []
    changed_expectations: list[ChangedExpectation] = []
    # Tests that are gone under their old name, and whose old version passes on the new source.
    moved: list[str] = []
    # Tests that fail on the base and still do.
    already_red: list[str] = []
    # The tests' outcomes with the whole change.
    counts: Counts = Counts()
    # How many times each test whose outcome differs gave the same answer on each tree.
    repeats: int = 0
    check: Check | None = None
    coverage: Coverage | None = None
    hunks: Hunks | None = None
    checks: list[CheckResult] = []
    # The packages and submodules whose declaration the change alters, each with the version that was tested.
    versions: list[str] = []
    # The lock files that were found to agree with the changed manifests.
    lock_files: list[str] = []
    breakage: Breakage | None = None
    seconds: float = 0.0

    @property
    def changed_edits(self) -> list[list[ChangedExpectation]]:
        """The changed expectations, grouped by their edit: the cases of a parametrised test share one."""
        groups: dict[tuple[object, ...], list[ChangedExpectation]] = {}
        for each in self.changed_expectations:
            groups.setdefault((each.file, each.old or each.test, each.new, each.late), []).append(each)
        return list(groups.values())

    @property
    def holds(self) -> bool:
        """Whether the kind's claim holds. An `untested` change claims only that it breaks nothing."""
        return self.proven or (self.kind is ProofKind.UNTESTED and not self.reasons)
