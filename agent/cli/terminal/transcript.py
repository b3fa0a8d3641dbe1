"""A session as Markdown, safe to paste into an issue."""

from collections.abc import Iterator

from agent.cli.terminal.session import Exchange, Session
from agent.cli.terminal.views import STANDINGS, fate, spent
from agent.safety.markdown import code_block, inert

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
