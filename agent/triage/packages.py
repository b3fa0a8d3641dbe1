"""Finds the package whose new version broke a test, by running it with the old versions put back."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import cast

from agent.domain.diagnosis import Failure, Kind, PackageChange
from agent.install.declarations import declares_packages
from agent.install.environments import TreeEnvironments
from agent.install.installer import NotSupplied
from agent.testing.describe import error_signature
from agent.testing.report import Case
from agent.text import listed
from agent.triage.executor import OutOfTime, ProbeExecutor
from agent.triage.probes import CaseState, Probe
from gates.license.dependency import Dependency, Ecosystem

# Each of these is a request to the mirror.
_MOST_DATED = 60
_MOST_LIKELY = 2
_EXACT = re.compile(r"v?\d[\w.!+-]*")

PassesWith = Callable[[tuple[PackageChange, ...]], bool]
"""Tells whether the failure is gone with these packages at their old versions."""


def is_mentioned(change: PackageChange, text: str) -> bool:
    name = "[-_.]".join(map(re.escape, re.split("[-_.]", change.name)))
    return bool(re.search(rf"(?i)(?<!\w){name}\b", text))


def clues_in(failure: Failure) -> str:
    """Return the text that may name the package: the error, and for a check its command, which names the tool."""
    return f"{failure.check.command}\n{failure.message}" if failure.check and not failure.id else failure.message


def fewest_to_revert(changes: Sequence[PackageChange], passes_with: PassesWith, error: str) -> list[PackageChange]:
    """Find a small set whose old versions end the failure, or none if even all of them do not."""
    named = [each for each in changes if is_mentioned(each, error)]
    tries = [*((each,) for each in named[:_MOST_LIKELY]), tuple(changes)] if changes else []
    kept = next(filter(passes_with, tries), ())
    while len(kept) > 1:
        halves = kept[: len(kept) // 2], kept[len(kept) // 2 :]
        if (half := next(filter(passes_with, halves), None)) is None:
            break
        kept = half
    return list(kept)


def dependency_of(change: PackageChange) -> Dependency:
    """Return the package at its old version."""
    return Dependency(cast("Ecosystem", change.ecosystem), change.name, change.old)


class PackageSearch:
    """Names the packages behind the failures of one commit."""

    def __init__(self, lab: ProbeExecutor, environments: TreeEnvironments, base: str, head: str) -> None:
        self._lab = lab
        self._environments = environments
        self._base = base
        self._head = head
        self._installed = cache(lambda tree: {each.package: each for each in environments.installed(tree)})
        self._dated = cache(self._released_since_the_base)
        self._found: dict[tuple[str, ...], list[PackageChange]] = {}

    def bumps(self, old: str, new: str) -> list[PackageChange]:
        """List what two commits declare differently, with the versions that each is tested with.

        A lock file's update moves hundreds of npm packages, so indirect ones count only if no direct one has moved.
        """
        declared = {each.dependency.package for tree in (old, new) for each in self._environments.declared(tree)}
        changes = (
            PackageChange(
                ecosystem=each.ecosystem,
                name=each.name,
                old=self._version(old, Dependency(each.ecosystem, each.name), each.old),
                new=self._version(new, Dependency(each.ecosystem, each.name), each.new),
            )
            for each in self._environments.changed(old, new)
        )
        moved = [each for each in changes if each.old != each.new]
        direct = [each for each in moved if dependency_of(each).package in declared]
        return direct + [each for each in moved if each not in direct and not (direct and each.ecosystem == "npm")]

    def explain(self, failure: Failure, probe: Probe, logged: Sequence[PackageChange] = ()) -> Failure:
        """Add the packages to a verdict. `logged` is what CI's logs say has changed since the base's green run."""
        with suppress(OutOfTime):
            if failure.kind is Kind.REGRESSION and failure.culprit:
                return self._of_bump(failure, probe, failure.culprit)
            if failure.kind is Kind.ENVIRONMENT:
                return self._of_release(failure, probe, logged or self._dated())
        return failure

    def _version(self, tree: str, package: Dependency, declared: str | None) -> str:
        """An exact declaration speaks for itself. A range stands for whatever was installed."""
        if declared is None or _EXACT.fullmatch(declared):
            return declared or ""
        return self._installed(tree).get(package.package, package).version or declared or "any"

    def _of_bump(self, failure: Failure, probe: Probe, culprit: str) -> Failure:
        parent = self._lab.repo.lookup(f"{culprit}^") or self._base
        if not (bumps := self.bumps(parent, culprit)):
            return failure
        if found := self._search(failure, probe, bumps):
            why = f"The cause is {listed(found)}: with the old version it passes."
        elif all(declares_packages(change.path) for change in self._lab.repo.changes(parent, culprit)):
            found, why = bumps, f"That commit changes only manifests and lock files, which move {listed(bumps)}."
        else:
            return failure
        return failure.model_copy(update={"packages": found, "why": f"{failure.why} {why}"})

    def _of_release(self, failure: Failure, probe: Probe, newer: Sequence[PackageChange]) -> Failure:
        if found := self._search(failure, probe, newer):
            why = (
                f"No commit did it: a new release did, {listed(found)}. It fails here on the base too, and passes "
                f"with {listed([f'{each.name} {each.old}' for each in found])}."
            )
            return failure.model_copy(update={"packages": found, "why": why})
        unshown = f" These are newer than in the green run, but none was shown to be the cause: {listed(newer)}."
        return failure.model_copy(update={"why": failure.why + unshown}) if newer else failure

    def _search(self, failure: Failure, probe: Probe, changes: Sequence[PackageChange]) -> list[PackageChange]:
        exact = [each for each in changes if each.ecosystem in ("python", "npm") and _EXACT.fullmatch(each.old)]
        test = Case(failure.id or probe.name, failure.name, failure.classname, file=failure.file)
        # A file that did not load has no result of its own once it does.
        test.failed_to_load = failure.failed_to_load
        # Failures with one error share a search.
        key = (error_signature(replace(test, message=failure.message)), *map(str, exact))
        if key not in self._found:
            self._found[key] = fewest_to_revert(exact, partial(self._passes, probe, test), clues_in(failure))
        return self._found[key]

    def _passes(self, probe: Probe, test: Case, changes: tuple[PackageChange, ...]) -> bool:
        if not self._lab.seconds_left:
            raise OutOfTime
        tree = self._environments.with_versions(self._head, list(map(dependency_of, changes)))
        is_installed = not self._environments.of(tree).missing
        return is_installed and self._lab.run(probe, tree, [test]).state_of(test) is CaseState.PASSED

    def _released_since_the_base(self) -> list[PackageChange]:
        """Where the logs name no versions, take those that were the newest when the base was committed."""
        then = datetime.fromisoformat(self._lab.repo.git("log", "-1", "--format=%cI", self._base).decode().strip())
        changes = []
        for package in list(self._installed(self._head).values())[:_MOST_DATED]:
            with suppress(NotSupplied, ValueError):
                releases = self._environments.releases(package)
                place = [each.version for each in releases].index(package.version or "")
                older = [
                    each.version
                    for each in releases[: place + 1]
                    if each.published and each.published <= then and re.fullmatch(r"[\d.]+", each.version)
                ]
                if older and (published := releases[place].published) and published > then:
                    versions = {"old": older[-1], "new": releases[place].version}
                    changes.append(PackageChange(ecosystem=package.ecosystem, name=package.name, **versions))
        return changes
