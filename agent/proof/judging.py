"""The step that compares the candidate's run with narrow runs of the other trees, and rules out luck."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from agent.domain.proof import Proof, ProofKind
from agent.proof.comparison import Comparison
from agent.proof.context import ProofContext
from agent.proof.evidence import Side, TreeRun, joined
from agent.proof.executor import Selection, SuiteJob
from agent.proof.layers import overlaid
from agent.proof.luck import settle
from agent.proof.reach import changed_code, why_never_loaded
from agent.proof.verdict import amend, judge, steady_rows
from agent.proof.versions import Versions
from agent.testing.exit_code import EXIT_CODE
from agent.workspace.pool import shares_state

_BY_EXIT_CODE = (
    "The test command gives no report, so it was judged by its exit code. That is weaker: a test that is skipped, "
    "removed or newly red beside a red one goes unseen."
)
_SHARED_STATE = "The runs shared the state of services or of this machine. Set reset_command to clear it between them."


def judge_runs(context: ProofContext, proof: Proof) -> Proof:
    """Find the tests whose outcome differs between the trees, repeat them, and give the verdict on the tests."""
    runs, repeats = context.runs, context.settings.proof_repeats
    if Side.OLD_TESTS in context.trees:
        runs[Side.OLD_TESTS] = _old_tests(context)
    runs[Side.BASE] = _base(context)
    if Side.TESTS_FIRST in context.trees:
        runs[Side.TESTS_FIRST] = _tests_first(context)

    seen = context.comparison
    luck = settle(seen.differences, partial(rerun, context), repeats)
    seen = replace(seen, evidence=replace(seen.evidence, luck=luck))
    harmless = _with_harmless_config(context, [row.test for row in steady_rows(seen)])
    seen = replace(seen, evidence=replace(seen.evidence, harmless=harmless))

    verdict = judge(seen)
    found = {name: getattr(verdict, name) for name in verdict.model_fields_set}
    proof = _with_caveats(context, amend(proof, **found, repeats=repeats if seen.differences else 0))
    return explain_refusal(context, seen, proof) if proof.reasons else proof


def rerun(context: ProofContext, tests: Mapping[Side, list[str]], alone: bool) -> dict[Side, TreeRun] | None:
    """Run these tests again on each side, alone or among the others. None if there is no time for that."""
    executor = context.executor
    if not executor.has_time_for(0 if alone else context.runs[Side.CANDIDATE].seconds * len(tests)):
        return None
    jobs = [context.repeat_of(side, tests[side]) if alone else context.job(side, context.scope) for side in tests]
    runs = dict(zip(tests, executor.run_all(jobs), strict=True))
    return runs if executor.seconds_left else None


def explain_refusal(context: ProofContext, seen: Comparison, proof: Proof) -> Proof:
    """Look for the likeliest cause, if the change makes no difference to any test: that they never load it."""
    if context.claim.kind is ProofKind.RED_CHECK or seen.candidate.load_failures:
        return proof
    if seen.turned_green or seen.regressed or not seen.newcomers + seen.base.failing:
        return proof
    reason = why_never_loaded(context, changed_code(context.layers.source), seen.newcomers)
    return amend(proof, reasons=[reason] if reason else [])


def _old_tests(context: ProofContext) -> TreeRun:
    """Run the old versions of the changed tests, and the related tests without whatever the new ones set up."""
    candidate, scope = context.runs[Side.CANDIDATE], context.scope
    if not context.layers.reaches_every_test:
        related = context.related_run
        run = context.first_run(Side.OLD_TESTS, context.changed_tests, context.narrow_limit)
        if run.load_failures or scope or not _misses_old_tests(context, run):
            return _filled(context, joined(run, related), candidate)
    run = context.first_run(Side.OLD_TESTS, scope.files if scope else None)
    if scope is None:
        return run
    cut_short = {test: case for test, case in candidate.cases.items() if case.file not in scope.files}
    return replace(run, cases=cut_short | dict(run.cases))


def _misses_old_tests(context: ProofContext, run: TreeRun) -> bool:
    """Whether the runner's selection by file left out tests that the changed files have on the base."""
    base, versions = context.base, Versions(context.layers.tests)
    return any(test not in run.cases and versions.may_differ(base.cases[test]) for test in base.passing)


