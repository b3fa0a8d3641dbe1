"""A proof on its own, with no model: what `darner prove` and the Action's verify mode share."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from agent.config.settings import Settings
from agent.domain.proof import Proof, ProofKind
from agent.errors import BadSettings
from agent.journal.log import Journal
from agent.project.read import find_suites
from agent.proof.claim import Claim
from agent.proof.prover import Prover
from agent.testing.suites import Suite
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace, open_workspace


def prove_claim(
    repo: Repository, claim: Claim, settings: Settings, journal: Journal, *, environ: Mapping[str, str] = os.environ
) -> Proof:
    suites = _suites(repo, claim, settings)
    with open_workspace(repo, settings, environ=environ) as workspace:
        related = partial(_related_tests, workspace, claim.tree)
        prover = Prover(workspace, suites, settings, journal, related=related)
        return prover.prove(claim, seconds=settings.max_minutes * 60)


def _suites(repo: Repository, claim: Claim, settings: Settings) -> list[Suite]:
    """The base's suites; or the change's, when it brings the project's first tests."""
    if claim.kind is ProofKind.DOCS:
        return []
    with suppress(BadSettings):
        return find_suites(repo, claim.base, settings)
    try:
        return find_suites(repo, claim.tree, settings)
    except BadSettings:
        if claim.kind is ProofKind.RED_CHECK:
            return []
        raise


def _related_tests(workspace: Workspace, tree: str, paths: Sequence[str]) -> list[str]:
    # Imported here, because only a slow suite needs it.
    from agent.index.index import Index

    with workspace.copy(tree) as copy:
        return Index.build(copy.root).related_tests(paths)
