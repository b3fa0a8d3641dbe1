"""A proof, for a person at a terminal."""

from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent.domain.proof import ChangedExpectation, Coverage, Hunks, Proof, ProofKind, RedToGreen
from agent.text import listed

_MOST_ROWS = 10
_MESSAGE_LINES = 12


def show_proof(console: Console, proof: Proof) -> None:
    verdict = Text("✓ Proven", "bold green") if proof.proven else Text("✗ Not proven", "bold red")
    details = f"  {proof.kind.replace('_', ' ')}, against {proof.base[:10]}, in {proof.seconds:.1f} s"
    console.print(Text.assemble("\n", verdict, (details, "dim")))
    for reason in proof.reasons:
        console.print(Padding(_reason(reason), (1, 0, 0, 2), expand=False))
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in _facts(proof):
        table.add_row(label, value)
    if table.row_count:
        console.print(Padding(table, (1, 0, 0, 2), expand=False))


def _facts(proof: Proof) -> Iterator[tuple[str, RenderableType]]:
    for index, row in enumerate(proof.red_to_green[:_MOST_ROWS]):
        yield "" if index else "Red to green", _red_to_green(row)
    if len(proof.red_to_green) > _MOST_ROWS:
        yield "", _text(f"and {len(proof.red_to_green) - _MOST_ROWS:,} more")
    if proof.proven and proof.check:
        yield "Check", _text(f"`{proof.check.command}` failed before, and now succeeds with the base's configuration")
    if proof.proven and proof.kind is ProofKind.DOCS:
        yield "Docs only", _text("no code changed")
    for changed in proof.changed_expectations[:_MOST_ROWS]:
        yield "To approve", _expectation(changed)
    lines = {
        "Tests": _tally(proof),
        "Regressions": listed(proof.regressions),
        "Flaky": listed(proof.flaky),
        "Already red": listed(proof.already_red),
        "Moved": listed(proof.moved),
        "Coverage": _coverage(proof.coverage) if proof.coverage else "",
        "Hunks": _hunks(proof.hunks) if proof.hunks and proof.hunks.total else "",
    }
    yield from ((label, _text(line)) for label, line in lines.items() if line)
    yield from (("Caveat", _text(caveat, "yellow")) for caveat in proof.caveats)


def _text(text: str, style: str = "") -> Text:
    """Tests' names and messages are untrusted, and must not steer the terminal."""
    return Text("".join(char if char.isprintable() or char == "\n" else " " for char in text), style)


def _reason(reason: str) -> Text:
    sentence, *evidence = reason.strip().split("\n")
    shown = evidence if len(evidence) <= _MESSAGE_LINES else ["…", *evidence[-_MESSAGE_LINES:]]
    return Text("\n").join([_text(sentence), *(_text(f"  {line}", "dim") for line in shown)])


def _red_to_green(row: RedToGreen) -> Text:
    headline = row.message.partition("\n")[0]
    was = f"could not load (weaker): {headline}" if row.weak else f"failed: {headline}"
    return Text.assemble(_text(row.test, "green"), _text(f"\n  without the fix, {was}", "dim"))


def _expectation(changed: ChangedExpectation) -> Text:
    old = [_text(f"  - {line}", "red") for line in changed.old.splitlines()[:_MESSAGE_LINES]]
    new = [_text(f"  + {line}", "green") for line in changed.new.splitlines()[:_MESSAGE_LINES]]
    return Text("\n").join([_text(f"{changed.test} changes its expectation", "yellow"), *old, *new])


def _tally(proof: Proof) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in proof.counts if count)
    scope = " (related tests only)" if proof.scope == "partial" else ""
    repeats = f"; each difference was run {proof.repeats} times on both trees" if proof.repeats and proof.proven else ""
    return f"{counts}{scope}{repeats}" if counts else ""


def _coverage(coverage: Coverage) -> str:
    parts = [f"{coverage.ran:,} of {coverage.changed:,} changed lines ran"]
    if coverage.missed:
        parts.append(f"not {listed([str(lines) for lines in coverage.missed])}")
    if coverage.before is not None and coverage.after is not None:
        parts.append(f"the changed files go from {coverage.before:.0f}% to {coverage.after:.0f}%")
    return "; ".join(parts)


def _hunks(hunks: Hunks) -> str:
    needed = f"tests need {hunks.tried - len(hunks.unneeded)} of {hunks.tried}"
    unneeded = f"; none needs {listed([str(lines) for lines in hunks.unneeded])}" if hunks.unneeded else ""
    untried = f"; there was no time to try {hunks.total - hunks.tried} more" if hunks.tried < hunks.total else ""
    return needed + unneeded + untried
