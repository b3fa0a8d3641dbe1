"""The steps of a proof that come before any test runs on the change."""

from agent.domain.proof import Proof, ProofKind
from agent.errors import BadInput
from agent.proof.context import ProofContext
from agent.proof.evidence import Side
from agent.proof.shape import shape_reasons
from agent.proof.verdict import amend
from agent.workspace.pool import shares_state
from gates.paths import is_docs


def check_shape(context: ProofContext, proof: Proof) -> Proof:
    """Object to a change whose files alone show that it cannot be proven."""
    return amend(proof, reasons=shape_reasons(context.claim, context.change, context.layers) or _untestable(context))


def _untestable(context: ProofContext) -> list[str]:
    """A suite that was left out is only a caveat, unless the change lies in that suite's own folder."""
    if context.tried is None or context.claim.kind is ProofKind.DOCS:
        return []
    paths = [file.path for file in context.change.files if not is_docs(file.path)]
    return [
        f"The change touches {suite.folder}, whose tests (`{suite.command}`) do not start in the sandbox. "
        "`darner doctor` shows why."
        for suite in context.tried.dead_suites
        if suite.folder != "." and any(map(suite.contains, paths))
    ]


def rerun_red_check(context: ProofContext, proof: Proof) -> Proof:
    """Show that the command which failed now succeeds."""
    # Imported here, because no other kind of proof should wait for the tamper gate to load.
    from agent.proof.red_check import check_reasons

    claim = context.claim
    if claim.check is None:
        raise BadInput("A red_check proof needs the command that failed. Give --check-command or lint_command.")
    return amend(proof, reasons=list(check_reasons(context.executor, claim, claim.check, context.change)))


def start_base(context: ProofContext, proof: Proof) -> Proof:
    """Start the base's whole run, if that is still to be done, and wait a few seconds to learn whether it is quick."""
    _warm_caches(context)
    base_run, is_shared = context.base_run, shares_state(context.settings)
    if not (is_shared and base_run.has_results):
        base_run.glimpse()
    if is_shared:  # The runs that follow would disturb it.
        base_run.stop()
    if not context.has_tests:
        return amend(proof, caveats=["No tests were found, so nothing shows that behaviour is kept."])
    return proof


def _warm_caches(context: ProofContext) -> None:
    """Have one test file of the base compiled first. Otherwise each run beside the base's starts from nothing."""
    compiles = any(suite.compiles for suite in context.executor.suites)
    if compiles and not context.workspace.has_caches_of(context.claim.before) and not shares_state(context.settings):
        sizes = context.base_run.sizes
        edited = [file.path for file in context.layers.tests if file.old is not None]
        context.first_run(Side.BASE, edited or sorted(sizes, key=sizes.__getitem__)[:1], context.narrow_limit)
