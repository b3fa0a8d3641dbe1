"""Darner's supported Python API, which `docs/api.md` describes.

Each function imports its own machinery, so that a command which needs only one of them starts quickly.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent.domain.proof import Proof, ProofKind
from agent.domain.result import Outcome, Result
from agent.errors import BadInput, DarnerError
from agent.journal.folder import ResultFolder
from agent.journal.log import Journal, Listener
from agent.testing.junit.read import read_reports
from agent.testing.report import Report
from agent.wiring.settings import local_settings, settings_at, trusted_commit
from agent.workspace.repository import open_repository
from gates.finding import Finding
from gates.license.dependency import Dependency, Facts
from gates.policy import Waiver

if TYPE_CHECKING:
    from agent.testing.suites import Suite

__all__ = [
    "BadInput",
    "DarnerError",
    "Finding",
    "GateReport",
    "Outcome",
    "Proof",
    "ProofKind",
    "Report",
    "Result",
    "Waiver",
    "prove_change",
    "read_reports",
    "review_change",
    "run_gates",
    "solve_task",
]


@dataclass(frozen=True)
class GateReport:
    base: str
    head: str
    # The gates that ran.
    gates: list[str]
    findings: list[Finding]
    # Files whose changes were not checked, because they are not committed.
    uncommitted: list[str]

    @property
    def blocked(self) -> bool:
        return any(finding.blocking for finding in self.findings)


def solve_task(
    text: str,
    *,
    out: str | Path,
    checkout: str | Path = ".",
    kind: ProofKind | None = None,
    settings: Mapping[str, object] = {},
    listeners: Iterable[Listener] = (),
    environ: Mapping[str, str] = os.environ,
) -> Result:
    """Plan, write, prove and review a change, starting from HEAD. The patch, the journal and the trace go to `out`."""
    from agent.triggers.text import task_from_text
    from agent.wiring.solve import solve

    with open_repository(Path(checkout).absolute()) as repo:
        task = task_from_text(text, repo)
        task = task.model_copy(update={"kind": kind and ProofKind(kind), "trusted": trusted_commit(repo)})
        folder = ResultFolder(Path(out))
        return solve(task, local_settings(repo, settings), repo, folder, environ=environ, listeners=listeners)


def prove_change(
    base: str,
    *,
    checkout: str | Path = ".",
    kind: ProofKind = ProofKind.FEATURE,
    expect_changes: Sequence[str] = (),
    red_tests: Sequence[str] = (),
    check_command: str | None = None,
    settings: Mapping[str, object] = {},
    listeners: Iterable[Listener] = (),
    environ: Mapping[str, str] = os.environ,
) -> Proof:
    """Find out whether what HEAD adds since `base` is proven by its tests. No model is used."""
    from agent.wiring.proving import claim_of_head, note_uncommitted, prove_claim

    with open_repository(Path(checkout).absolute()) as repo:
        claim, loaded = claim_of_head(repo, base, kind, expect_changes, red_tests, check_command, settings)
        return note_uncommitted(prove_claim(repo, claim, loaded, Journal(listeners=listeners), environ=environ), repo)


def review_change(
    base: str,
    issue: str,
    *,
    out: str | Path,
    checkout: str | Path = ".",
    kind: ProofKind = ProofKind.FEATURE,
    expect_changes: Sequence[str] = (),
    red_tests: Sequence[str] = (),
    check_command: str | None = None,
    settings: Mapping[str, object] = {},
    listeners: Sequence[Listener] = (),
    environ: Mapping[str, str] = os.environ,
) -> Result:
    """Prove what HEAD adds since `base`, then have it tested independently and reviewed against the issue's text."""
    from agent.llm.access import find_access
    from agent.pipeline.reviewer import warnings_for_review
    from agent.triggers.text import task_from_text
    from agent.wiring.proving import claim_of_head, note_uncommitted, prove_claim
    from agent.wiring.reviewing import review_proved_change

    with open_repository(Path(checkout).absolute()) as repo:
        # The branch that is checked out is the change itself, and its name could tell the tester of the fix.
        task = task_from_text(issue, repo).model_copy(update={"target": base})
        claim, loaded = claim_of_head(repo, base, kind, expect_changes, red_tests, check_command, settings)
        claim = replace(claim, allows_rewrites=task.allows_rewrites(claim.kind))
        find_access(loaded, environ)  # A missing key is said before the proof, which may take minutes.
        suites: list[Suite] = []
        proof = prove_claim(repo, claim, loaded, Journal(listeners=listeners), environ=environ, on_suites=suites.extend)
        proof, folder = note_uncommitted(proof, repo), ResultFolder(Path(out))
        warnings = warnings_for_review(repo, task, proof, loaded)
        return review_proved_change(
            task, proof, warnings, suites, loaded, repo, folder, environ=environ, listeners=listeners
        )


def run_gates(
    base: str | None = None,
    *,
    checkout: str | Path = ".",
    staged: bool = False,
    only: Collection[str] = (),
    waivers: Sequence[Waiver] = (),
    settings: Mapping[str, object] = {},
    environ: Mapping[str, str] = os.environ,
) -> GateReport:
    """Run the gates on what HEAD adds since `base`, or on what is staged. No model is used."""
    from agent.pipeline import gating

    if not base and not staged:
        raise BadInput("Say what to check: give a base, or `staged=True`.")
    if unknown := sorted(set(only) - set(gating.GATES)):
        raise BadInput(f"There is no gate {unknown[0]!r}. The gates are {', '.join(gating.GATES)}.")
    with open_repository(Path(checkout).absolute()) as repo:
        fork = repo.merge_base(base, "HEAD") if base else repo.lookup("HEAD") or repo.empty_tree()
        head = gating.staged_tree(repo) if staged else repo.resolve("HEAD")
        trusted = repo.resolve(base) if base else fork
        loaded = settings_at(repo, trusted, settings)
        gates = [gate for gate in only or gating.GATES if gate != "own" or loaded.own_gates]
        reported = partial(_dependencies_on_github, fork, head, environ)
        findings = gating.run_gates(
            repo, fork, head, loaded, waivers=waivers, reported=reported, only=gates, environ=environ, trusted=trusted
        )
        return GateReport(fork, head, gates, findings, [] if staged else repo.uncommitted())


def _dependencies_on_github(base: str, head: str, environ: Mapping[str, str]) -> Mapping[Dependency, Facts]:
    if not (environ.get("GITHUB_REPOSITORY") and (environ.get("GITHUB_TOKEN") or environ.get("GH_TOKEN"))):
        return {}
    from agent.hosts.github.client import connect_github
    from agent.hosts.github.dependencies import reported_dependencies

    return reported_dependencies(connect_github(environ), base, head)
