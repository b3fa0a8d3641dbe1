"""The steps that see to it that each tree is tested with the versions that it declares."""

from collections.abc import Iterator, Sequence

from agent.domain.proof import Proof, ProofKind
from agent.install.declarations import declares_packages
from agent.install.environments import LockState, TreeEnvironments, environments_of
from agent.proof.claim import NEEDS_RED_TESTS
from agent.proof.context import ProofContext
from agent.proof.evidence import Side
from agent.proof.verdict import amend
from agent.text import listed
from gates.paths import is_docs

_NO_VERSIONS = (
    "The change alters no package or submodule that this job installs, so it cannot be proven as a dependency change. "
    "Darner reads the manifests of Python, JavaScript, Go, Rust, Maven and Gradle."
)


def check_environments(context: ProofContext, proof: Proof) -> Proof:
    """Object if a tree cannot have its own versions, or if the change leaves a lock file behind."""
    claim, environments = context.claim, environments_of(context.workspace)
    is_bump = claim.kind is ProofKind.DEPENDENCY
    if environments is None:
        return amend(proof, reasons=[_NO_VERSIONS] * is_bump)
    own = environments.of(claim.tree)
    if own.missing:
        return amend(
            proof, reasons=[f"The change cannot be tested with its own versions: {why}" for why in own.missing]
        )
    if claim.kind in (*NEEDS_RED_TESTS, ProofKind.RED_CHECK) and (why := what_the_base_lacks(context)):
        return amend(proof, reasons=[f"Nothing can be shown to fail without the change. {why}"])

    changed = [each.name for each in environments.changed(claim.before, claim.tree)]
    names = {*changed, *(file.path for file in context.change.files if file.is_submodule)}
    versions = [each for each in own.versions if any(each.startswith(f"{name} ") for name in names)]
    proof = _with_locks(context, environments, amend(proof, versions=versions))
    only_renews = not changed and any(file.path in proof.lock_files for file in context.change.files)
    if is_bump and not (versions or only_renews or proof.reasons):
        return amend(proof, reasons=[_NO_VERSIONS])
    return amend(proof, caveats=list(_caveats(context, changed, versions)))


def excuse_nothing(context: ProofContext, proof: Proof) -> Proof:
    """Refuse to call a test "already red" on a base that did not have its own versions."""
    if not (why := what_the_base_lacks(context)):
        return proof
    if proof.already_red:
        reason = f"{listed(proof.already_red)} fails with the change, and may well pass without it. {why}"
        return amend(proof, reasons=[reason], already_red=[])
    return amend(proof, caveats=[f"Every test had to pass. {why}"])


def what_the_base_lacks(context: ProofContext) -> str:
    """Say why the base's results cannot be trusted, if they cannot."""
    environments = environments_of(context.workspace)
    trees = [tree for side, tree in context.trees.items() if side in (Side.BASE, Side.TESTS_FIRST)]
    missing = [why for tree in trees for why in environments.of(tree).missing] if environments else []
    return f"The base cannot be tested with its own versions: {missing[0]}" if missing else ""


def _with_locks(context: ProofContext, environments: TreeEnvironments, proof: Proof) -> Proof:
    """Object to a stale lock file. One that cannot be checked, or was stale before, only stops a dependency change."""
    claim = context.claim
    states = environments.lock_states(claim.before, claim.tree)
    wrong = [state for state in states if state.problem]
    excused = {state.path for state in wrong if not state.checked}
    if claim.kind is ProofKind.DEPENDENCY:
        excused = set()
    elif wrong:
        excused |= {state.path for state in environments.lock_states(claim.tree, claim.before) if state.problem}
    return amend(
        proof,
        reasons=[_describe(state) for state in wrong if state.path not in excused],
        caveats=[_describe(state) for state in wrong if state.path in excused],
        lock_files=[state.path for state in states if not state.problem],
    )


def _describe(state: LockState) -> str:
    if state.not_renewed:
        return f"{state.path} must follow the manifests, and Darner cannot renew it. {state.not_renewed}"
    if not state.checked:
        return f"Whether {state.path} agrees with the manifests is unknown. {state.problem}"
    return f"{state.path} does not agree with the manifests. Renew it with {state.tool}.\n{state.problem}"


def _caveats(context: ProofContext, changed: Sequence[str], versions: Sequence[str]) -> Iterator[str]:
    if context.claim.kind is not ProofKind.DEPENDENCY:
        return
    if idle := [name for name in changed if not any(each.startswith(f"{name} ") for each in versions)]:
        yield f"This job does not install {listed(idle)}, so no test ran with it."
    source = (file for file in context.layers.source if not file.is_submodule and not is_docs(file.path))
    if code := [file.path for file in source if not declares_packages(file.path)]:
        yield f"The change also edits {listed(code)}. No test was required to fail without that."
