"""Reduces a CI log of any size to the failed step, its command and the evidence."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from agent.ci.logs.excerpt import excerpt
from agent.ci.logs.lines import clean_lines
from agent.ci.logs.ranking import score_lines
from agent.ci.logs.scan import LogScan, LogStep
from agent.errors import BadInput, file_error
from agent.text import shorten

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
    """Reduce a log to at most `limit` characters. A stream is read once and need not be seekable."""
    if not isinstance(source, Path):
        return _digest(LogScan(clean_lines(source)), limit)
    try:
        with source.open("rb") as stream:
            if stream.peek(4).startswith(_ARCHIVES):
                raise BadInput(f"{source} is an archive. Unpack it, and give the log of the job that failed.")
            return digest_log(stream, limit=limit)
    except OSError as error:
        raise file_error(f"read {source}", error) from error


def _digest(scan: LogScan, limit: int) -> Digest:
    failed = sorted(scan.marked_steps, key=lambda step: not step.ends_in_error) or [scan.last_run]
    counts = {hit.line: hit.count for shape, hits in scan.shapes.items() if shape.sign for hit in hits.values()}
    command_room = limit // 10
    body = excerpt(score_lines(scan, failed), counts, limit - len(_heading(scan.job, failed, command_room)))
    spare = limit - len(body) - len(_heading(scan.job, failed, command_room))
    text = _heading(scan.job, failed, command_room + min(spare, limit // 4)) + body
    step = failed[0].heading
    return Digest(text[:limit].rstrip(), step.title, step.command or step.title, scan.job)


def _heading(job: str | None, failed: list[LogStep], command_room: int) -> str:
    step, *others = (each.heading for each in failed)
    label = "Last step (none is marked as failed)" if failed[0].last_error is None else "Failed step"
    lines = [f"Job: {job[:200]}"] if job else []
    if step.title and step.command:
        lines += [f"{label}: Run {step.title[:200]}", f"Command: {shorten(step.command, command_room)}"]
    elif step.title:
        lines.append(f"{label}: {step.title}")
    lines += [f"Errors also in: {other.title[:120]}" for other in others if other.title]
    return "\n".join([*lines, "", ""]) if lines else ""
