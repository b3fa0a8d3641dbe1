"""The time that is kept from the coder, so that its candidate can still be proven and reviewed."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent.domain.task import Task
from agent.pipeline.run import TaskRun
from agent.proof.prover import Baseline

# Of the time that is left. A proof that wants more runs only part of the suite, and says so.
MOST_TIME_FOR_PROOF = 0.4
# A proof ends this long before the run must, so that the review has its turn; or this share of a shorter run.
_REVIEW_SECONDS = 240
_REVIEW_SHARE = 0.15


def keep_time_for_proof(run: TaskRun) -> None:
    """Make the coder stop early enough for its next candidate to be proven and reviewed."""
    if run.services.suites:
        wanted = run.prover.baseline(tested_start(run.task)).reserve_seconds + _review_seconds(run)
        run.budget.keep_seconds(min(wanted, run.budget.seconds_left * MOST_TIME_FOR_PROOF))


def shrink_reserve(run: TaskRun, baseline: Baseline) -> None:
    """Give the coder whatever a proof turns out not to need, now that more is known of the base's run."""
    run.budget.release_seconds(down_to=baseline.reserve_seconds + _review_seconds(run))


@contextmanager
def using_reserve(run: TaskRun) -> Iterator[None]:
    """Let the tester and the reviewer use the time that was kept. Afterwards, keep some for the next candidate."""
    run.budget.release_seconds()
    yield
    keep_time_for_proof(run)


def time_for_proof(run: TaskRun) -> float:
    """Return the seconds that a proof may take now: all that are left, but for the review's."""
    left = run.budget.seconds_left
    return left - min(_review_seconds(run), left / 3)


def tested_start(task: Task) -> str:
    """Name the commit whose tests are tried. The start of a merge may hold conflict markers, so it is then the base."""
    return task.base if task.merges else task.start


def _review_seconds(run: TaskRun) -> float:
    return min(_REVIEW_SECONDS, run.settings.max_minutes * 60 * _REVIEW_SHARE)
