"""Find out why CI is red, then give the cheapest answer that fits."""

from collections.abc import Sequence

from agent.domain.diagnosis import Diagnosis, Failure, Kind, RedRun
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.llm.access import has_credentials
from agent.pipeline.ending import Ending
from agent.pipeline.orchestrator import carry_out
from agent.pipeline.red_ci.brief import briefed
from agent.pipeline.red_ci.diagnose import diagnose
from agent.pipeline.red_ci.suites import running
from agent.pipeline.red_ci.tidy import fixers_of, tidy
from agent.pipeline.run import Run

_PASSING = {Kind.INFRASTRUCTURE, Kind.FLAKY, Kind.NOT_REPRODUCED}
_NO_KEY = "With a model's key, Darner would try to fix this."


def mend(run: Run) -> Ending:
    red = run.task.red_run
    if red is None:
        return carry_out(run)
    diagnosis = run.store.now.result.diagnosis or diagnose(run, red)
    run.store.report(diagnosis=diagnosis)

    old = [failure for failure in diagnosis.failures if failure.kind is Kind.PREEXISTING]
    new = [failure for failure in diagnosis.failures if failure.kind is Kind.REGRESSION and not failure.only_merged]
    if here := new + (old if red.base_branch is None else []):
        return _fix(run, red, here)
    if old:
        return _leave_to_base(run, red, diagnosis, old)
    return _explain(run, red, diagnosis)


def _fix(run: Run, red: RedRun, failures: Sequence[Failure]) -> Ending:
    if red.no_fix:
        return Ending(Outcome.DIAGNOSED, red.no_fix)
    task, has_key = run.task, has_credentials(run.settings, run.environ)
    if commands := [failure.check for failure in failures if failure.id and failure.check]:
        run.shop.settings = running(commands, run.settings)
    # A model mends the tests first. Without one, the formatting can still be put right.
    if (fixers := fixers_of(run, failures)) and not (has_key and any(failure.id for failure in failures)):
        _take_up(run, briefed(task, [failure for failure in failures if not failure.id], run.repo))
        if run.task.check and (ending := tidy(run, red, run.task.check, fixers)):
            return ending
    if not has_key:
        return Ending(Outcome.DIAGNOSED, _NO_KEY)
    _take_up(run, briefed(task, failures, run.repo))
    return carry_out(run)


def _take_up(run: Run, task: Task) -> None:
    run.task, run.shop.check = task, task.check or run.shop.check
    # The kind is part of what makes it the event's task, so it stays as it was. The plan records it.
    run.store.report(task=task.model_copy(update={"kind": None}))


def _leave_to_base(run: Run, red: RedRun, diagnosis: Diagnosis, old: Sequence[Failure]) -> Ending:
    message = f"This is already red on {red.base_branch}, so it is to be fixed there, and not on {red.branch}."
    can_fix = has_credentials(run.settings, run.environ) or fixers_of(run, old)
    if red.no_fix or not can_fix:
        return Ending(Outcome.DIAGNOSED, f"{message} {red.no_fix or _NO_KEY}")
    run.store.report(diagnosis=diagnosis.model_copy(update={"next_step": "fix_base"}))
    return Ending(Outcome.DIAGNOSED, message)


def _explain(run: Run, red: RedRun, diagnosis: Diagnosis) -> Ending:
    kinds = {failure.kind for failure in diagnosis.failures}
    if red.from_fork:
        message = red.no_fix or ""
    elif red.led_by:
        message = f"It no longer fails steadily on {red.branch}. Bring your branch up to date with that."
    elif kinds <= _PASSING:
        run.store.report(diagnosis=diagnosis.model_copy(update={"next_step": "rerun"}))
        message = "Nothing shows that this commit is at fault, so Darner changed no code."
    elif Kind.REGRESSION in kinds:
        message = f"It fails only when merged with {red.base_branch}. Merge that in, and Darner can fix it."
    elif Kind.ORDER_DEPENDENT in kinds:
        message = "One test leaves state behind that another depends on. A re-run will not help."
    else:
        message = "The experiments did not finish in time."
    return Ending(Outcome.DIAGNOSED, message)
