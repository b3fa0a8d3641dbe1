"""The steps that let a wrong change hear so within seconds: its own tests, then related ones, before the whole suite.

They object only where narrow runs leave no doubt. Anything else is left to the whole suite, which reuses their runs.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from posixpath import dirname

from agent.domain.proof import Proof, ProofKind
from agent.proof.comparison import Comparison
from agent.proof.context import MOST_SELECTED, ProofContext
from agent.proof.evidence import Difference, Side, TreeRun, joined
from agent.proof.executor import Selection
from agent.proof.judging import explain_refusal, rerun
from agent.proof.luck import steady_alone
from agent.proof.names import any_named
from agent.proof.verdict import amend, counts_of, failure_objections, unfinished, why_nothing_turned_green
from agent.testing.describe import is_assertion


def run_changed_tests(context: ProofContext, proof: Proof) -> Proof:
    """Run the changed test files on the candidate."""
    files = context.changed_tests
    if context.is_quick or not files:
        return proof
    candidate = context.first_run(Side.CANDIDATE, files, context.narrow_limit)
    if candidate.unbuilt or context.hangs(candidate):
        return amend(proof, reasons=[unfinished(candidate)])
    return _object_to_failures(context, proof, files) if candidate.failing else proof


def run_related_tests(context: ProofContext, proof: Proof) -> Proof:
    """Run the changed test files as they were and those closest to the change, and see that some test turns green."""
    if context.is_quick:
        return proof
    related = context.related_run
    failing = sorted({file for test in related.failing if (file := related.cases[test].file)})
    if failing or _loses_old_tests(context):
        proof = _object_to_failures(context, proof, [*context.changed_tests, *failing])
    return proof if proof.reasons else _object_to_idle_tests(context, proof)


def _loses_old_tests(context: ProofContext) -> bool:
    """Whether a changed test fails as it was, or passes only so."""
    runs = context.first_runs([Side.CANDIDATE, Side.OLD_TESTS], context.changed_tests, context.narrow_limit)
    old = runs.get(Side.OLD_TESTS, TreeRun())
    return bool(old.failing) or not all(map(runs[Side.CANDIDATE].passed, old.passing))


def _object_to_failures(context: ProofContext, proof: Proof, files: Sequence[str]) -> Proof:
    seen = _compare(context, files)
    if seen is None:
        return proof
    suspects = [*seen.regressed, *(one for one in seen.new_failures if _is_in_suite(context, seen, one))]
    suspects += [
        Difference(test, None, Side.CANDIDATE)
        for test in seen.base.failing
        if seen.candidate.failed(test) and any_named(context.claim.red_tests, test, seen.base.cases[test])
    ]
    steady = steady_alone(suspects, partial(rerun, context), context.settings.proof_repeats)
    if not steady:
        return proof
    regressions = [one.test for one in steady if one.green]
    proof = amend(proof, regressions=regressions, repeats=context.settings.proof_repeats)
    return _refuse(proof, seen, failure_objections(seen, steady))


def _object_to_idle_tests(context: ProofContext, proof: Proof) -> Proof:
    """Object if the change brings tests, and neither they nor the related ones fail without it."""
    is_claimed = context.claim.kind in (ProofKind.BUG, ProofKind.FEATURE)
    if not is_claimed or not context.layers.tests or context.layers.reaches_every_test:
        return proof
    runs = context.first_runs([Side.CANDIDATE, Side.TESTS_FIRST], context.changed_tests, context.narrow_limit)
    candidate, without_fix = runs[Side.CANDIDATE], runs.get(Side.TESTS_FIRST, TreeRun())
    if candidate.failing or not all(map(without_fix.passed, candidate.passing)):
        return proof
    seen = _compare(context, context.changed_tests, Side.TESTS_FIRST)
    if seen is None or not seen.written or seen.turned_green or _fixes_red_test(context):
        return proof
    return explain_refusal(context, seen, _refuse(proof, seen, [why_nothing_turned_green(seen)]))


def _fixes_red_test(context: ProofContext) -> bool:
    """Whether a test that was red already may prove the change: one that the base has failed, or a related one."""
    base = context.base
    if base.timed_out:
        base = joined(base.ended_part, context.first_run(Side.BASE, context.related_run.files, context.related_limit))
    red = [test for test in base.failing if test not in base.interrupted]
    if not red or len(red) > MOST_SELECTED:
        return bool(red)
    with_change = context.run_on(Side.CANDIDATE, context.claim.tree, Selection.of(base, red))
    return not all(map(with_change.failed, red))


def _compare(context: ProofContext, files: Sequence[str], *more: Side) -> Comparison | None:
    """Compare the trees on these files alone. None if a run was not complete, which may be the selection's fault."""
    base = context.base
    sides = [Side.CANDIDATE, Side.OLD_TESTS, *more, *([Side.BASE] if base.timed_out else [])]
    runs = context.first_runs(sides, files, context.narrow_limit)
    base = runs.get(Side.BASE, base)
    if base.problem or any(run.problem for run in runs.values()):
        return None
    ran = {test for run in runs.values() for test in run.cases}
    context.runs = runs | {
        Side.BASE: replace(base, cases={test: base.cases[test] for test in base.cases if test in ran})
    }
    return context.comparison


def _is_in_suite(context: ProofContext, seen: Comparison, failure: Difference) -> bool:
    """Whether a new test's failure counts. A narrow run also finds tests that the test command never would.

    Those mostly fail for want of a service. So a failure counts if the suite has tests in that folder, or, for as long
    as that is unknown, if it is an assertion's.
    """
    case, base = seen.evidence.runs[failure.red].cases[failure.test], context.base
    is_beside = case.file is not None and dirname(case.file) in map(dirname, base.files)
    return is_beside or (base.timed_out and is_assertion(case))


def _refuse(proof: Proof, seen: Comparison, reasons: Sequence[str]) -> Proof:
    return amend(proof, reasons=reasons, scope="partial", counts=counts_of(seen.candidate))
