"""Which attempt is the best so far, and when to go back to it. Pure rules over what the tests showed."""

from collections.abc import Collection

from agent.pipeline.checkpoint import CoderState
from agent.tools.observation import Observation

# The first run that is worse may be the middle of a change that takes two steps.
WORSE_RUNS_BEFORE_ROLLBACK = 2


def is_worse(new: Observation, best: Observation, edited: Collection[str]) -> bool:
    """Runs may select different tests, so only what both show is compared. A test that was `edited` is no yardstick."""
    news = {test: each for test, each in new.failed.items() if test not in best.failed and each.file not in edited}
    if best.passed and any(failure.failed_to_load for failure in news.values()):
        return True
    return len(news.keys() & best.passed) > len(best.failed.keys() & new.passed)


def after_run(state: CoderState, seen: Observation, edited: Collection[str]) -> CoderState:
    best = state.best
    if best and best.tree != seen.tree and is_worse(seen, best, edited):
        return state.model_copy(update={"worse_runs": state.worse_runs + 1})
    # A test that this run left out is taken to stand as it last did.
    passed = sorted({*seen.passed, *(best.passed if best else ())} - seen.failed.keys())
    return state.model_copy(update={"best": seen.model_copy(update={"passed": passed}), "worse_runs": 0})


def must_roll_back(state: CoderState) -> bool:
    return state.worse_runs >= WORSE_RUNS_BEFORE_ROLLBACK
