"""A fix for red CI on Darner's own pull request is proven twice: as a repair, and as part of the whole."""

from collections.abc import Callable

from agent.domain.plan import Plan
from agent.domain.proof import Proof
from agent.domain.task import PullClaim
from agent.pipeline.prepare import try_tests, with_tests
from agent.pipeline.run import TaskRun
from agent.proof.claim import Claim


def whole_claim(run: TaskRun, claimed: PullClaim, repair: Plan, tree: str) -> Claim:
    changing = list(dict.fromkeys([*claimed.plan.expect_changes, *repair.expect_changes]))
    return Claim(run.task.base, tree, claimed.plan.kind, changing, claimed.red_tests, claimed.check)


def prove_repair_and_whole(run: TaskRun, plan: Plan, whole: Claim, prove: Callable[[TaskRun, Claim], Proof]) -> Proof:
    """Return the repair's proof if that fails, and otherwise the pull request's."""
    task = run.task
    repair = prove(run, Claim(task.start, whole.tree, plan.kind, plan.expect_changes, task.red_tests, task.check))
    if not repair.holds:
        return repair
    first = run
    while first.derived_from:
        first = first.derived_from
    # A repair runs the command that was red in CI, which need not include the pull request's own tests.
    plain = task.model_copy(update={"red_run": None, "start": task.base})
    tested = first.using(plain)
    proof = prove(with_tests(tested, try_tests(tested))[0], whole)
    return proof.model_copy(update={"caveats": list(dict.fromkeys([*proof.caveats, *repair.caveats]))})
