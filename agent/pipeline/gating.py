"""Joins the gates to the settings and to the facts that they cannot get for themselves."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from agent.config.gates import Gates
from agent.config.settings import Settings
from agent.domain.proof import Proof
from agent.domain.task import Task
from agent.registries.facts import Packages
from agent.registries.host_tools import HostTools
from agent.workspace.filters import unfiltered_files
from agent.workspace.repository import Repository
from gates import runner
from gates.change import Change
from gates.finding import Finding
from gates.git import Git, GitTree
from gates.license.dependency import Dependency, Facts
from gates.license.gate import objections
from gates.license.headers import with_own_licenses
from gates.policy import AcceptedTest, LicensePolicy, Policy, ScopePolicy, Waiver, waive
from gates.secrets.detectors import mask

if TYPE_CHECKING:
    from agent.workspace.workspace import Workspace

# `own` stands for all of the repository's own gates.
GATES = (*runner.GATES, "own")


def run_gates(
    repo: Repository,
    base: str,
    head: str,
    settings: Settings,
    *,
    waivers: Sequence[Waiver] = (),
    reported: Callable[[], Mapping[Dependency, Facts]] = dict,
    only: Collection[str] = GATES,
    environ: Mapping[str, str] = os.environ,
    trusted: str | None = None,
    workspace: "Workspace | None" = None,
    recheck: bool = False,
    task: Task | None = None,
    proof: Proof | None = None,
) -> list[Finding]:
    """Run the gates on the change from `base` to `head`, and list their findings, the blocking ones first.

    `settings` and `waivers` must not come from the change. `reported` is called only if a dependency changed.
    Own gates take their scripts from `trusted`, or else from `base`. They run in `workspace`, or else in a new one.
    Source that is keyed on values from `task` warns, and the changed expectations that `proof` lists do not block.
    """

    def look_up(dependencies: Sequence[Dependency]) -> Mapping[Dependency, Facts]:
        return _packages(repo, base, settings, environ).look_up(dependencies, reported())

    def sandbox() -> "AbstractContextManager[Workspace]":
        from agent.workspace.workspace import open_workspace

        return nullcontext(workspace) if workspace else open_workspace(repo, settings, environ=environ)

    change = replace(
        Change.between(Git(repo.git), base, head, trusted), task=f"{task.title}\n{task.body}" if task else ""
    )
    accepted = tuple(AcceptedTest(one.test, one.file) for one in proof.changed_expectations) if proof else ()
    policy = replace(policy_of(settings.gates, waivers), accepted_tests=accepted)
    findings = runner.run(change, policy, look_up, only)
    if own := [gate for gate in settings.own_gates if "own" in only and (gate.recheck or not recheck)]:
        # Imported here, because the built-in gates need no sandbox and should start fast.
        from agent.extensions.own_gates import check

        for finding in check(own, change, base, head, trusted or base, sandbox):
            findings.append(waive(replace(finding, message=mask(finding.message)), policy.waivers))
    return sorted(findings, key=lambda finding: not finding.blocking)


def why_not_allowed(
    dependency: Dependency, repo: Repository, base: str, settings: Settings, environ: Mapping[str, str] = os.environ
) -> str | None:
    """What would block a change that adds this one package, or None if nothing would."""
    facts = _packages(repo, base, settings, environ).look_up([dependency])[dependency]
    policy = with_own_licenses(policy_of(settings.gates).license, GitTree(Git(repo.git), base))
    return next((message for _, message, blocking in objections(dependency, facts, policy) if blocking), None)


def policy_of(gates: Gates, waivers: Sequence[Waiver] = ()) -> Policy:
    standing = (Waiver(entry.rule, entry.reason, "the settings", entry.paths) for entry in gates.waivers)
    return Policy(
        scope=ScopePolicy(
            gates.protected_paths, gates.allowed_paths, gates.max_files, gates.max_added_lines, gates.max_file_kb
        ),
        license=LicensePolicy(gates.licenses.allow, gates.licenses.deny, gates.licenses.unknown == "block"),
        semgrep_rules=gates.semgrep_rules,
        waivers=(*standing, *waivers),
    )


def _packages(repo: Repository, base: str, settings: Settings, environ: Mapping[str, str]) -> Packages:
    npmrc = repo.read(base, ".npmrc") or b""
    return Packages(HostTools(repo.checkout, environ), npmrc=npmrc, ask_registries=settings.gates.licenses.look_up)


def own_findings(findings: list[Finding], task: Task, repo: Repository, tree: str) -> list[Finding]:
    """Keep a run to what it wrote itself.

    People answer for their own commits, so findings in files that a review round did not touch do not block.
    Their git ran the repository's filters and Darner's did not, so only a run's files are checked for that.
    """
    findings = [*unfiltered_files(repo, task.start, tree), *findings]
    if task.round is None:
        return findings
    touched = {path for change in repo.changes(task.start, tree) for path in (change.path, change.old_path)}
    return [each if not each.path or each.path in touched else replace(each, blocking=False) for each in findings]


def staged_tree(repo: Repository) -> str:
    """Write the tree that `git commit` is about to record, from a copy of the index, so the user's stays as it is."""
    # `git commit -a` and `git commit PATH` hand their hooks an index of their own.
    source = Path(os.environ.get("GIT_INDEX_FILE") or (repo.user.git_dir or repo.checkout) / "index")
    with repo.index(None) as index:
        if source.exists():
            shutil.copyfile(source, index.path)
            for shared in source.parent.glob("sharedindex.*"):
                shutil.copy2(shared, repo.git_dir)
        return index.write()
