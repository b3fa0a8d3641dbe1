"""What a proof says, in words. The pull request, the terminal, the trace, the reviewer and Jira all show this list."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent.domain.proof import Breakage, Coverage, Hunks, Proof, ProofKind, RedToGreen
from agent.text import counted, listed, truncate

WARNING = "⚠️"
CLAIMS = {
    ProofKind.BUG: "a test fails without the fix and passes with it",
    ProofKind.FEATURE: "a test fails or cannot load without the change, and passes with it",
    ProofKind.RED_TEST: "the tests that were red are green",
    ProofKind.RED_CHECK: "the command that failed succeeds, with no new suppression",
    ProofKind.REFACTOR: "the same tests pass before and after",
    ProofKind.DOCS: "no code changed",
    ProofKind.TESTS: "only tests change; they pass steadily, and fail when the code that they cover is broken",
    ProofKind.DEPENDENCY: "the new versions were installed, the lock files agree, and all that passed still passes",
    ProofKind.UNTESTED: "no test shows that the change works, but all that passed still passes",
}
_CHECK_STATES = {
    "passed": "Passed:",
    "broken": f"{WARNING} Broken by the change:",
    "already_red": "Red before the change too, so not counted:",
    "not_run": "Could not run here, so not counted:",
}
_MESSAGE_CHARACTERS = 300


class ProofFact(NamedTuple):
    """A sentence, with the names in it kept apart so that a page can set them as code."""

    label: str
    opening: str
    names: Sequence[object] = ()
    ending: str = ""
    # Lines that go beneath it: how a test failed, or how it was rewritten.
    detail: Sequence[str] = ()

    def sentence(self, most_names: int = 5) -> str:
        return f"{self.opening} {listed(self.names, most_names)}{self.ending}".strip()


def all_facts(proof: Proof, most_tests: int = 10) -> Iterator[ProofFact]:
    """Everything but the verdict and its reasons."""
    if proof.holds:
        yield ProofFact("Claim", f"{CLAIMS[proof.kind].capitalize()}.")
    if proof.proven and proof.check:
        yield ProofFact("Check", "Failed before, and now succeeds:", [proof.check.command])
    if proof.regressions:
        yield ProofFact("Regressions", "No longer passes:", proof.regressions, ".")
    rows = red_to_green(proof)
    for row in rows[:most_tests]:
        message = truncate(" ".join(row.message.split()), _MESSAGE_CHARACTERS)
        before = f"without the fix, {failure_of(row)}: {message}".removesuffix(": ")
        yield ProofFact("Red, then green", row.test, detail=[before])
    if len(rows) > most_tests:
        yield ProofFact("Red, then green", f"and {len(rows) - most_tests:,} more")
    for changed, *others in proof.changed_edits:
        sides = (("-", changed.old), ("+", changed.new))
        diff = [f"{sign} {line}" for sign, text in sides for line in text.splitlines()]
        alike = f" The same edit changes {len(others):,} more." if others else ""
        yield ProofFact("To approve", f"{WARNING} {changed.test} changes its expectation.{alike}", detail=diff)
    yield from summary_facts(proof)
    yield from (ProofFact("Caveat", f"{WARNING} {caveat}") for caveat in proof.caveats)


def summary_facts(proof: Proof) -> Iterator[ProofFact]:
    """What was measured of the change as a whole. Only their `names` come from outside Darner."""
    if proof.counts.passed or proof.counts.failed or proof.counts.skipped:
        yield _tally(proof)
    if proof.scope == "partial" or proof.extent:
        yield _scope(proof)
    if proof.coverage and proof.coverage.changed:
        yield _coverage(proof.coverage)
    if proof.hunks and proof.hunks.total:
        yield _hunks(proof.hunks)
    if proof.hunks and proof.hunks.untried:
        yield ProofFact("Hunks", "There was no time to revert", proof.hunks.untried, ".")
    breakage = proof.breakage or Breakage()
    checks = {state: [each.command for each in proof.checks if each.state == state] for state in _CHECK_STATES}
    lists = (
        ProofFact("Versions", "Tested with", proof.versions, "."),
        ProofFact("Lock files", "In step with the manifests:", proof.lock_files, "."),
        ProofFact("Broken on purpose", "The new tests fail when this is broken:", breakage.caught, "."),
        ProofFact(
            "Not noticed", f"{WARNING} Some new tests run this, and pass when it does nothing:", breakage.missed, "."
        ),
        *(ProofFact("Checks", opening, checks[state], ".") for state, opening in _CHECK_STATES.items()),
        ProofFact("Already red", "Red before, and still red:", proof.already_red, "."),
        ProofFact("Flaky", "Flaky, and counted neither way:", proof.flaky, "."),
        ProofFact("Moved", "Moved or renamed, and the old version still passes:", proof.moved, "."),
    )
    yield from (fact for fact in lists if fact.names)


def red_to_green(proof: Proof) -> list[RedToGreen]:
    """A row for each test that the change turns green, even one that is only named."""
    rows = {test: RedToGreen(test=test) for test in proof.fail_to_pass} | {row.test: row for row in proof.red_to_green}
    return list(rows.values())


def failure_of(row: RedToGreen) -> str:
    return "cannot load (weaker)" if row.weak else "fails"


def _tally(proof: Proof) -> ProofFact:
    counts = proof.counts
    text = f"With the change: {counted(counts.passed, 'test')} passed"
    text += f", {counts.failed:,} failed" if counts.failed else ""
    text += f", {counts.skipped:,} skipped" if counts.skipped else ""
    text += " (weaker: judged by exit code)" if counts.by_exit_code else ""
    text += f"; {counted(len(proof.regressions), 'regression')}."
    text += f" Each difference was seen {proof.repeats} times on each tree." if proof.repeats > 1 else ""
    return ProofFact("Tests", text)


def _scope(proof: Proof) -> ProofFact:
    extent = proof.extent
    if extent is None and proof.reasons:
        return ProofFact("Scope", "The proof ended at its first objection, before the whole suite had run.")
    if extent is None:
        return ProofFact(
            "Scope", f"{WARNING} Partial: there was time for the related tests only, not for the whole suite."
        )
    files = counted(extent.files + len(extent.left_out), "test file")
    ran = f"{WARNING} Partial: the whole suite did not fit in the time. {extent.files:,} of {files} ran to their end"
    if extent.left_out:
        return ProofFact("Scope", f"{ran}, related ones first. Left out, wholly or in part:", extent.left_out, ".")
    return ProofFact("Scope", f"{ran}, a few at a time.")


def _coverage(coverage: Coverage) -> ProofFact:
    tests = f"The {counted(coverage.tests, 'test')} closest to the change" if coverage.tests else "The tests"
    ran = f"{tests} ran {coverage.ran:,} of {counted(coverage.changed, 'changed line')}"
    shares = " → ".join(f"{share:.1f}%" for share in (coverage.before, coverage.after) if share is not None)
    ending = "." if coverage.after is None else f". Coverage of the changed files: {shares}."
    if coverage.missed:
        return ProofFact("Coverage", f"{ran}, but not", coverage.missed, ending)
    return ProofFact("Coverage", ran + ending)


def _hunks(hunks: Hunks) -> ProofFact:
    tried = f"{hunks.tried} of {counted(hunks.total, 'hunk')} reverted in turn"
    ending = "." if hunks.tried == hunks.total or hunks.untried else ". There was no time for the rest."
    if hunks.unneeded:
        tests = "red-to-green test" if hunks.narrow else "test"
        return ProofFact("Hunks", f"{tried}: {WARNING} no {tests} needs", hunks.unneeded, ending)
    return ProofFact("Hunks", f"{tried}{': a test needs each' if hunks.tried else ''}{ending}")
