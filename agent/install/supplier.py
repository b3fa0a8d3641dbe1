"""Answers the model's request for a package.

A package is shown only to copies whose tree declares it. So the base is tested without it, and a change that uses it
without declaring it fails its proof, as it would fail in CI.
"""

import os
import re
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from agent.errors import BadSettings, SandboxFailed
from agent.install.installer import Declared, InstallContext, Installer, NotSupplied
from agent.install.mirror_proxy import Relay, open_relay
from agent.install.npm import NpmInstaller, read_config
from agent.install.python import PythonInstaller
from agent.journal.events import Entry, Notice, ToolCalled
from agent.pipeline.gating import why_not_allowed
from agent.registries.host_tools import HostTools, NoAnswer
from agent.registries.python import PythonRegistry
from agent.testing.suites import Suite
from agent.tools.packages import AddPackage
from agent.tools.working_copy import RunServices
from agent.workspace.workspace import open_workspace
from gates.license.dependency import Dependency
from gates.license.manifests import Unreadable, is_lock_file, is_manifest, read_dependencies
from gates.text import decode

# Each name that is asked for leaves the machine, so there are few.
MAX_FETCHES = 10
MAX_SECONDS = 300
_NAME = r"(@\w[\w.~-]*/)?\w[\w.~-]*"


class PackageSupplier:
    def __init__(self, services: RunServices, trusted: str, environ: Mapping[str, str]) -> None:
        """`trusted` is the commit whose `.npmrc` and licence count."""
        self._services, self._trusted, self._environ = services, trusted, environ
        self._repo = services.workspace.repo
        self._declared_in = lru_cache(maxsize=256)(self._read_manifests)
        self._supplied: dict[tuple[Declared, tuple[str, ...]], str] = {}
        self._fetches = 0
        self._lock = threading.Lock()

    def supply(self, name: str, extras: Sequence[str], tree: str, suites: Sequence[Suite] = ()) -> str:
        wanted = self._declaration(name, tree)
        key = (wanted, tuple(extras))
        with self._lock:
            if key not in self._supplied:
                self._supplied[key] = self._fetch(wanted, extras, suites or self._services.suites)
            return self._supplied[key]

    def resume(self, history: Iterable[Entry], trees: Iterable[str]) -> None:
        """Fetch again what an interrupted run had fetched for these trees."""
        calls = [entry.event for entry in history if isinstance(entry.event, ToolCalled) and not entry.event.failed]
        requests = [AddPackage.model_validate(call.arguments) for call in calls if call.tool == AddPackage.name]
        for tree in trees if AddPackage.tier in self._services.settings.permissions else ():
            for request in requests:
                with suppress(NotSupplied):
                    self.supply(request.package, request.extras, tree)

    def _declaration(self, name: str, tree: str) -> Declared:
        found = [
            each
            for each in self._declared_in(tree)
            if each.dependency.package == Dependency(each.dependency.ecosystem, name).package
        ]
        if not found:
            raise NotSupplied(f"No manifest declares {name}. Add it to the project's dependencies first.")
        before = self._declared_in(self._repo.tree_of(self._services.start))
        wanted = min(found, key=lambda each: each in before)
        if not (wanted.dependency.from_registry and re.fullmatch(_NAME, name, re.ASCII)):
            raise NotSupplied(f"{wanted.manifest} takes {name} from an address of its own. Only the mirror is used.")
        return wanted

    def _read_manifests(self, tree: str) -> list[Declared]:
        found = []
        for path in self._repo.list_files(tree):
            if is_manifest(path) and not is_lock_file(path):
                with suppress(Unreadable):
                    text = decode(self._repo.read(tree, path) or b"")
                    found += [Declared(dependency, path) for dependency in read_dependencies(path, text)]
        return found

    def _fetch(self, wanted: Declared, extras: Sequence[str], suites: Sequence[Suite]) -> str:
        installer = self._installer(wanted.dependency, suites)
        if self._fetches >= MAX_FETCHES:
            raise NotSupplied(f"A run may ask the mirror for {MAX_FETCHES} packages, and this one has.")
        self._fetches += 1
        with open_relay(installer.listing) as relay:
            try:
                packages = self._fetch_through(relay, installer, wanted, extras)
            except (NotSupplied, BadSettings, SandboxFailed) as error:
                raise NotSupplied(f"{wanted.dependency} was not added. {relay.trouble or error}") from error
        if not packages:
            return f"{wanted.dependency} is installed already."
        listed = ", ".join(f"{package} ({(package.license or 'no licence stated')[:40]})" for package in packages)
        self._services.journal.append(Notice(topic="package", text=f"Fetched for {wanted.manifest}: {listed}."))
        return f"Installed {listed}. No lock file was updated: if the project has one, say so when you finish."

    def _fetch_through(
        self, relay: Relay, installer: Installer, wanted: Declared, extras: Sequence[str]
    ) -> Sequence[Dependency]:
        """Fetch in a sandbox that the model has never touched, with none of the user's variables or services."""
        services, port = self._services, relay.server_port
        bare = {"sandbox_env": {}, "sandbox_pass_env": [], "sandbox_ports": {port: f"127.0.0.1:{port}"}}
        settings = services.settings.model_copy(update=bare)
        with open_workspace(self._repo, settings, environ=self._environ) as apart, apart.copy(services.start) as copy:
            step = InstallContext(apart, copy, relay.url, lambda: min(services.seconds_left(), MAX_SECONDS), self._vet)
            if (fetched := installer.fetch(step, wanted, extras)) is None:
                return []
            services.workspace.provide(
                fetched.folder, fetched.env, places=fetched.places, when=lambda tree: wanted in self._declared_in(tree)
            )
        return fetched.packages

    def _vet(self, packages: Sequence[Dependency]) -> None:
        for package in packages:
            if why := why_not_allowed(package, self._repo, self._trusted, self._services.settings, self._environ):
                raise NotSupplied(why)

    def _installer(self, dependency: Dependency, suites: Sequence[Suite]) -> Installer:
        # Darner's own pip can say which index is configured, where the machine has no other.
        path = os.pathsep.join([self._environ.get("PATH", ""), str(Path(sys.executable).parent)])
        machine = HostTools(self._repo.checkout, {**self._environ, "PATH": path})
        if dependency.ecosystem == "python":
            try:
                return PythonInstaller(PythonRegistry(machine).indexes, [suite.command for suite in suites])
            except NoAnswer as why:
                raise NotSupplied(f"No package index is known: {why}. The job must set PIP_INDEX_URL.") from why
        if dependency.ecosystem == "npm":
            users = Path(self._environ.get("NPM_CONFIG_USERCONFIG") or machine.home / ".npmrc")
            files = [users.read_bytes() if users.is_file() else b"", self._repo.read(self._trusted, ".npmrc") or b""]
            return NpmInstaller(read_config([decode(file) for file in files], self._environ))
        raise NotSupplied(f"Darner fetches Python and npm packages, and {dependency.name} is neither.")
