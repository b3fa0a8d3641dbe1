"""A proof on its own, with no model: what `darner prove` and the Action's verify mode share."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial

from agent.config.settings import Settings
from agent.domain.proof import Check, Proof, ProofKind
from agent.errors import BadSettings
from agent.install.environments import TreeEnvironments
from agent.journal.log import Journal
from agent.project.trial import TriedRecipe
from agent.proof.claim import Claim
from agent.proof.prover import PATIENT_TRIAL_SECONDS, Prover, try_on_base
from agent.proof.verdict import amend
from agent.testing.suites import Suite
from agent.text import listed
from agent.wiring.settings import settings_at
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace, open_workspace


def prove_claim(
    repo: Repository,
    claim: Claim,
    settings: Settings,
    journal: Journal,
    *,
    environ: Mapping[str, str] = os.environ,
    trusted: str | None = None,
    from_fork: bool = False,
    on_suites: Callable[[Sequence[Suite]], None] = lambda _: None,
) -> Proof:
    """Workflows are read from the `trusted` commit, or else from the base: the change has no say in them."""
    deadline = time.monotonic() + settings.max_minutes * 60
    # Nobody's required check may turn red because of a check that Darner inferred.
    settings = settings.model_copy(update={"proof_checks": settings.proof_checks or "warn"})
    trees = [claim.base, claim.tree]
    with (
        open_workspace(repo, settings, environ=environ) as workspace,
        closing(
            TreeEnvironments(workspace, settings, journal, trees, from_fork=from_fork, trusted=trusted, environ=environ)
        ),
    ):
        attempt = partial(try_on_base, workspace, settings, journal, trusted=trusted or claim.base)
        tried = _tried(partial(attempt, seconds=settings.max_minutes * 60, run_seconds=PATIENT_TRIAL_SECONDS), claim)
        related = partial(_related_tests, workspace, claim.tree)
        prover = Prover(workspace, tried.suites if tried else [], settings, journal, related=related)
        if tried:
            prover.adopt(tried)
            on_suites(tried.suites)
        return prover.prove(claim, seconds=deadline - time.monotonic())


def claim_of_head(
    repo: Repository,
    base: str,
    kind: ProofKind,
    expect_changes: Sequence[str],
    red_tests: Sequence[str],
    check_command: str | None,
    overrides: Mapping[str, object],
) -> tuple[Claim, Settings]:
    """Make the claim about what HEAD adds since `base`, and load the settings from where the two part."""
    head, kind = repo.resolve("HEAD"), ProofKind(kind)
    fork = repo.merge_base(repo.resolve(base), head)
    settings = settings_at(repo, fork, overrides)
    command = check_command or settings.lint_command or settings.build_command
    check = Check(command=command) if command and kind is ProofKind.RED_CHECK else None
    return Claim(fork, repo.tree_of(head), kind, expect_changes, red_tests, check), settings


def note_uncommitted(proof: Proof, repo: Repository) -> Proof:
    """Say which files of the checkout a proof of HEAD did not see."""
    if not (uncommitted := repo.uncommitted()):
        return proof
    note = f"Only HEAD was tested, not the uncommitted changes to {listed(uncommitted)}."
    if proof.holds:
        return amend(proof, caveats=[note])
    return amend(proof, reasons=[f"{note} Commit them if they belong to the change."])


def _tried(attempt: Callable[[str], TriedRecipe], claim: Claim) -> TriedRecipe | None:
    """The base's recipe; or the change's, when it brings the project's first tests."""
    if claim.kind is ProofKind.DOCS:
        return None
    with suppress(BadSettings):
        return attempt(claim.base)
    try:
        return attempt(claim.tree)
    except BadSettings:
        if claim.kind in (ProofKind.RED_CHECK, ProofKind.UNTESTED):
            return None
        raise


def _related_tests(workspace: Workspace, tree: str, paths: Sequence[str]) -> list[str]:
    # Imported here, because only a slow suite needs it.
    from agent.index.index import Index

    with workspace.copy(tree) as copy:
        return Index.build(copy.root).related_tests(paths)
