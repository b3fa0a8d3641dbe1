"""Before any token is spent: do the tests start in the sandbox, and is there time to prove a change?"""

import re
from functools import partial

from agent.domain.proof import ProofKind
from agent.errors import BadInput, BadSettings
from agent.pipeline.briefing import task_text
from agent.pipeline.reserve import keep_time_for_proof, shrink_reserve, tested_start
from agent.pipeline.run import TaskRun
from agent.project.causes import cannot_start
from agent.project.trial import TriedRecipe
from agent.proof.prover import Baseline, try_on_base
from agent.safety.untrusted import injection_signs


def prepare(run: TaskRun) -> TaskRun:
    """Find the suites and try them on the start. Returns a run that has them."""
    run.enter("prepare")
    if run.task.origin == "issue" and not re.search(r"\w", task_text(run.task)):
        raise BadInput("The issue is empty. Say what is wrong, or what should change.")
    _flag_injections(run)
    try:
        tried = try_tests(run)
    except BadSettings:
        if (
            run.task.kind not in (ProofKind.DOCS, ProofKind.RED_CHECK, ProofKind.UNTESTED)
            and run.task.rollout != "explain"
        ):
            raise
        return run.using(suites=[])
    run, baseline = with_tests(run, tried)
    _warn_of_obstacles(run, tried, baseline)
    keep_time_for_proof(run)
    _note_baseline(run, baseline)
    run.prover.when_base_ends(tried.tree, partial(_note_baseline, run))
    return run


def _note_baseline(run: TaskRun, baseline: Baseline) -> None:
    red = set(baseline.red) - set(run.task.red_tests)
    run.services.tests.note_baseline(red, baseline.files, baseline.hang_seconds)
    shrink_reserve(run, baseline)
    if baseline.stopped:
        run.warn("tests", f"The tests stop half way, which no proof accepts. {baseline.stopped}")


def try_tests(run: TaskRun) -> TriedRecipe:
    """Try the recipe on the start. Raises BadSettings if the project has no tests."""
    task, workspace, seconds = run.task, run.services.workspace, run.budget.seconds_left
    trusted = task.trusted or task.base
    return try_on_base(workspace, run.settings, run.journal, tested_start(task), trusted=trusted, seconds=seconds)


def with_tests(run: TaskRun, tried: TriedRecipe) -> tuple[TaskRun, Baseline]:
    """Derive a run that has the suites which were tried. Raises BadSettings if they do not start."""
    checks = [each.check for each in tried.recipe.checks]
    # A lint command that was only guessed from a manifest gives way to what CI runs.
    is_guess = bool(checks) and not (run.task.check or run.settings.lint_command)
    run = run.using(suites=tried.suites, ci_checks=checks, check=None if is_guess else run.services.check)
    run.prover.adopt(tried)
    return run, run.prover.preflight(tried.tree, seconds=run.budget.seconds_left)


def _warn_of_obstacles(run: TaskRun, tried: TriedRecipe, baseline: Baseline) -> None:
    """Say now what may keep the change from being proven, and stop if that is all but certain."""
    if tried.by_exit_code and baseline.red and not tried.passed and not _is_repair(run):
        output = next(case.message for ran in tried.runs.values() for case in (*ran.report.failures, *ran.interrupted))
        problem = "The test command fails before any change, and gives no report that shows which tests ran."
        raise cannot_start(run.services.workspace, tried.tree, problem, output)
    for warning in filter(None, [*tried.left_out, baseline.stale]):
        run.warn("tests", warning)


def _is_repair(run: TaskRun) -> bool:
    return bool(run.task.red_run) or run.task.kind in (ProofKind.RED_TEST, ProofKind.RED_CHECK)


def _flag_injections(run: TaskRun) -> None:
    task = run.task
    texts = [task.title, task.body, *(comment.text for comment in task.comments), *task.evidence.values()]
    if signs := dict.fromkeys(sign for text in texts for sign in injection_signs(text)):
        run.warn("injection", f"The task's text reads like a prompt injection: it {', and '.join(signs)}.")
