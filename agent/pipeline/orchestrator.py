"""Every way from a task to its ending. Nothing here knows of GitHub.

                           ┌────▶ independent tests ─────────────┐
    task ──▶ prepare ──▶ plan ──▶ code ──▶ prove ──▶ gates ──▶ review
                ▲                  ▲───────── objections ────────┘
    red CI ──▶ triage ──▶ or the project's own fixer, a fix on the base branch, a re-run, or only a diagnosis

Each path returns an `Ending`. A stage that cannot deliver raises `StopRun`. `wiring.solve` saves either as the result.
"""

from collections.abc import Callable, Sequence
from functools import partial

from agent.domain.diagnosis import Failure, RedRun
from agent.domain.plan import Plan
from agent.domain.result import Outcome
from agent.llm.access import has_credentials
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import WHOLE_TASK, Assignment, Coder, Reserve
from agent.pipeline.finishing import finish
from agent.pipeline.judge import allow_another_proof, check, judge, second_opinion
from agent.pipeline.merge import prove_clean_merge, start_merge, with_new_locks
from agent.pipeline.parallel.contest import pick_best
from agent.pipeline.parallel.parts import Part, merge_subtasks, report_on, run_in_parallel, split_plan
from agent.pipeline.planner import make_plan, stops_at
from agent.pipeline.prepare import prepare
from agent.pipeline.red_ci.answers import NO_KEY, explain, failures_to_fix, take_on, why_on_base
from agent.pipeline.red_ci.autofix import autofix, fixers_of
from agent.pipeline.red_ci.diagnose import diagnose
from agent.pipeline.red_ci.version_fixes import adapt_or_cap, has_version_fix, renew_locks
from agent.pipeline.run import TaskRun
from agent.pipeline.tester.tester import Tester
from agent.pipeline.verdict import Candidate, Ending, Verdict, keep_attempt

Judge = Callable[[TaskRun, Plan, Candidate], Verdict]


def run_task(run: TaskRun) -> Ending:
    """Work on a task of any origin: a label, a comment, a review, a ticket, a terminal or red CI."""
    red = run.task.red_run
    return handle_red_ci(run, red) if red else make_change(run)


def make_change(run: TaskRun) -> Ending:
    """Plan the change, have it and its independent tests written, and judge it."""
    run = prepare(start_merge(run) if run.task.merges else run)
    plan = make_plan(run)
    if ending := stops_at(run.task, plan) or (run.task.merges and prove_clean_merge(run, plan)):
        return ending
    with Tester(run, plan.kind) as tester:
        coder = Coder(run, plan, code_in_parallel(run, plan))
        return _code_in_rounds(run, plan, coder, partial(judge, tester=tester)).ending()


def _code_in_rounds(run: TaskRun, plan: Plan, coder: Coder, judged_by: Judge) -> Verdict:
    while True:
        verdict = judged_by(run, plan, finish(run, with_new_locks(run, coder.work())))
        if verdict.is_final or coder.rounds + 1 >= run.settings.max_rounds:
            return verdict
        allow_another_proof(run, verdict)
        coder.send_back(verdict)


def code_in_parallel(run: TaskRun, plan: Plan) -> Assignment:
    """Run several coders, if the settings ask for them. The main coder starts from their merged or best work."""
    parts = split_plan(plan, run.settings)
    if not parts:
        return WHOLE_TASK
    reports = run_in_parallel(run, plan, parts, do_part)
    return merge_subtasks(run, plan, reports) if parts[0].subtask else pick_best(run, plan, reports)


def do_part(run: TaskRun, plan: Plan, part: Part, reserve: Reserve) -> PartReport:
    """Do one part. An attempt hears from proof and gates, which cost no tokens; a subtask cannot be proven alone."""

    def work(coder: Coder) -> Candidate:
        return coder.work() if part.subtask else _code_in_rounds(run, plan, coder, check).candidate

    return report_on(run, plan, part, reserve, work)


def handle_red_ci(run: TaskRun, red: RedRun) -> Ending:
    """Find out why CI is red, with no model, and give the cheapest answer that fits."""
    diagnosis = run.store.now.result.diagnosis or diagnose(run, red)
    run.store.report(diagnosis=diagnosis)
    on_branch, on_base = failures_to_fix(red, diagnosis)
    if on_branch:
        return _fix_on_branch(run, red, on_branch)
    if on_base:
        return _fix_on_base(run, red, on_base)
    return explain(red, diagnosis)


def _fix_on_branch(run: TaskRun, red: RedRun, failures: Sequence[Failure]) -> Ending:
    if red.no_fix:
        return Ending(Outcome.DIAGNOSED, red.no_fix)
    if any(failure.stale_locks for failure in failures):
        return renew_locks(run, red, failures)
    has_model = has_credentials(run.settings, run.environ)
    fixers = fixers_of(run, failures)
    # A model fixes red tests first. Without one, the formatting can still be put right.
    if fixers and not (has_model and any(failure.id for failure in failures)):
        fixing = take_on(run, failures, with_tests=False, for_model=False)
        if fixing.task.check and (ending := autofix(fixing, red, fixing.task.check, fixers)):
            return ending
    no_key = Ending(Outcome.DIAGNOSED, NO_KEY)
    return adapt_or_cap(run, failures, lambda: make_change(take_on(run, failures)) if has_model else no_key)


def _fix_on_base(run: TaskRun, red: RedRun, failures: Sequence[Failure]) -> Ending:
    """Ask the caller for a second run, which starts from the base branch and comes back through `handle_red_ci`."""
    message = why_on_base(red, failures)
    can_fix = has_credentials(run.settings, run.environ) or fixers_of(run, failures) or has_version_fix(failures)
    if red.no_fix or not can_fix:
        return Ending(Outcome.DIAGNOSED, f"{message} {red.no_fix or NO_KEY}")
    return Ending(Outcome.DIAGNOSED, message, next_step="fix_base")


def review_only(run: TaskRun, verdict: Verdict) -> Ending:
    """Put someone else's change, which has been through proof and gates, to the tester and the reviewer."""
    with Tester(run, verdict.proof.kind) as tester:
        return second_opinion(run, run.task.base, verdict, tester).ending()


def plan_only(run: TaskRun) -> Ending:
    """Stop after the plan, as the first job of a matrix does. Its last job resumes with `make_change`."""
    plan = make_plan(prepare(run))
    parts = len(split_plan(plan, run.settings))
    message = f"The plan falls into {parts} parts." if parts else "The plan needs one coder."
    return stops_at(run.task, plan) or Ending(Outcome.PLANNED, message)


def part_only(part: Part, run: TaskRun) -> Ending:
    """Do one part of the plan, as each middle job of a matrix does."""
    run = prepare(run)
    with run.store.update() as checkpoint:
        checkpoint.only_part = part.name
    report = do_part(run, make_plan(run), part, Reserve())
    with run.store.update() as checkpoint:
        checkpoint.parts[part.name] = report
        keep_attempt(checkpoint, report.tree or run.task.start)
    return Ending(report.outcome or Outcome.HANDED_IN, report.message or f"{part.name} is ready to be combined.")
