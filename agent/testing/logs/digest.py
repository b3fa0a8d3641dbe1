"""Reduces a CI log of any size to the failed step, its command and the evidence."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from agent.errors import BadInput
from agent.testing.logs.lines import clean_lines
from agent.testing.logs.ranking import score_lines
from agent.testing.logs.scan import Line, Scan, Step
from agent.testing.streams import shorten

LINE_LIMIT = 480
LEAST_SCORE = 0.5
GAP = "..."

_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b")


@dataclass(frozen=True)
class Digest:
    text: str
    step: str | None = None
    """The failed step as the log heads it: the first line of its script, or its action. None without such headings."""
    command: str | None = None
    """That step's whole script, or its action and inputs."""
    job: str | None = None


def digest_log(source: Path | BinaryIO, *, limit: int = 8000) -> Digest:
    """The text has at most `limit` characters. A stream is read once and need not be seekable."""
    if not isinstance(source, Path):
        return _digest(Scan(clean_lines(source)), limit)
    try:
        with source.open("rb") as stream:
            if stream.peek(4).startswith(_ARCHIVES):
                raise BadInput(f"{source} is an archive. Unpack it, and give the log of the job that failed.")
            return digest_log(stream, limit=limit)
    except OSError as error:
        raise BadInput(f"Cannot read {source}: {error.strerror or error}.") from error


def _digest(scan: Scan, limit: int) -> Digest:
    failed = scan.failed_steps or [scan.last_run]
    step = failed[0]
    heading = _heading(scan, failed, limit)
    counts = {hit.line: hit.count for hits in scan.shapes.values() for hit in hits.values()}
    scores = score_lines(scan, failed)
    shown = {line: _shown(line.text, counts.get(line, 1)) for line, score in scores.items() if score >= LEAST_SCORE}
    chosen = _choose(shown, scores, limit - len(heading) - 1)
    body = []
    for number in sorted(chosen):
        body += [chosen[number]] if not body or number - 1 in chosen else [GAP, chosen[number]]
    return Digest((heading + "\n".join(body))[:limit].rstrip(), step.title, step.command, scan.job)


def _heading(scan: Scan, failed: list[Step], limit: int) -> str:
    step = failed[0]
    label = "Failed step" if step.failed else "Last step (none is marked as failed)"
    lines = [f"Job: {scan.job[:200]}"] if scan.job else []
    if step.title and step.command:
        lines += [f"{label}: Run {step.title[:200]}", f"Command: {shorten(step.command, limit // 10)}"]
    lines += [f"Also failed: Run {other.title[:120]}" for other in failed[1:] if other.title]
    return "\n".join([*lines, "", ""]) if lines else ""


def _shown(text: str, count: int) -> str:
    indent = min(len(text) - len(text.lstrip()), 4)
    line = " " * indent + re.sub(r"(\W)\1{40,}", lambda run: run[1] * 40, text.strip())
    return shorten(line, LINE_LIMIT) + (f"  [{count} like this]" if count > 1 else "")


def _choose(shown: dict[Line, str], scores: dict[Line, float], room: int) -> dict[int, str]:
    """Best first, with long lines marked down for the room that they take."""
    chosen: dict[int, str] = {}
    said: set[str] = set()
    for line in sorted(shown, key=lambda line: -scores[line] / max(len(shown[line]) / 120, 1) ** 0.25):
        neighbours = (line.number - 1 in chosen) + (line.number + 1 in chosen)
        cost = len(shown[line]) + 1 + (1 - neighbours) * (len(GAP) + 1)
        words = line.text.strip()
        if cost <= room and (words not in said or len(words) < 20):
            chosen[line.number] = shown[line]
            said.add(words)
            room -= cost
    return chosen
