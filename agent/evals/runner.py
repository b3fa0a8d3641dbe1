"""Works through a suite within a budget, and resumes where an earlier run stopped."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from agent.errors import DarnerError, LimitReached
from agent.evals.attempt import AGENT, Attempts, ModelUnavailable
from agent.evals.folder import Manifest, TaskFolder, begin
from agent.evals.grade import Grade, Status
from agent.evals.suite import Shard, fingerprint
from agent.evals.task import EvalTask

# One task may be more than a model will take. Two in a row mean that the service is down.
_MOST_OUTAGES = 2
_ROUNDING = 1e-9

# Hears of each task with its place in the run: before it starts, and again with what came of it.
Tell = Callable[[str, EvalTask, Grade | DarnerError | None], None]


def manifest_of(tasks: Sequence[EvalTask], attempts: Attempts) -> Manifest:
    setup = [attempts.settings.model_dump(mode="json", exclude_defaults=True), attempts.grades, attempts.judges]
    return Manifest(
        solver=attempts.settings.coder_model if attempts.solver == AGENT else attempts.solver,
        setup=hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()[:16],
        tasks={task.id: fingerprint(task) for task in tasks},
    )


def run_tasks(
    tasks: Sequence[EvalTask], attempts: Attempts, out: Path, *, shard: Shard, budget_usd: float | None, tell: Tell
) -> DarnerError | None:
    """Attempt a shard's tasks, and return the error that kept it from finishing. Shards divide the budget."""
    begin(out, manifest_of(tasks, attempts))
    own = shard.of(tasks)
    folders = [TaskFolder(out, task.id) for task in own]
    share = budget_usd * len(own) / len(tasks) if budget_usd else math.inf
    cap = attempts.settings.max_cost_usd if attempts.solver == AGENT else 0
    spent = sum(folder.cost_usd() for folder in folders)
    outage, outages_in_a_row = None, 0
    for number, (task, folder) in enumerate(zip(own, folders, strict=True), 1):
        if (earlier := folder.grade()) and earlier.status is not Status.INVALID:
            continue
        spent -= folder.cost_usd()
        # A task that started with less than the others would not be measured as they are.
        if spent + cap > share + _ROUNDING:
            return LimitReached(
                f"${spent:.2f} of this run's ${share:.2f} is spent, and the next task may cost ${cap:.2f}. "
                "Raise --budget-usd to go on."
            )
        place = f"{number}/{len(own)}"
        tell(place, task, None)
        try:
            with folder.held():
                grade = attempts.attempt(task, folder)
                folder.finish(task, grade)
        except ModelUnavailable as error:
            tell(place, task, error)
            outage, outages_in_a_row = error, outages_in_a_row + 1
            if outages_in_a_row == _MOST_OUTAGES:
                break
        else:
            tell(place, task, grade)
            outages_in_a_row = 0
        spent += folder.cost_usd()
    return outage
