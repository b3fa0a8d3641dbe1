"""The folder of an evaluation: `run.json`, and for each task its result folder with a grade in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.domain.record import Record
from agent.errors import BadInput
from agent.evals.formats.swebench import prediction
from agent.evals.grade import GRADE_FORMAT, Grade
from agent.evals.storage import write_file, write_rows
from agent.evals.task import SUITE_FORMAT, EvalTask, slug_of
from agent.journal.folder import ResultFolder

RUN_FORMAT = 1

_MANIFEST = "run.json"


class Manifest(Record):
    """The same in every shard of a run."""

    format: int = RUN_FORMAT
    # The coder's model, or `reference` or `empty`.
    solver: str
    # A digest of the settings and flags that decide a grade.
    setup: str
    # A digest of each task, by its id, in the suite's order.
    tasks: dict[str, str]

    def difference(self, other: "Manifest") -> str | None:
        if self.solver != other.solver:
            return f"the solver {other.solver}, not {self.solver}"
        if self.setup != other.setup:
            return "other settings"
        return "other tasks" if self.tasks != other.tasks else None


class TaskFolder(ResultFolder):
    def __init__(self, run: Path, task_id: str) -> None:
        super().__init__(run / "tasks" / slug_of(task_id))
        self._grade_path = self.path / "grade.json"
        self._task_path = self.path / "task.json"

    def grade(self) -> Grade | None:
        return self.read_record(self._grade_path, Grade, GRADE_FORMAT) if self._grade_path.exists() else None

    def task(self) -> EvalTask:
        return self.read_record(self._task_path, EvalTask, SUITE_FORMAT)

    def finish(self, task: EvalTask, grade: Grade) -> None:
        """Save the task and then its grade, which marks it as done."""
        self.write(self._task_path, task.model_dump_json(indent=2).encode())
        self.write_record(self._grade_path, grade)

    def cost_usd(self) -> float:
        """Return what the attempt cost, also if it was interrupted."""
        return self.load().cost_usd if self.result_path.exists() else 0.0


@dataclass(frozen=True)
class Evaluation:
    """One run, whole or merged from its shards."""

    manifest: Manifest
    grades: list[Grade]
    folders: dict[str, TaskFolder]


def begin(path: Path, manifest: Manifest) -> None:
    """Start an evaluation in the folder, or check that the one in it is the same and can be resumed."""
    if not (path / _MANIFEST).exists():
        write_file(path / _MANIFEST, manifest.model_dump_json(indent=2))
    elif difference := manifest.difference(_manifest(path)):
        raise BadInput(f"{path} holds a run with {difference}. Repeat its command to go on, or give another --out.")


def load_evaluation(paths: Sequence[Path]) -> Evaluation:
    """Load a run from its folder, or merge its shards. A path may also hold such folders, as artifacts do."""
    runs = [run for path in paths for run in _runs_in(path)]
    manifest = _manifest(runs[0])
    for run in runs[1:]:
        if difference := manifest.difference(_manifest(run)):
            raise BadInput(f"{run} is no shard of {runs[0]}: it has {difference}. To compare two runs, use --against.")
    grades: dict[str, Grade] = {}
    folders = {}
    for folder, task_id in ((TaskFolder(run, task_id), task_id) for task_id in manifest.tasks for run in runs):
        if grade := folder.grade():
            if grades.setdefault(task_id, grade) != grade:
                raise BadInput(f"{task_id} was attempted twice, so these are not shards of one run. Use --against.")
            folders[task_id] = folder
    return Evaluation(manifest, list(grades.values()), folders)


def write_predictions(path: Path, evaluation: Evaluation) -> None:
    solver = evaluation.manifest.solver
    write_rows(path, [prediction(task_id, solver, folder.patch()) for task_id, folder in evaluation.folders.items()])


def _runs_in(path: Path) -> list[Path]:
    found = [path] if (path / _MANIFEST).exists() else sorted(each.parent for each in path.glob(f"*/{_MANIFEST}"))
    if not found:
        raise BadInput(f"{path} has no {_MANIFEST}. Give the folder that `darner eval run --out` wrote.")
    return found


def _manifest(run: Path) -> Manifest:
    return ResultFolder(run).read_record(run / _MANIFEST, Manifest, RUN_FORMAT)
