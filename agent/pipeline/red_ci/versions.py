"""Red CI that comes of dependencies: a stale lock file, a bump, or a new release."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from agent.domain.diagnosis import Failure, Kind, OnBase, PackageChange, RedRun, RedStep, Reproduction
from agent.install.environments import TreeEnvironments, environments_of
from agent.pipeline.run import TaskRun
from agent.text import listed
from agent.triage.decision import weigh_stale_lock
from agent.triage.packages import dependency_of
from agent.triage.release_diff import package_files, what_changed
from agent.workspace.repository import Repository
from gates.license.dependency import Dependency
from gates.license.manifests import Unreadable, read_dependencies

_MOST_EXPLAINED = 3
_SPECIFIERS = r"(?: *(?:[<>~!=]=?) *[\w.*+!-]+ *,?)*"


def stale_lock(environments: TreeEnvironments, repo: Repository, red: RedRun, step: RedStep) -> Failure | None:
    """Give the verdict on a step whose log complains of a lock file, if one really disagrees with its manifest."""
    states = partial(environments.lock_states, repo.empty_tree())
    stale = {state.path: state.problem for state in states(red.tested) if state.problem and state.checked}
    if not stale:
        return None
    then = [state for state in states(red.base) if state.path in stale and state.problem]
    on_base = OnBase.FAILED if any(state.checked for state in then) else OnBase.UNUSABLE if then else OnBase.PASSED
    kind, contrast = weigh_stale_lock(on_base, step.history)
    return Failure(
        name=step.name,
        step=step.name,
        kind=kind,
        why=f"{listed(list(stale))} disagrees with its manifest, so no re-run can pass. {contrast}",
        runs=1,
        failed_runs=1,
        message="\n".join(stale.values()),
        here=Reproduction.FAILED,
        same_error=True,
        on_base=on_base,
        stale_locks=list(stale),
    )


def packages_of(failures: Sequence[Failure], *kinds: Kind) -> list[PackageChange]:
    return list(
        {str(each): each for failure in failures if failure.kind in kinds for each in failure.packages}.values()
    )


def release_evidence(run: TaskRun, failures: Sequence[Failure]) -> dict[str, str]:
    """Tell the model each package's two versions, and what changed between them where it failed."""
    workspace, start = run.services.workspace, run.task.start
    environments, evidence = environments_of(workspace), {}
    logs = [step.log for step in run.task.red_run.steps] if run.task.red_run else []
    clues = "\n".join([*(failure.message for failure in failures if failure.packages), *logs])
    for package in packages_of(failures, Kind.REGRESSION, Kind.ENVIRONMENT)[:_MOST_EXPLAINED]:
        changed = ""
        if environments and package.old and package.new and package.ecosystem in ("python", "npm"):
            trees = environments.with_versions(start, [dependency_of(package)]), start
            old, new = (package_files(workspace, tree, package) for tree in trees)
            changed = what_changed(old, new, clues) if old and new else ""
        evidence[f"what changed in {package}"] = changed or "Its source could not be compared."
    return evidence


def undone_bumps(run: TaskRun, failures: Sequence[Failure], tree: str) -> Iterator[str]:
    """Object to a fix that changes the version of a package which the branch has bumped."""
    environments = environments_of(run.services.workspace)
    if environments and (bumps := packages_of(failures, Kind.REGRESSION)):
        changed = {Dependency(each.ecosystem, each.name).package for each in environments.changed(run.task.start, tree)}
        for bump in bumps:
            if bump.new and dependency_of(bump).package in changed:
                yield f"The branch wants {bump.name} {bump.new}. Leave its version alone, and adapt the code to it."


def capped(path: str, text: str, package: Dependency, cap: str) -> str:
    """Add a cap such as `<22` wherever this manifest declares the package. The rest of it stays byte for byte."""
    name = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", package.name)))
    if package.ecosystem == "npm":
        places = [(rf'"{re.escape(package.name)}"\s*:\s*"([^"|:/]*)(?=")', " ")]
    else:
        requirement = rf"""(?:^[ \t\ufeff]*|["']){name}(?:\[[^\]\n]*\])?({_SPECIFIERS})(?<! )(?=[ \t]*(?:[;#"'\r]|$))"""
        in_a_table = rf"""^{name} *= *(?:\{{.*?version *= *)?"([^"|]*)(?=")"""
        places = [(requirement, ","), (in_a_table, ",")]
    for pattern, separator in places:
        for found in reversed(list(re.finditer(pattern, text, re.MULTILINE | re.IGNORECASE))):
            now = "" if found[1].strip() in ("*", "latest") else found[1]
            edited = text[: found.start(1)] + separator.join(filter(None, [now, cap])) + text[found.end(1) :]
            # The name may also stand where it is no dependency, such as among the keywords.
            text = edited if _declared(path, edited) not in (None, _declared(path, text)) else text
    return text


def _declared(path: str, text: str) -> list[Dependency] | None:
    try:
        return read_dependencies(path, text.removeprefix("\ufeff"))
    except Unreadable:
        return None
