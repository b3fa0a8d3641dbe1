"""What the reviewer is told of the independent tests, and what its rulings make of them. Pure functions."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from agent.domain.review import IndependentTest, IndependentTests
from agent.pipeline import briefing
from agent.pipeline.tester.running import dropped
from agent.safety.untrusted import as_data
from agent.tools.cutting import cut_middle
from agent.tools.tool import Arguments

CONTENT_CHARACTERS = 4_000


class Ruling(Arguments):
    tests: list[str] = Field(min_length=1)
    """The paths of the independent tests that fail for one and the same cause."""
    at_fault: Literal["change", "test"]
    reason: str = Field(min_length=1)
    """If the change is at fault, its author hears this as an objection. Say what is wrong in general terms, with one
    example at most, and do not quote the tests."""


def describe_tests(found: IndependentTests | None) -> str:
    if not (found and found.usable):
        return ""
    rows = (
        f"{test.path} ({test.kind}, {test.status}{', added to the change by code' * test.joined}): {test.expects}"
        for test in found.usable
    )
    return as_data("independent tests", "\n\n".join([briefing.bullets(rows), *map(_describe, found.having("failed"))]))


def unruled(found: IndependentTests | None, rulings: Sequence[Ruling]) -> list[str]:
    ruled = {path for ruling in rulings for path in ruling.tests}
    return [test.path for test in found.having("failed") if test.path not in ruled] if found else []


def apply_rulings(found: IndependentTests, rulings: Sequence[Ruling]) -> IndependentTests:
    """Drop the failing tests that were ruled wrong. Any other that fails stands, even without a ruling."""

    def ruled(test: IndependentTest) -> IndependentTest:
        ruling = next((each for each in rulings if test.path in each.tests), None)
        if ruling and ruling.at_fault == "test":
            return dropped(test, ruling.reason)
        reason = ruling.reason if ruling else f"The change does not do this: {test.expects}"
        return test.model_copy(update={"caught": True, "reason": reason})

    return found.updated([ruled(test) for test in found.having("failed")])


def objections_from(found: IndependentTests) -> list[str]:
    """Say what is wrong, and nothing of the tests themselves: the next change must not be fitted to them."""
    return list(dict.fromkeys(f"An independent test fails. {test.reason}" for test in found.having("failed")))


def _describe(test: IndependentTest) -> str:
    basis = f"It rests on: {test.quote}" if test.kind == "acceptance" else "It passes before the change."
    return f"## {test.path}\n{basis}\n\n{cut_middle(test.content, CONTENT_CHARACTERS)}\n{test.failure}"
