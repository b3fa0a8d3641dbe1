"""The reviewer's verdict, and the independent tests that it weighed."""

from typing import Literal

from agent.domain.record import Record

RefusedBy = Literal["tester", "reviewer"]


class IndependentTest(Record):
    """One file of the tester's, which was written without sight of the change."""

    path: str
    # An acceptance test fails on the base, and a guard passes there.
    kind: Literal["acceptance", "guard"]
    # The behaviour that it checks, in a sentence.
    expects: str
    # The words of the task that an acceptance test rests on.
    quote: str = ""
    content: str = ""
    # How it did on the latest candidate. A test that is dropped stays so.
    status: Literal["not run", "passed", "failed", "dropped"] = "not run"
    failure: str = ""
    # Why it was dropped, or the fault that it found.
    reason: str = ""
    # The reviewer agreed that it found a fault, in this candidate or an earlier one.
    caught: bool = False
    # It is part of the change.
    joined: bool = False


class IndependentTests(Record):
    model: str = ""
    tests: list[IndependentTest] = []
    # Why there are none, or why the tester stopped early.
    note: str = ""

    def having(self, status: str) -> list[IndependentTest]:
        return [test for test in self.tests if test.status == status]

    @property
    def usable(self) -> list[IndependentTest]:
        return [test for test in self.tests if test.status != "dropped"]

    @property
    def tally(self) -> str:
        """How they did, as the end of a sentence."""
        if not self.usable:
            return "none"
        counts = f"{len(self.having('passed'))} of {len(self.usable)} pass"
        return f"{counts}, {not_run} not run" if (not_run := len(self.having("not run"))) else counts

    def updated(self, tests: list[IndependentTest]) -> "IndependentTests":
        """Return a copy in which these tests replace those with their paths."""
        changed = {test.path: test for test in tests}
        return self.model_copy(update={"tests": [changed.get(test.path, test) for test in self.tests]})


class AnsweredWarning(Record):
    """A gate's warning that the reviewer had to answer."""

    warning: str
    # None if it gave no answer, though asked twice.
    harmless: bool | None = None
    reason: str = ""


class TiedTests(Record):
    """Existing tests that share an edit which no plan foresaw."""

    tests: list[str]
    # The words of the task that call for it. Empty if the reviewer found none.
    quote: str = ""


class ReviewItem(Record):
    name: str
    holds: bool
    note: str = ""


class Review(Record):
    model: str
    checklist: list[ReviewItem]
    objections: list[str] = []
    summary: str
    # None if there was no tester.
    independent: IndependentTests | None = None
    warnings: list[AnsweredWarning] = []
    # Behaviour that changed though the task did not ask for it, and that the reviewer finds acceptable.
    side_effects: list[str] = []
    rewrites: list[TiedTests] = []

    @property
    def approved(self) -> bool:
        return not self.objections and all(item.holds for item in self.checklist)

    @property
    def refused_by(self) -> RefusedBy | None:
        """Who found the fault: the tester if one of its tests did, or else the reviewer."""
        if self.approved:
            return None
        return "tester" if self.independent and self.independent.having("failed") else "reviewer"
