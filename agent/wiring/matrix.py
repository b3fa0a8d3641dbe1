"""One run over several machines: a job plans, a job does each part, and a last one combines what arrived.

The jobs share nothing but result folders. Each later job resumes the plan's folder, so the plan is paid for once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agent.config.settings import Settings
from agent.domain.plan import Plan
from agent.domain.result import Outcome, Result
from agent.errors import BadInput
from agent.journal.events import Entry, Event, Notice, RunEnded, RunStarted
from agent.journal.folder import ResultFolder
from agent.journal.log import Journal, read_journal
from agent.pipeline.checkpoint import PartReport, load_checkpoint
from agent.pipeline.orchestrator import part_only
from agent.pipeline.parallel.parts import KEPT_SHARE, split_plan
from agent.wiring.solve import Options
from agent.workspace.repository import Repository

LOST = "Its job left no usable result."


@dataclass(frozen=True)
class Share:
    """What each part may spend. The shares add up to less than the cap, so no job has to ask another."""

    usd: float
    turns: int


def part_names(planned: Result, settings: Settings) -> list[str]:
    return [part.name for part in split_plan(planned.plan, settings)] if planned.plan else []


def start_part(planned: ResultFolder, name: str, out: ResultFolder, settings: Settings) -> tuple[Settings, Options]:
    """Makes `out` ready to be resumed, with the settings and options that do just this part."""
    result, plan = _plan_in(planned)
    parts = {part.name: part for part in split_plan(plan, settings)}
    if name not in parts:
        known = f"Its parts are {', '.join(parts)}." if parts else "It has none: set `attempts` or `workers`."
        raise BadInput(f"The plan has no part {name!r}. {known}")
    share = _share(result, settings, len(parts))
    _copy(planned, out)
    limits = {"max_cost_usd": result.cost_usd + share.usd, "max_turns": result.turns + share.turns}
    return settings.model_copy(update=limits), Options(work=partial(part_only, parts[name]))


def gather(
    planned: ResultFolder, arrived: Iterable[ResultFolder], out: ResultFolder, settings: Settings, repo: Repository
) -> Settings:
    """Makes `out` ready to be resumed with every part accounted for. Only patches and costs are taken on trust."""
    result, plan = _plan_in(planned)
    names = [part.name for part in split_plan(plan, settings)]
    before = read_journal(planned.journal_path)
    checkpoint = load_checkpoint(planned)
    events: list[Event] = []
    for folder in arrived:
        try:
            name, report, journalled = _read_part(folder, result, before, repo)
        except BadInput as error:
            events.append(Notice(topic="part", text=f"Left out {folder.path.name}: {error}", warning=True))
            continue
        if name in names and name not in checkpoint.parts:
            checkpoint.parts[name] = report
            events += journalled
    lost = [name for name in names if name not in checkpoint.parts]
    checkpoint.parts |= dict.fromkeys(lost, PartReport(outcome=Outcome.FAILED, message=LOST))
    warnings = [f"{name} is missing. {LOST} Its share of the limits counts as spent." for name in lost]
    checkpoint.result = result.model_copy(update={"warnings": [*result.warnings, *warnings]})

    _copy(planned, out)
    journal = Journal(out.journal_path)
    for event in events:
        journal.append(event)
    checkpoint.store_patches(repo)
    out.write_record(out.checkpoint_path, checkpoint, verbatim={"patches"})
    share = _share(result, settings, len(names)) if lost else Share(0, 0)
    usd, turns = settings.max_cost_usd - share.usd * len(lost), settings.max_turns - share.turns * len(lost)
    return settings.model_copy(update={"max_cost_usd": usd, "max_turns": turns})


def result_folders(paths: Iterable[Path]) -> list[ResultFolder]:
    """Each path is a result folder, or holds some, as downloaded artifacts do. One that is not there holds none."""
    found = (match for path in paths for pattern in ("result.json", "*/result.json") for match in path.glob(pattern))
    return [ResultFolder(match.parent) for match in sorted(found) if not match.parent.name.startswith("earlier-")]


def _read_part(
    folder: ResultFolder, planned: Result, before: list[Entry], repo: Repository
) -> tuple[str, PartReport, list[Event]]:
    checkpoint, entries = load_checkpoint(folder), read_journal(folder.journal_path)
    name = checkpoint.only_part
    if name is None or entries[: len(before)] != before:
        raise BadInput("It is no part of this plan.")
    if checkpoint.result.outcome is Outcome.RUNNING:
        raise BadInput("Its job was cut off, so what it spent is not known.")
    unfinished = checkpoint.coders.get(name)
    report = checkpoint.parts.get(name) or PartReport(
        tree=unfinished.tree if unfinished else None, outcome=Outcome.FAILED, message=checkpoint.result.message
    )
    if report.tree:
        checkpoint.load_tree(repo, planned.task.start, report.tree)
    own = (entry.event for entry in entries[len(before) :])
    return name, report, [event for event in own if not isinstance(event, RunStarted | RunEnded)]


def _plan_in(folder: ResultFolder) -> tuple[Result, Plan]:
    result = folder.load()
    if result.outcome is not Outcome.PLANNED or result.plan is None:
        raise BadInput(f"{folder.path} holds no waiting plan: its run ended as {result.outcome}. {result.message}")
    return result, result.plan


def _share(planned: Result, settings: Settings, parts: int) -> Share:
    usd = (settings.max_cost_usd * (1 - KEPT_SHARE) - planned.cost_usd) / parts
    turns = int(settings.max_turns * (1 - KEPT_SHARE) - planned.turns) // parts
    if usd <= 0 or turns < 1:
        raise BadInput(f"Too little is left to share among {parts} parts. Raise `max_turns` or `max_cost_usd`.")
    return Share(usd, turns)


def _copy(source: ResultFolder, out: ResultFolder) -> None:
    if out.path != source.path:
        out.set_aside()
        for path in (source.result_path, source.checkpoint_path, source.journal_path):
            out.write(out.path / path.name, source.read(path))
