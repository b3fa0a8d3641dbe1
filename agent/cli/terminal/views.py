"""How a session is shown. All of its text is untrusted, and must not steer the terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text

from agent.cli.proof_view import show_proof
from agent.cli.result_view import show_diff as print_diff
from agent.cli.terminal.session import Exchange, Session
from agent.domain.plan import Plan
from agent.domain.result import Outcome, Result
from agent.pipeline.verdict import describe_finding
from agent.safety.markdown import code_block, inert
from agent.text import printable

DIFF_LINES = 120

STANDINGS = {"proven": "proven", "outdated": "not tested as it now stands", "unproven": "not proven"}
_PATH = re.compile(r"\s'?/\S+/")


def say(console: Console, text: str, style: str = "") -> None:
    """Prose is wrapped between words. A line with a path in it stays whole, so that it can be copied."""
    console.print(printable(text), style=style, soft_wrap=bool(_PATH.search(text)))


def show_diff(console: Console, patch: bytes, most_lines: int | None = None) -> None:
    print_diff(console, patch.decode(errors="replace"), most_lines, "; /diff shows all")


def show_plan(console: Console, plan: Plan) -> None:
    parts = {
        "Finding": plan.understanding,
        "Approach": plan.approach,
        "Steps": "\n".join(f"{number}. {step}" for number, step in enumerate(plan.steps, 1)),
        "Files": "\n".join(dict.fromkeys(f"{file.path}: {file.why}" for file in plan.files)),
        "Risks": "\n".join(plan.risks),
        "Rewrites": "\n".join(plan.expect_changes),
        "Proof": f"{plan.kind.replace('_', ' ')}: {plan.verification}",
    }
    show_rows(console, ((title, text) for title, text in parts.items() if text))


def show_rows(console: Console, rows: Iterable[Sequence[str]]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell), overflow="fold") for cell in row))
    console.print(table)


def show_exchange(console: Console, exchange: Exchange, result: Result | None, patch: bytes) -> None:
    console.print()
    if exchange.outcome is Outcome.EXPLAINED:
        console.print(Markdown(printable(exchange.reply), hyperlinks=False))
    elif exchange.outcome is Outcome.PLANNED and exchange.plan:
        show_plan(console, exchange.plan)
    else:
        if patch:
            show_diff(console, patch, DIFF_LINES)
        if result:
            _show_checks(console, result, exchange.after)
        style = {Outcome.PROVEN: "green", Outcome.CANCELLED: "yellow", Outcome.NEEDS_ANSWERS: "yellow"}
        reply = "Stopped. The work so far is kept." if exchange.outcome is Outcome.CANCELLED else exchange.reply
        say(console, reply, f"bold {style.get(exchange.outcome or Outcome.FAILED, 'red')}")
        for question in exchange.questions:
            say(console, f"  ? {question}")
    if exchange.turns:
        say(console, spent([exchange]), "dim")


def spent(exchanges: Sequence[Exchange]) -> str:
    turns, seconds = sum(each.turns for each in exchanges), sum(each.seconds for each in exchanges)
    return f"{turns} turn{'s' * (turns != 1)}, ${sum(each.cost_usd for each in exchanges):.2f}, {seconds:.0f} s"


def headline(exchange: Exchange, width: int = 60) -> str:
    prefix = {"command": "!", "question": "/ask ", "plan": "/plan "}.get(exchange.kind, "")
    line = " ".join(f"{prefix}{exchange.text[: width * 4]}".split())
    return line if len(line) <= width else textwrap.wrap(line, width - 1)[0] + "…"


def fate(exchange: Exchange) -> str:
    outcome = (exchange.outcome or "ran").replace("_", " ")
    return f"{outcome}, {exchange.state}" if exchange.changed and exchange.state != "pending" else outcome


def describe_change(session: Session) -> str:
    return f"a change waits for /apply ({STANDINGS[session.standing()]})" if session.has_change else "no change waits"


def _show_checks(console: Console, result: Result, tree: str) -> None:
    if result.tree == tree:
        if result.proof:
            show_proof(console, result.proof)
            console.print()
        for finding in result.findings:
            say(console, describe_finding(finding), "red" if finding.blocking else "yellow")
        if result.review:
            say(console, f"Review by {result.review.model}: {result.review.summary}")
    for warning in result.warnings:
        say(console, f"Warning: {warning}", "yellow")


_HEADINGS = {"task": "Task", "plan": "Plan", "question": "Question", "command": "Command"}


def transcript(name: str, session: Session, patch: bytes) -> str:
    parts = [f"# Darner session {name}", f"{spent(session.exchanges)}."]
    for exchange in session.exchanges:
        parts += [f"## {exchange.number}. {_HEADINGS[exchange.kind]} ({fate(exchange)})", *_account(exchange)]
    if patch:
        heading = f"## The change that is not applied yet ({STANDINGS[session.standing()]})"
        parts += [heading, code_block(patch.decode(errors="replace"), "diff")]
    return "\n\n".join(filter(None, parts)) + "\n"


def _account(exchange: Exchange) -> Iterator[str]:
    yield code_block(exchange.text)
    if plan := exchange.plan:
        yield inert(f"{plan.understanding}\n\n{plan.approach}")
        yield inert("\n".join(f"{number}. {step}" for number, step in enumerate(plan.steps, 1)))
    yield code_block(exchange.reply) if exchange.kind == "command" else inert(exchange.reply)
    yield inert("\n".join(f"- {question}" for question in exchange.questions))
