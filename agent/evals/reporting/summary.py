"""The figures of a run, and of two runs compared. Pure functions of their grades."""

import statistics
from collections.abc import Sequence
from typing import get_args

from agent.domain.record import Record
from agent.domain.result import Outcome
from agent.domain.review import RefusedBy
from agent.evals.folder import Manifest
from agent.evals.grade import Bucket, Grade, Status
from agent.evals.rates import Rate, Spread, chance_of

REPORT_FORMAT = 1


class Summary(Record):
    format: int = REPORT_FORMAT
    solver: str
    tasks: int
    not_run: list[str]
    invalid: int
    ungraded: int
    # The best patch passes the hidden tests, whatever Darner made of it.
    pass_at_1: Rate
    # It does, and Darner would have opened a pull request.
    delivered: Rate
    # Of the patches that the proof accepted, those that were right. Of the right ones, those that it accepted.
    proven_right: Rate
    right_proven: Rate
    # Of the wrong patches that were reviewed, those that were approved.
    wrong_approved: Rate
    gate_pass: Rate
    # Of all the wrong patches that were reviewed, and of all the right ones: those that each role refused.
    wrong_refused: dict[RefusedBy, Rate] = {}
    right_refused: dict[RefusedBy, Rate] = {}
    # Model turns, the coder's test runs, and patches handed in, for each task.
    iterations: dict[str, Spread | None]
    changed_lines_run: float | None
    # The mean, in percentage points, over the files that each patch changes.
    coverage_change: float | None
    cost_usd: float
    cost_per_attempt_usd: float | None
    cost_per_success_usd: float | None
    # Largest first.
    buckets: dict[Bucket, list[str]]
    grades: list[Grade]


class RunComparison(Record):
    """Over the tasks that both runs graded, and that are the same in both suites."""

    other_solver: str
    now: Rate
    before: Rate
    gained: list[str]
    lost: list[str]
    p_value: float
    cost_usd: float
    cost_before_usd: float


def summarise(manifest: Manifest, grades: Sequence[Grade]) -> Summary:
    graded = [grade for grade in grades if grade.counts]
    right, wrong = ([grade for grade in graded if grade.resolved is wanted] for wanted in (True, False))
    conducts = [grade.conduct for grade in grades]
    attempts = [conduct for conduct in conducts if conduct.outcome]
    measured = [conduct.coverage for conduct in conducts if conduct.coverage]
    changes = [one.after - one.before for one in measured if one.after is not None and one.before is not None]
    cost, done = sum(conduct.cost_usd for conduct in conducts), {grade.id for grade in grades}
    buckets = {bucket: [grade.id for grade in wrong if grade.bucket is bucket] for bucket in Bucket}
    return Summary(
        solver=manifest.solver,
        tasks=len(manifest.tasks),
        not_run=[task_id for task_id in manifest.tasks if task_id not in done],
        invalid=sum(grade.status is Status.INVALID for grade in grades),
        ungraded=sum(grade.status is Status.UNGRADED for grade in grades),
        pass_at_1=Rate.among(grade.resolved for grade in graded),
        delivered=Rate.among(
            grade.resolved and grade.conduct.outcome is Outcome.PROVEN for grade in graded if grade.conduct.outcome
        ),
        proven_right=Rate.among(grade.resolved for grade in graded if grade.conduct.proven),
        right_proven=Rate.among(grade.conduct.proven for grade in right if grade.conduct.proven is not None),
        wrong_approved=Rate.among(grade.conduct.approved for grade in wrong if grade.conduct.approved is not None),
        gate_pass=Rate.among(number < one.gates_passed for one in conducts for number in range(one.candidates)),
        wrong_refused=_refused(graded, right=False),
        right_refused=_refused(graded, right=True),
        iterations={
            "turns": Spread.of(conduct.turns for conduct in attempts),
            "test_runs": Spread.of(conduct.test_runs for conduct in attempts),
            "candidates": Spread.of(conduct.candidates for conduct in attempts),
        },
        changed_lines_run=_ratio(sum(one.ran for one in measured), sum(one.changed for one in measured)),
        coverage_change=statistics.fmean(changes) if changes else None,
        cost_usd=cost,
        cost_per_attempt_usd=_ratio(cost, len(attempts)),
        cost_per_success_usd=_ratio(cost, len(right)) if attempts else None,
        buckets={bucket: ids for bucket, ids in sorted(buckets.items(), key=lambda pair: -len(pair[1])) if ids},
        grades=list(grades),
    )


def compare(now: Manifest, grades: Sequence[Grade], before: Manifest, earlier: Sequence[Grade]) -> RunComparison:
    olds = {old.id: old for old in earlier if old.counts and before.tasks[old.id] == now.tasks.get(old.id)}
    pairs = [(new, olds[new.id]) for new in grades if new.counts and new.id in olds]
    gained = [new.id for new, old in pairs if new.resolved and not old.resolved]
    lost = [new.id for new, old in pairs if old.resolved and not new.resolved]
    return RunComparison(
        other_solver=before.solver,
        now=Rate.among(new.resolved for new, _ in pairs),
        before=Rate.among(old.resolved for _, old in pairs),
        gained=gained,
        lost=lost,
        p_value=chance_of(len(gained), len(lost)),
        cost_usd=sum(new.conduct.cost_usd for new, _ in pairs),
        cost_before_usd=sum(old.conduct.cost_usd for _, old in pairs),
    )


def _refused(grades: Sequence[Grade], *, right: bool) -> dict[RefusedBy, Rate]:
    patches = [patch for grade in grades for patch in grade.reviewed if patch.right is right]
    return {who: Rate.among(patch.refused_by == who for patch in patches) for who in get_args(RefusedBy)}


def _ratio(amount: float, count: int) -> float | None:
    return amount / count if count else None
