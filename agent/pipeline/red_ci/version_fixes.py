"""Fixes for dependencies that need no model: a renewed lock file, and a cap below a release that broke the project."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.domain.diagnosis import Failure, Kind, PackageChange, RedRun
from agent.domain.proof import ProofKind
from agent.domain.result import Description, Outcome
from agent.install.environments import TreeEnvironments, environments_of
from agent.install.installer import NotSupplied
from agent.pipeline.red_ci.answers import narrowed_to, take_on
from agent.pipeline.red_ci.autofix import propose
from agent.pipeline.red_ci.versions import capped, packages_of
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Ending, StopRun
from agent.text import listed
from agent.tools.textfile import TextFile
from agent.triage.packages import dependency_of

# The first lets in the old line's later fixes. Only the second is sure, if several releases lie between the two.
_CAPS = ("<{new}", "<={old}")
_NO_ADAPTATION = (
    Outcome.DIAGNOSED,
    Outcome.UNPROVEN,
    Outcome.BLOCKED,
    Outcome.REJECTED,
    Outcome.GAVE_UP,
    Outcome.STUCK,
)


def has_version_fix(failures: Sequence[Failure]) -> bool:
    return any(failure.stale_locks for failure in failures) or bool(packages_of(failures, Kind.ENVIRONMENT))


def renew_locks(run: TaskRun, red: RedRun, failures: Sequence[Failure]) -> Ending:
    """Have the project's own package manager bring its lock files up to date, and prove the result."""
    environments, start = environments_of(run.services.workspace), run.task.start
    stale = [failure for failure in failures if failure.stale_locks]
    locks = listed(list(dict.fromkeys(path for failure in stale for path in failure.stale_locks)))
    by_hand = Ending(Outcome.DIAGNOSED, f"Renew {locks} with the project's package manager, and commit the result.")
    try:
        tree = environments and environments.renew_locks(run.repo.empty_tree(), start)
    except NotSupplied as why:
        run.warn("fixer", str(why))
        return by_hand
    if not tree or tree == run.repo.tree_of(start):
        return by_hand
    description = Description(
        title=f"Renew {locks}",
        cause=f"{red.workflow} is red on {red.branch}, because {locks} disagrees with its manifest.",
        change="The project's package manager renewed it, and no manifest changed. No model took part.",
    )
    return propose(narrowed_to(run, stale), tree, description, ProofKind.DEPENDENCY) or by_hand


def adapt_or_cap(run: TaskRun, failures: Sequence[Failure], adapt: Callable[[], Ending]) -> Ending:
    """Adapt the code. Where a new release is the cause and that comes to nothing, cap the version instead."""
    broken = [failure for failure in failures if failure.kind is Kind.ENVIRONMENT and failure.packages]
    environments = environments_of(run.services.workspace)
    if not (broken and environments):
        return adapt()
    try:
        ending = adapt()
    except StopRun as stop:
        ending = Ending(stop.outcome, stop.message, stop.questions)
    return (ending.outcome in _NO_ADAPTATION and _cap(run, environments, broken)) or ending


def _cap(run: TaskRun, environments: TreeEnvironments, failures: Sequence[Failure]) -> Ending | None:
    packages = packages_of(failures, Kind.ENVIRONMENT)
    for form in _CAPS:
        caps = [(package, form.format(old=package.old, new=package.new)) for package in packages]
        written = listed([f"{package.name}{cap}" for package, cap in caps])
        tree = _capped_tree(run, environments, caps)
        if tree is None:
            run.warn("fixer", f"No manifest declares what is to be capped. Add {written} to one.")
            return None
        description = Description(
            title=f"Cap {written}",
            cause=f"No commit broke it: a new release did, {listed(packages)}.",
            change=f"Asks for {written}, until the code is adapted to the new release. No model took part.",
        )
        fixing = take_on(run, failures, for_model=False)
        if ending := propose(fixing, tree, description, fixing.task.kind or ProofKind.RED_TEST):
            return ending
    return None


def _capped_tree(run: TaskRun, environments: TreeEnvironments, caps: Sequence[tuple[PackageChange, str]]) -> str | None:
    repo, start, files = run.repo, run.task.start, dict[str, bytes]()
    for package, cap in caps:
        key = dependency_of(package).package
        for path in {each.manifest for each in environments.declared(start) if each.dependency.package == key}:
            if file := TextFile.decode(files.get(path) or repo.read(start, path) or b""):
                files[path] = replace(file, text=capped(path, file.text, dependency_of(package), cap)).encode()
    tree = repo.with_files(start, files)
    if tree == repo.tree_of(start):
        return None
    try:
        tree = environments.renew_locks(start, tree, permitted=True)
    except NotSupplied as why:
        run.warn("fixer", str(why))
    environments.allow(tree)
    return tree
