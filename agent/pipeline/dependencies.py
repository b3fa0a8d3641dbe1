"""The model's changes to dependencies: its requests for packages, and the lock files that must follow its manifests."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from agent.install.environments import TreeEnvironments, environments_of
from agent.install.installer import NotSupplied, TreeEnvironment
from agent.journal.events import Entry, ToolCalled
from agent.pipeline.gating import why_not_allowed
from agent.testing.suites import Suite
from agent.text import listed
from agent.tools.packages import AddPackage
from agent.tools.working_copy import RunServices
from gates.license.dependency import Dependency

# Each name that is asked for leaves the machine, so there are few.
MAX_FETCHES = 10


class PackageSupplier:
    def __init__(self, services: RunServices, trusted: str, environ: Mapping[str, str]) -> None:
        """`trusted` is the commit whose `.npmrc` and licence count."""
        self._services, self._trusted, self._environ = services, trusted, environ
        self._environments = environments_of(services.workspace) or TreeEnvironments(
            services.workspace, services.settings, services.journal, [services.start], trusted=trusted, environ=environ
        )
        self._fetches = 0
        self._lock = threading.Lock()

    def supply(self, name: str, extras: Sequence[str], tree: str, suites: Sequence[Suite] = ()) -> str:
        """Install what a tree declares, which must include this package, and say what came. Raises NotSupplied."""
        declared = (each.dependency for each in self._environments.declared(tree))
        if not (
            wanted := next(
                (each for each in declared if each.package == Dependency(each.ecosystem, name).package), None
            )
        ):
            raise NotSupplied(f"No manifest declares {name}. Add it to the project's dependencies first.")
        if wanted.ecosystem not in ("python", "npm"):
            raise NotSupplied(f"Darner fetches Python and npm packages, and {name} is neither.")
        if lacking := sorted(set(extras) - set(wanted.extras)):
            raise NotSupplied(f"The manifest does not name the extra {listed(lacking)} of {name}. Add it there first.")
        self._count_request()
        environment = self._allow(tree)
        if environment.missing:
            raise NotSupplied(" ".join(environment.missing))
        packages = [f"{each} ({(each.license or 'no licence stated')[:40]})" for each in environment.fetched]
        installed = f"Installed {listed(packages, 20)}." if packages else f"Nothing had to be fetched for {wanted}."
        return f"{installed} Leave lock files alone: Darner renews them when you finish."

    def resume(self, history: Iterable[Entry], trees: Iterable[str]) -> None:
        """Fetch again what an interrupted run had fetched for these trees."""
        calls = (entry.event for entry in history if isinstance(entry.event, ToolCalled) and not entry.event.failed)
        if self._is_permitted and any(call.tool == AddPackage.name for call in calls):
            for tree in trees:
                self._allow(tree)

    def settle(self, tree: str) -> str:
        """Return a candidate with its lock files renewed, and install for it. What fails here, its proof reports."""
        start, permitted = self._services.start, self._is_permitted
        with suppress(NotSupplied):
            tree = self._environments.renew_locks(start, tree, permitted=permitted)
        if permitted:
            self._allow(tree)
        return tree

    @property
    def _is_permitted(self) -> bool:
        return AddPackage.tier in self._services.settings.permissions

    def _count_request(self) -> None:
        with self._lock:
            if self._fetches >= MAX_FETCHES:
                raise NotSupplied(f"A run may ask the mirror for {MAX_FETCHES} packages, and this one has.")
            self._fetches += 1

    def _allow(self, tree: str) -> TreeEnvironment:
        return self._environments.allow(tree, self._vet)

    def _vet(self, packages: Sequence[Dependency]) -> None:
        repo, settings = self._services.workspace.repo, self._services.settings
        for package in packages:
            if why := why_not_allowed(package, repo, self._trusted, settings, self._environ):
                raise NotSupplied(why)
