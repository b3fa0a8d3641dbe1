"""Every output is cut by one of these two rules, and says how much was dropped."""

from collections.abc import Sequence

MAX_OUTPUT = 12_000
MAX_LINE = 400


def cut_middle(text: str, limit: int = MAX_OUTPUT) -> str:
    """Keep the first third and the last two thirds of `limit`: commands say most at their end."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 3], text[-(limit - limit // 3) :]
    dropped = text[len(head) : -len(tail)]
    lines = dropped.count("\n")
    rule = f"output over {limit:,} characters keeps its start and its end"
    return f"{head}\n[{len(dropped):,} characters ({lines:,} lines) dropped here: {rule}]\n{tail}"


def cut_list(items: Sequence[str], limit: int, advice: str) -> str:
    """Keep the first `limit` items, or as many as fit in `MAX_OUTPUT`."""
    kept: list[str] = []
    size = 0
    for item in map(cut_line, items[:limit]):
        size += len(item) + 1
        if size > MAX_OUTPUT:
            break
        kept.append(item)
    if dropped := len(items) - len(kept):
        kept.append(f"[{dropped:,} more dropped after the first {len(kept)}. {advice}]")
    return "\n".join(kept)


def cut_line(line: str) -> str:
    return line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]} [{len(line) - MAX_LINE:,} more characters dropped]"
