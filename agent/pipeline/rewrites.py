"""Has the reviewer tie to the task each existing test that a change rewrites or removes though no plan named it."""

from collections.abc import Sequence

from agent.domain.proof import ChangedExpectation, Proof
from agent.domain.review import TiedTests
from agent.pipeline.tester.writing import is_quoted
from agent.safety.untrusted import as_data
from agent.text import listed
from agent.tools.tool import Arguments

_ASK = (
    "The plan did not foresee these. For each, quote in `rewrites` the words of the task that call for it. If none do, "
    "or the test now checks less than the task allows, leave the quote empty: that refuses the change. For one that "
    "was only renamed, split or moved, and checks no less, quote the words that its new form serves."
)


class RewriteAnswer(Arguments):
    number: int
    quote: str
    """The task's own words that call for the new expectation, or nothing."""


def rewrites_in(proof: Proof) -> list[list[ChangedExpectation]]:
    return [group for group in proof.changed_edits if group[0].late]


def describe_rewrites(proof: Proof) -> str:
    entries = [
        f"{number}. {listed([each.test for each in group])}\nBefore:\n{group[0].old}\nNow:\n{group[0].new or '(gone)'}"
        for number, group in enumerate(rewrites_in(proof), 1)
    ]
    return "\n".join([_ASK, as_data("rewritten tests", "\n\n".join(entries))]) if entries else ""


def open_rewrites(proof: Proof, answers: Sequence[RewriteAnswer], task_text: str) -> list[str]:
    """Name those that have no answer, or a quote that the task does not hold."""
    settled = {each.number for each in answers if not each.quote.strip() or is_quoted(each.quote, task_text)}
    numbers = range(1, len(rewrites_in(proof)) + 1)
    return [f"rewritten test {number} (quote the task word for word)" for number in numbers if number not in settled]


def tie_rewrites(proof: Proof, answers: Sequence[RewriteAnswer], task_text: str) -> list[TiedTests]:
    """Give each rewrite its quote. One that has none, for whatever reason, is an objection."""
    quotes = {each.number: each.quote for each in answers if is_quoted(each.quote, task_text)}
    return [
        TiedTests(tests=[each.test for each in group], quote=quotes.get(number, ""))
        for number, group in enumerate(rewrites_in(proof), 1)
    ]


def objections_to(ties: Sequence[TiedTests]) -> list[str]:
    return [
        f"Nothing in the task calls for changing {listed(each.tests)}. Put it back as it was, and fix the source."
        for each in ties
        if not each.quote
    ]
