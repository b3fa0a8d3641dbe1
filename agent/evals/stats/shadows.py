"""A shadow run beside the fix that a person made for the same issue."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.domain.record import Record
from agent.domain.result import Outcome, Result
from agent.errors import BadInput
from agent.hosts.github.records import ChangedFile
from agent.journal.folder import ResultFolder
from gates.paths import is_docs, is_test_code

# By path, the lines that a change adds or removes, each with its sign and without its spacing.
Edits = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class ShadowRun:
    result: Result
    patch: bytes


class Shadow(Record):
    issue: int | None
    title: str
    outcome: Outcome
    cost_usd: float
    # The rest is of source alone: two authors' tests and docs are never alike.
    files: list[str]
    fix_url: str | None = None
    fix_files: list[str] = []
    # The share of both changes' lines that they have in common.
    likeness: float | None = None


def shadow_runs_in(path: Path) -> list[ShadowRun]:
    if not path.is_dir():
        raise BadInput(f"{path} is not a folder. Give --shadow one that holds result folders.")
    files = (file for file in sorted(path.rglob("result.json")) if not file.parent.name.startswith("earlier-"))
    folders = [ResultFolder(file.parent) for file in files]
    runs = [ShadowRun(folder.load(), folder.patch()) for folder in folders]
    return [run for run in runs if run.result.task.rollout == "shadow"]


def beside(run: ShadowRun, fix_url: str | None, fix: Sequence[ChangedFile]) -> Shadow:
    own = _source(dict(_files_of(run.patch.decode(errors="replace"))))
    theirs = _source({file.filename: file.patch or "" for file in fix})
    ours, persons = ({(path, line) for path, lines in edits.items() for line in lines} for edits in (own, theirs))
    return Shadow(
        issue=run.result.task.number,
        title=run.result.task.title,
        outcome=run.result.outcome,
        cost_usd=run.result.cost_usd,
        files=sorted(own),
        fix_url=fix_url,
        fix_files=sorted(theirs),
        likeness=len(ours & persons) / len(ours | persons) if persons else None,
    )


def _files_of(patch: str) -> Iterator[tuple[str, str]]:
    """Yield each text file's path and hunks."""
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        heading, _, hunks = part.partition("\n@@")
        names = [line[6:].rstrip("\t") for line in heading.split("\n") if line.startswith(("--- a/", "+++ b/"))]
        if names:
            yield names[-1], f"@@{hunks}"


def _source(hunks: Mapping[str, str]) -> Edits:
    return {
        path: frozenset(
            "".join(line.split()) for line in text.split("\n") if line.startswith(("+", "-")) and line[1:].strip()
        )
        for path, text in hunks.items()
        if not is_test_code(path) and not is_docs(path)
    }
