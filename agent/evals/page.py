"""Markdown for reports. Untrusted text goes through `agent.safety.markdown` before it gets here."""

from collections.abc import Iterable, Sequence

from agent.safety.markdown import code_span

# So that a report fits in a comment on GitHub.
_MOST_ROWS = 50


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    rest = [f"\n… and {len(lines) - _MOST_ROWS:,} more; `--json` has all."] if len(lines) > _MOST_ROWS else []
    return "\n".join([f"| {' | '.join(headings)} |", "|" + "---|" * len(headings), *lines[:_MOST_ROWS], *rest])


def code(text: str) -> str:
    """Format a name as code for a table's cell."""
    return code_span(text).replace("|", "\\|")


def dollars(amount: float | None) -> str:
    return "none" if amount is None else f"${amount:,.2f}"


def page(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
