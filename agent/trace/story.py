"""Turns a journal into what the page shows. Pure functions over its entries."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from agent.domain.result import Result
from agent.domain.usage import Usage
from agent.errors import BadInput
from agent.journal import events
from agent.journal.events import Entry, Event
from agent.journal.narration import narrate

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Passage:
    label: str
    text: str


@dataclass(frozen=True)
class TraceStep:
    seconds: float
    # `model`, `tool`, `tests`, `stage` or `note`.
    kind: str
    title: str
    facts: str = ""
    bad: bool = False
    passages: Sequence[Passage] = ()


@dataclass(frozen=True)
class StageSpan:
    stage: str
    start: float
    seconds: float


def clock(entries: Sequence[Entry]) -> list[float]:
    """Return each entry's seconds into the run. The wait before a resumption does not count."""
    times = [0.0]
    for before, entry in pairwise(entries):
        times.append(times[-1] + (0 if isinstance(entry.event, events.RunStarted) else max(entry.at - before.at, 0)))
    return times[: len(entries)]


def of_kind(entries: Sequence[Entry], kind: type[Kind]) -> list[Kind]:
    return [entry.event for entry in entries if isinstance(entry.event, kind)]


def result_of(entries: Sequence[Entry]) -> Result:
    """Rebuild a result from a journal that has no folder, using the last of each verdict."""
    started = of_kind(entries, events.RunStarted)
    if not started:
        raise BadInput("The journal holds no run.")
    calls = of_kind(entries, events.ModelCalled)
    paid: list[events.ModelCalled | events.ModelFailed] = [*calls, *of_kind(entries, events.ModelFailed)]
    fields: dict[str, Any] = {
        "cost_usd": sum(each.cost_usd for each in paid),
        "usage": sum((each.usage for each in paid), Usage()),
        "turns": sum(map(events.is_turn, calls)),
        "seconds": clock(entries)[-1],
        "replayed": any(call.model == "replay" for call in calls),
    }
    for entry in entries:
        match event := entry.event:
            case events.RunStarted():
                fields |= {"task": event.task, "outcome": "running", "message": ""}
            case events.PlanMade() | events.ProofMade() | events.GatesRan() | events.Reviewed() | events.RunEnded():
                fields |= {name: value for name, value in event if name != "type"}
    return Result(**fields)


def stretches(entries: Sequence[Entry]) -> list[StageSpan]:
    times = clock(entries)
    starts: list[tuple[str, float]] = []
    for entry, at in zip(entries, times, strict=True):
        if isinstance(entry.event, events.StageStarted) and (not starts or starts[-1][0] != entry.event.stage):
            starts.append((entry.event.stage, at))
    ends = [at for _, at in starts[1:]] + times[-1:]
    return [StageSpan(stage, at, end - at) for (stage, at), end in zip(starts, ends, strict=False)]


def steps(entries: Sequence[Entry]) -> list[TraceStep]:
    found = (_step(entry.event, at) for entry, at in zip(entries, clock(entries), strict=True))
    return [step for step in found if step]


def _step(event: Event, at: float) -> TraceStep | None:
    match event:
        case events.StageStarted():
            return TraceStep(at, "stage", event.stage)
        case events.ModelCalled():
            title = f"{event.conversation}, turn {event.turn + 1}"
            facts = f"{event.model} · {_tokens(event.usage)} · ${event.cost_usd:.4f} · {event.seconds:.1f} s"
            return TraceStep(at, "model", title, facts, passages=list(_exchange(event)))
        case events.ToolCalled():
            passages = [Passage("Arguments", _readable(event.arguments)), Passage("Result", event.result)]
            facts = f"{event.conversation} · {event.decision} · {event.seconds:.2f} s"
            return TraceStep(at, "tool", narrate(event) or event.tool, facts, event.failed, passages)
        case events.TestsRan():
            title = f"{event.subject}: {event.passed} passed, {event.failed} failed, {event.skipped} skipped"
            chosen = [Passage("Selection", "\n".join(event.selection))] if event.selection else []
            return TraceStep(at, "tests", title, f"{event.suite} · {event.seconds:.1f} s", passages=chosen)
        case events.RunStarted():
            return TraceStep(at, "note", f"{'Resumed' if event.resumed else 'Started'} with Darner {event.version}")
        case events.RunEnded():
            return TraceStep(at, "note", f"Ended as {event.outcome}", passages=[Passage("Message", event.message)])
    line = narrate(event)
    bad = isinstance(event, events.ModelFailed | events.AttemptFailed) or getattr(event, "warning", False)
    details = [Passage("Details", _readable(event.model_dump(mode="json", exclude={"type"}, exclude_defaults=True)))]
    return TraceStep(at, "note", line, bad=bad, passages=details) if line else None


def _tokens(usage: Usage) -> str:
    return f"{usage.prompt:,} in ({usage.cache_read:,} cached), {usage.output:,} out"


def _exchange(call: events.ModelCalled) -> Iterator[Passage]:
    if call.system:
        yield Passage("System prompt", f"{call.system}\n\nTools: {', '.join(call.tools)}")
    for block in call.sent:
        yield Passage("Tool result sent" if block.get("type") == "tool_result" else "Sent", _text(block))
    for block in call.reply:
        labels = {"tool_use": f"Calls {block.get('name')}", "thinking": "Thinking", "redacted_thinking": "Thinking"}
        yield Passage(labels.get(str(block.get("type")), "Reply"), _text(block))
    if call.stop_reason not in ("tool_use", "end_turn"):
        yield Passage("Stopped by", call.stop_reason)


def _text(block: Any) -> str:
    if isinstance(block, list):
        return "\n".join(map(_text, block))
    if not isinstance(block, dict):
        return str(block)
    if "input" in block:
        return _readable(block["input"])
    return _text(next((block[key] for key in ("text", "content", "thinking") if block.get(key)), "(not shown)"))


def _readable(value: Any, indent: str = "") -> str:
    """Format a value like YAML, so that code in an argument keeps its lines."""
    if isinstance(value, str):
        return "".join(f"\n{indent}{line}" for line in value.split("\n")) if "\n" in value else value
    if not value or not isinstance(value, dict | list):
        return json.dumps(value)
    pairs = ((f"{key}:", item) for key, item in value.items()) if isinstance(value, dict) else (("-", v) for v in value)
    lines = "".join(f"\n{indent}{label} {_readable(item, indent + '  ')}" for label, item in pairs)
    return lines if indent else lines.removeprefix("\n")
