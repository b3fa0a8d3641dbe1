"""The steps of a proof, cheapest first. The first objection ends the proof.

A step is a function that takes the context and the proof so far, and returns that proof with whatever it found
(`verdict.amend`). To add one, write it in a file of its own, and give it a line in `STEPS`.
"""

from collections.abc import Callable, Set
from typing import NamedTuple

from agent.domain.proof import Proof, ProofKind
from agent.proof.behaviour import empty_functions
from agent.proof.breaking import break_covered_code
from agent.proof.ci_checks import run_ci_checks
from agent.proof.context import ProofContext
from agent.proof.coverage import measure_coverage
from agent.proof.early import run_changed_tests, run_related_tests
from agent.proof.environment import check_environments, excuse_nothing
from agent.proof.hunks import revert_hunks
from agent.proof.judging import judge_runs
from agent.proof.missing_names import weigh_missing_names
from agent.proof.opening import check_shape, rerun_red_check, start_base
from agent.proof.suite import run_suite_in_time
from agent.proof.verdict import conclude

ALL = frozenset(ProofKind)
# The kinds that run tests.
TESTED = ALL - {ProofKind.DOCS}
# The kinds whose tests are meant to exercise the change.
EXERCISED = frozenset({ProofKind.BUG, ProofKind.FEATURE, ProofKind.RED_TEST, ProofKind.REFACTOR})


class ProofStep(NamedTuple):
    run: Callable[[ProofContext, Proof], Proof]
    kinds: Set[ProofKind]
    # Whether the step is left out for a project that has no tests.
    needs_tests: bool = True


STEPS = (
    ProofStep(check_shape, ALL, needs_tests=False),
    ProofStep(check_environments, TESTED, needs_tests=False),
    ProofStep(rerun_red_check, {ProofKind.RED_CHECK}, needs_tests=False),
    ProofStep(start_base, TESTED, needs_tests=False),
    ProofStep(run_changed_tests, TESTED),
    ProofStep(run_related_tests, TESTED),
    ProofStep(run_ci_checks, ALL, needs_tests=False),
    ProofStep(run_suite_in_time, TESTED),
    ProofStep(judge_runs, TESTED),
    ProofStep(weigh_missing_names, {ProofKind.BUG, ProofKind.FEATURE}),
    ProofStep(excuse_nothing, TESTED),
    ProofStep(break_covered_code, {ProofKind.TESTS}),
    ProofStep(measure_coverage, EXERCISED),
    ProofStep(empty_functions, {ProofKind.BUG, ProofKind.FEATURE}),
    ProofStep(revert_hunks, EXERCISED),
)


def run_steps(context: ProofContext) -> Proof:
    proof = conclude(context.claim, [])
    for step in STEPS:
        if context.claim.kind in step.kinds and (not step.needs_tests or context.has_tests):
            proof = step.run(context, proof)
        if proof.reasons:
            break
    return proof
