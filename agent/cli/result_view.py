"""How a run's result is shown: as one JSON object, or for a person."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.text import Text

from agent.cli.output import print_json, stdout
from agent.cli.proof_view import show_proof
from agent.domain.result import Outcome, Result
from agent.domain.review import Review
from agent.journal.folder import ResultFolder
from agent.pipeline.verdict import describe_finding
from agent.proof.verdict import amend
from agent.text import printable

DIFF_LINES = 200
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_RESUMABLE = (Outcome.LIMIT_REACHED, Outcome.CANCELLED, Outcome.FAILED)


def report(result: Result, folder: ResultFolder, *, as_json: bool) -> int:
    """Print the result, and return its exit code."""
    patch = folder.patch().decode(errors="replace")
    if result.outcome is Outcome.FAILED:
        print(f"darner: {printable(result.message)}", file=sys.stderr)
    if as_json:
        places = {"patch_file": str(folder.patch_path), "folder": str(folder.path)}
        print_json(result.model_dump() | {"patch": patch} | places)
    elif result.outcome is not Outcome.FAILED or result.turns:
        _show(stdout(), result, folder, patch)
    return result.exit_code


def report_review(result: Result, folder: Path, *, as_json: bool) -> int:
    """Print the proof and the review of someone's change, and return the exit code. Objections undo the proof."""
    proof, review = result.proof, result.review
    if not review:
        print(f"darner: The review did not finish. {printable(result.message)}", file=sys.stderr)
    if proof is None:
        return result.exit_code
    proof = amend(proof, reasons=review.objections if review else ["The review did not finish."])
    if as_json:
        more = result.model_dump(mode="json", include={"outcome", "review", "findings", "cost_usd", "usage"})
        print_json(proof.model_dump(mode="json") | more | {"folder": str(folder)})
        return result.exit_code
    show_proof(stdout(), proof)
    lines = ["", *(_review_lines(review) if review else ()), f"${result.cost_usd:.2f}. The result is in {folder}"]
    stdout().print(printable("\n".join(lines)), soft_wrap=True)
    return result.exit_code


def _review_lines(review: Review) -> Iterable[str]:
    if found := review.independent:
        yield f"Independent tests: {found.tally}. {found.note}".strip()
        for test in found.tests:
            fate = f" ({test.reason})" if test.status == "dropped" else " (it caught a fault)" if test.caught else ""
            yield f"  {test.status}: {test.expects}{fate}"
    yield f"Review by {review.model}: {review.summary}"
    yield from (f"  Also changes: {effect}" for effect in review.side_effects)
    yield from (f"  Not answered: {each.warning}" for each in review.warnings if each.harmless is None)


def show_diff(console: Console, patch: str, most_lines: int | None = DIFF_LINES, advice: str = "") -> None:
    lines = list(_diff_lines(patch))
    console.print(Text("\n").join(lines[:most_lines]), soft_wrap=True)
    if most_lines and len(lines) > most_lines:
        console.print(f"… and {len(lines) - most_lines:,} more lines{advice}", style="dim")


def _diff_lines(patch: str) -> Iterable[Text]:
    part = "header"
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            part = "header"
            yield Text(printable(line), "bold")
        elif line == "GIT binary patch":
            part = "binary"
            yield Text("binary file", "dim")
        elif part == "hunks" or (part == "header" and line.startswith("@@")):
            part = "hunks"
            yield Text(printable(line.removesuffix("\r")), _COLOURS.get(line[:1], ""))
        elif part == "header" and not line.startswith(("index ", "--- ", "+++ ")):
            yield Text(printable(line), "dim")


def _show(console: Console, result: Result, folder: ResultFolder, patch: str) -> None:
    if patch:
        show_diff(console, patch)
    if result.proof:
        show_proof(console, result.proof)
    lines = [*map(describe_finding, result.findings), *(f"Warning: {warning}" for warning in result.warnings)]
    if result.review:
        lines += _review_lines(result.review)
    if result.plan and result.outcome in (Outcome.PLANNED, Outcome.EXPLAINED):
        lines += [result.plan.approach, *(f"{number}. {step}" for number, step in enumerate(result.plan.steps, 1))]
    console.print(printable("\n".join(lines)))

    message = "" if result.outcome is Outcome.FAILED else f": {result.message}"
    style = "bold green" if result.exit_code == 0 else "bold red"
    console.print(printable(result.outcome.replace("_", " ").capitalize() + message), style=style)
    for line in (*(f"  ? {question}" for question in result.questions), *_next_steps(result, folder, patch)):
        console.print(printable(line), soft_wrap=True)


def _next_steps(result: Result, folder: ResultFolder, patch: str) -> list[str]:
    cost = "replayed" if result.replayed else f"${result.cost_usd:.2f}"
    lines = [f"{result.turns} turns, {cost}, {result.seconds:.0f} s. The result is in {folder.path}"]
    if result.pull_request:
        lines.append(f"Pull request: {result.pull_request}")
    elif patch:
        lines.append(f"To apply the patch: git apply {shlex.quote(str(folder.patch_path))}")
    if result.outcome is Outcome.NEEDS_ANSWERS:
        lines.append(f"To answer: darner resume {shlex.quote(str(folder.path))} --answer TEXT")
    elif result.outcome in _RESUMABLE:
        lines.append(f"To go on: darner resume {shlex.quote(str(folder.path))}")
    return lines