def _base(context: ProofContext) -> TreeRun:
    """Find out how the tests that ran did on the base. Where its whole run has not ended, ask only the doubtful."""
    base, candidate, scope = context.base, context.runs[Side.CANDIDATE], context.scope
    if not base.timed_out:
        return _within(base, candidate, scope) if scope else base
    # A test that is missing shows only in a run of its file.
    near = context.first_run(Side.BASE, [*context.changed_tests, *context.related_run.files], context.narrow_limit)
    known = joined(base.ended_part, near.ended_part if near.timed_out else near)
    if scope:
        known = _within(known, candidate, scope)
    versions = Versions(context.layers.tests)
    doubtful = {
        test: None
        for run in context.runs.values()
        for test, case in run.cases.items()
        if test not in known.cases and not run.passed(test) and not versions.may_differ(case)
    }
    if doubtful:  # They are in unchanged files, so they have the same names on the base.
        selection = context.select(list(doubtful), Side.CANDIDATE)
        known = joined(known, context.executor.run(context.job(Side.BASE, selection)))
    return _filled(
        context, known, replace(candidate, cases={test: candidate.cases[test] for test in candidate.passing})
    )


def _within(base: TreeRun, candidate: TreeRun, scope: Selection) -> TreeRun:
    """Drop the tests that a partial proof left out on the candidate, so that they are not taken to be gone."""
    ran, files = candidate.cases, set(scope.files)
    return replace(base, cases={test: case for test, case in base.cases.items() if test in ran or case.file in files})


def _tests_first(context: ProofContext) -> TreeRun:
    """Run the changed tests without the fix; and all the others too, if that shows nothing and they might."""
    side = Side.TESTS_FIRST
    run = context.first_run(side, context.changed_tests, context.narrow_limit)
    context.runs[side] = run = _filled(context, run, context.runs[Side.BASE])
    rows = context.comparison.turned_green.values()
    if any(not row.weak or context.claim.kind is not ProofKind.BUG for row in rows):
        return run
    may_show_more = context.layers.reaches_every_test or context.is_quick
    if may_show_more and context.executor.has_time_for(context.runs[Side.CANDIDATE].seconds):
        return context.first_run(side, context.scope.files if context.scope else None)
    return run


def _filled(context: ProofContext, run: TreeRun, like: TreeRun) -> TreeRun:
    """Complete a narrow run: a test that it left out, and that the change does not touch, is as in the run `like`."""
    versions, unloadable = Versions(context.layers.tests), {case.file for case in run.load_failures.values()} - {None}
    untouched = {
        test: case for test, case in like.cases.items() if not versions.may_differ(case) and case.file not in unloadable
    }
    return replace(run, cases=untouched | dict(run.cases), suite_of={**like.suite_of, **run.suite_of})


def _with_harmless_config(context: ProofContext, tests: Sequence[str]) -> tuple[TreeRun, TreeRun] | None:
    """Run the red-to-green tests without the change's hooks and plugins: without the fix, and with it."""
    layers, repo, base = context.layers, context.repo, context.claim.before
    if not tests or not layers.harmless_candidate or Side.TESTS_FIRST not in context.trees:
        return None
    overlays = {Side.TESTS_FIRST: layers.harmless_tests_first, Side.CANDIDATE: layers.harmless_candidate}
    jobs = [
        SuiteJob(
            f"{side}, without hooks",
            overlaid(repo, context.trees[side], overlay, base),
            context.select(tests, side),
            context.hang_limit,
        )
        for side, overlay in overlays.items()
    ]
    red, green = context.executor.run_all(jobs)
    return red, green


def _with_caveats(context: ProofContext, proof: Proof) -> Proof:
    if shares_state(context.settings) and not context.settings.reset_command:
        proof = amend(proof, caveats=[_SHARED_STATE])
    proof = amend(proof, caveats=context.tried.left_out if context.tried else ())
    if any(suite.runner == EXIT_CODE for suite in context.executor.suites):
        return amend(proof, caveats=[_BY_EXIT_CODE], counts=proof.counts.model_copy(update={"by_exit_code": True}))
    return proof
