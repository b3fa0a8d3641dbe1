"""Walks a history and keeps the changes that make tasks."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from agent.evals.mining.examiner import Examiner
from agent.evals.mining.experiment import Dropped, Reason
from agent.evals.mining.history import CommitRange
from agent.evals.task import EvalTask

# After so many in a row, history has gone back further than today's dependencies can run.
_MOST_BROKEN = 20
_NEVER_RAN = {Reason.NO_TESTS, Reason.TOO_LARGE, Reason.REPEAT}


@dataclass
class MiningResult:
    tasks: list[EvalTask] = field(default_factory=list)
    dropped: Counter[Reason] = field(default_factory=Counter)
    # Why the walk ended before the history did.
    stopped: str | None = None

    @property
    def commits(self) -> int:
        return len(self.tasks) + self.dropped.total()


def mine(
    examiner: Examiner,
    candidates: Iterable[CommitRange],
    *,
    limit: int,
    seconds: float,
    tell: Callable[[CommitRange, EvalTask | Dropped], None],
    save: Callable[[list[EvalTask]], None],
) -> MiningResult:
    """Examine candidates until there are enough tasks or the time is up.

    `save` gets all the tasks so far after each new one, so that stopping loses nothing.
    """
    harvest, broken = MiningResult(), list[Dropped]()
    deadline = time.monotonic() + seconds
    for candidate in candidates:
        if any(task.commit in candidate.brings for task in harvest.tasks):
            continue
        if stopped := _why_stop(len(harvest.tasks) >= limit, time.monotonic() > deadline, len(broken)):
            harvest.stopped = stopped
            break
        try:
            task = examiner.examine(candidate)
        except Dropped as dropped:
            harvest.dropped[dropped.reason] += 1
            if dropped.reason not in _NEVER_RAN:
                broken = [*broken, dropped] if dropped.reason in (Reason.DOES_NOT_RUN, Reason.TOO_SLOW) else []
                tell(candidate, dropped)
            continue
        broken = []
        harvest.tasks.append(task)
        save([_without(each, examiner.flaky) for each in harvest.tasks])
        tell(candidate, task)
    if broken and not harvest.tasks and not examiner.today.passing and not examiner.today.timed_out:
        raise examiner.cannot_start(broken[0].detail)
    harvest.tasks = [_without(task, examiner.flaky) for task in harvest.tasks]
    return harvest


def _why_stop(enough: bool, late: bool, broken: int) -> str | None:
    if enough:
        return "there are as many tasks as --limit asks for"
    if late:
        return "the time that --minutes allows is over"
    if broken >= _MOST_BROKEN:
        return f"the tests of {broken} commits in a row do not run with today's dependencies"
    return None


def _without(task: EvalTask, flaky: set[str]) -> EvalTask:
    """Drop flaky tests from those that must keep passing: they may have passed by luck on this commit."""
    return task.model_copy(update={"pass_to_pass": [test for test in task.pass_to_pass if test not in flaky]})
