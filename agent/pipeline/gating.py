"""Joins the gates to the settings and to the facts that they cannot get for themselves."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence

from agent.config.gates import Gates
from agent.config.settings import Settings
from agent.pipeline.packages.asking import Machine
from agent.pipeline.packages.facts import Packages
from agent.workspace.repository import Repository
from gates import runner
from gates.change import Change
from gates.finding import Finding
from gates.git import Git, GitTree
from gates.license.dependency import Dependency, Facts
from gates.license.gate import objections
from gates.license.headers import with_own_licenses
from gates.policy import LicensePolicy, Policy, ScopePolicy, Waiver


def run_gates(
    repo: Repository,
    base: str,
    head: str,
    settings: Settings,
    *,
    waivers: Sequence[Waiver] = (),
    reported: Callable[[], Mapping[Dependency, Facts]] = dict,
    only: Collection[str] = runner.GATES,
    environ: Mapping[str, str] = os.environ,
) -> list[Finding]:
    """`settings` and `waivers` must not come from the change. `reported` is called only if a dependency changed."""

    def look_up(dependencies: Sequence[Dependency]) -> Mapping[Dependency, Facts]:
        return _packages(repo, base, settings, environ).look_up(dependencies, reported())

    change = Change.between(Git(repo.git), base, head)
    return runner.run(change, policy_of(settings.gates, waivers), look_up, only)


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
    return Packages(Machine(repo.checkout, environ), npmrc=npmrc, ask_registries=settings.gates.licenses.look_up)
