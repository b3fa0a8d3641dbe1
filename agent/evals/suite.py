"""A suite on disk, and the part of it that one run takes."""

import difflib
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from agent.errors import BadInput
from agent.evals.formats import humaneval, mbpp, swebench
from agent.evals.storage import Row, read_rows, write_rows
from agent.evals.task import SUITE_FORMAT, EvalTask

# By a field that only their records have.
FORMATS: dict[str, Callable[[Row], EvalTask]] = {
    "statement": EvalTask.model_validate,
    "problem_statement": swebench.read,
    "issue": swebench.read,
    "entry_point": humaneval.read,
    "test_list": mbpp.read,
}


@dataclass(frozen=True)
class Shard:
    number: int = 1
    total: int = 1

    def of(self, tasks: Sequence[EvalTask]) -> list[EvalTask]:
        """Take this shard's tasks, round robin, so that shards are of one size."""
        return list(tasks[self.number - 1 :: self.total])


def read_suite(path: Path, *, may_be_empty: bool = False) -> list[EvalTask]:
    tasks: dict[str, EvalTask] = {}
    for place, row in read_rows(path):
        task = _task(row, place)
        if tasks.setdefault(task.id, task) is not task:
            raise BadInput(f"{place} repeats the id {task.id!r}. Each task needs its own.")
    if not tasks and not may_be_empty:
        raise BadInput(f"The suite {path} has no tasks.")
    return list(tasks.values())


def write_suite(path: Path, tasks: Sequence[EvalTask]) -> None:
    write_rows(path, [{"format": SUITE_FORMAT} | task.model_dump(exclude_defaults=True) for task in tasks])


def write_mined(path: Path, tasks: Sequence[EvalTask]) -> None:
    """Replace an earlier suite, but keep the tasks made of real runs: mining cannot find those again."""
    added = []
    with suppress(BadInput):
        added = [task for task in read_suite(path) if task.source == "run"]
    fixes = {task.commit for task in added}
    write_suite(path, [*added, *(task for task in tasks if task.commit not in fixes)])


def choose(tasks: Sequence[EvalTask], *, only: Sequence[str] = (), sample: int | None = None) -> list[EvalTask]:
    """Select the named tasks, or a sample that is the same every time and changes little when the suite grows."""
    ids = [task.id for task in tasks]
    if unknown := next((name for name in only if name not in ids), None):
        hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(unknown, ids, n=1))
        raise BadInput(f"The suite has no task {unknown!r}.{hint}")
    wanted = set(sorted(set(only or ids), key=shuffled)[:sample])
    return [task for task in tasks if task.id in wanted]


def shuffled(task_id: str) -> bytes:
    """Return a stable sort key that looks random."""
    return hashlib.sha256(task_id.encode()).digest()


def fingerprint(task: EvalTask) -> str:
    return hashlib.sha256(task.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def _task(row: Row, place: str) -> EvalTask:
    if row.get("format", SUITE_FORMAT) != SUITE_FORMAT:
        raise BadInput(f"{place} has suite format {row['format']!r}. Upgrade Darner to read it.")
    read = next((read for field, read in FORMATS.items() if field in row), None)
    if read is None:
        raise BadInput(f"{place} is neither a mined task nor a record of SWE-bench, HumanEval or MBPP.")
    try:
        return read(row)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{place}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}.") from error
