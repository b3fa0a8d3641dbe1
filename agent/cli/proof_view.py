"""A proof, for a person at a terminal."""

from itertools import groupby

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent.domain.proof import Proof
from agent.domain.proof_facts import WARNING, ProofFact, all_facts
from agent.text import printable

_COLOURS = {"+": "green", "-": "red"}
_MESSAGE_LINES = 12


def show_proof(console: Console, proof: Proof) -> None:
    verdict = Text("✓ Proven", "bold green") if proof.proven else Text("✗ Not proven", "bold red")
    if proof.holds and not proof.proven:
        verdict = Text("○ Untested: no test shows that it works, and it breaks nothing", "bold yellow")
    details = f"  {proof.kind.replace('_', ' ')}, against {proof.base[:10]}, in {proof.seconds:.1f} s"
    console.print(Text.assemble("\n", verdict, (details, "dim")))
    for reason in proof.reasons:
        console.print(Padding(_reason(reason), (1, 0, 0, 2), expand=False))
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, facts in groupby(all_facts(proof), key=lambda fact: fact.label):
        table.add_row(label, Text("\n").join(map(_fact, facts)))
    if table.row_count:
        console.print(Padding(table, (1, 0, 0, 2), expand=False))


def _fact(fact: ProofFact) -> Text:
    sentence = fact.sentence()
    detail = (_text(f"  {line}", _COLOURS.get(line[:1], "dim")) for line in fact.detail)
    return Text("\n").join([_text(sentence, "yellow" if WARNING in sentence else ""), *detail])


def _text(text: str, style: str = "") -> Text:
    """Tests' names and messages are untrusted, and must not steer the terminal."""
    return Text(printable(text), style)


def _reason(reason: str) -> Text:
    sentence, *evidence = reason.strip().split("\n")
    shown = evidence if len(evidence) <= _MESSAGE_LINES else ["…", *evidence[-_MESSAGE_LINES:]]
    return Text("\n").join([_text(sentence), *(_text(f"  {line}", "dim") for line in shown)])
