"""Decides what each tree is tested with. The workspace asks here before every command."""

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import requests

from agent.config.settings import Settings
from agent.errors import BadSettings
from agent.install.caches import cached_environment
from agent.install.declarations import PINS, Declared, VersionChange, Wanted, is_same_declaration, version_changes
from agent.install.fetch_tree import tree_for_fetching
from agent.install.fetching import NOT_PERMITTED, Fetcher
from agent.install.installer import (
    FetchSandbox,
    NotSupplied,
    Release,
    TreeEnvironment,
    Vet,
    cannot_install,
    own_address,
)
from agent.install.managers import find_locks
from agent.install.npm import NodeModules, node_environment
from agent.install.python import find_sites, python_environment
from agent.install.submodules import Submodules
from agent.install.tree_manifests import TreeManifests
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.project.read import find_suites
from agent.text import listed
from agent.workspace.layout import Layer
from agent.workspace.workspace import Workspace
from gates.license.dependency import Dependency
from gates.manifests import load, table_at

_FETCHED = ("python", "npm")
_NPM_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")


class LockState(NamedTuple):
    """Whether a lock file agrees with its manifests."""

    path: str
    tool: str
    # How it disagrees; or, if it could not be `checked`, why not.
    problem: str = ""
    checked: bool = True
    # Why Darner could not renew it, if it tried.
    not_renewed: str = ""


class TreeEnvironments:
    """Attaches itself to a workspace, whose copies then get the packages and submodules that their trees declare.

    Only what a tree declares differently from the base, the start or the checkout is looked at: for the rest, the job
    has installed what CI tests with.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        journal: Journal,
        commits: Sequence[str],
        *,
        from_fork: bool = False,
        trusted: str | None = None,
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        """`commits` are the base, then those under test. `trusted` has the package managers' configuration."""
        self._repo = repo = workspace.repo
        self._settings, self._journal, self._trusted = settings, journal, trusted or commits[0]
        self._head = repo.tree_of(repo.lookup("HEAD") or commits[0])
        self._references = list(dict.fromkeys([*map(repo.tree_of, commits), self._head]))
        is_restricted = from_fork and "network" not in settings.permissions
        self._manifests = TreeManifests(repo, [self._trusted, *(commits[:1] if is_restricted else commits)])
        self._fetcher = Fetcher(repo, settings, self._trusted, environ)
        self._submodules = Submodules(workspace)
        self._by_tree = {repo.empty_tree(): TreeEnvironment()}
        self._by_need: dict[tuple[object, bool], TreeEnvironment] = {}
        self._lock_states: dict[tuple[object, ...], LockState] = {}
        self._not_renewed: dict[tuple[object, ...], str] = {}
        self._installing = threading.Lock()
        workspace.layers_of = self

    def __call__(self, tree: str) -> Sequence[Layer]:
        return self.of(tree).layers

    def close(self) -> None:
        self._fetcher.close()

    def of(self, tree: str) -> TreeEnvironment:
        """Return what the copies of a tree or commit get. What it lacks is installed first, where that is permitted."""
        tree = tree if tree in self._by_tree else self._repo.tree_of(tree)
        if (known := self._by_tree.get(tree)) is None:
            known = self._by_tree[tree] = self._prepare(tree, None)
        return known

    def allow(self, tree: str, vet: Vet = lambda _packages: None) -> TreeEnvironment:
        """Install for a tree that no trusted person wrote. What failed before is tried again."""
        tree = self._repo.tree_of(tree)
        environment = self._prepare(tree, vet)
        if not environment.missing:
            self._manifests.grant(tree)
        self._by_tree = {key: each for key, each in self._by_tree.copy().items() if not each.missing}
        self._by_tree[tree] = environment
        return environment

    def declared(self, tree: str) -> list[Declared]:
        """List what a tree's manifests ask for, without its lock files."""
        files = self._manifests.of(self._repo.tree_of(tree)).values()
        return [Declared(each, file.path) for file in files if not file.is_lock for each in file.dependencies]

    def changed(self, old: str, new: str) -> list[VersionChange]:
        """List the packages that two trees declare differently."""
        old, new = map(self._repo.tree_of, (old, new))
        differ = self._manifests.differences(new, [old])[0]
        return version_changes(self._manifests.of(old), self._manifests.of(new)) if differ else []

    def installed(self, tree: str) -> list[Dependency]:
        """List a tree's Python and npm dependencies, direct ones first, with the versions that its tests see."""
        declared = self.declared(tree)
        names = [each.name for each in declared if each.dependency.ecosystem == "python"]
        found: list[Dependency] = []
        with suppress(NotSupplied), self._sandbox(tree, "python", may_fetch=False) as box:
            site = find_sites(box, "", self._test_commands)[0]
            found += [Dependency("python", name, site.installed[name].version) for name in site.with_their_needs(names)]
        modules = NodeModules(self._repo.checkout, "", self._manifests.of(self._repo.tree_of(tree)))
        for each in (each for each in declared if each.dependency.ecosystem == "npm"):
            found += [Dependency("npm", each.name, version) for version in sorted(modules.seen_from(each))[:1]]
        laid_over = {each.package: replace(each, license=None) for each in self.of(tree).fetched}
        return list(({each.package: each for each in found} | laid_over).values())

    def releases(self, dependency: Dependency) -> list[Release]:
        """List a package's releases on the mirror, lowest version first. Raises NotSupplied."""
        try:
            return self._fetcher.index(dependency.ecosystem).releases(dependency.package[1])
        except (requests.RequestException, ValueError) as error:
            raise NotSupplied(f"The mirror gives no list of the releases of {dependency.name}.") from error

    def with_versions(self, tree: str, packages: Sequence[Dependency]) -> str:
        """Return a tree for an experiment: its copies have these exact versions, unless `of` says what is missing."""
        pins = "".join(f"{each.name}=={each.version}\n" for each in packages if each.ecosystem == "python")
        files = {PINS: (self._repo.read(tree, PINS) or b"") + pins.encode()} if pins else {}
        for package in (each for each in packages if each.ecosystem == "npm"):
            paths = [each.manifest for each in self.declared(tree) if each.dependency.package == package.package]
            for path in [path for path in paths if path.endswith("package.json")] or ["package.json"]:
                manifest = load(path, files.get(path) or self._repo.read(tree, path))
                section = next(
                    (name for name in _NPM_SECTIONS if package.name in table_at(manifest, name)), "dependencies"
                )
                manifest[section] = table_at(manifest, section) | {package.name: package.version}
                files[path] = json.dumps(manifest, indent=2).encode() + b"\n"
        self._manifests.grant(pinned := self._repo.with_files(tree, files))
        return pinned

    def lock_states(self, before: str, tree: str) -> list[LockState]:
        """Check the lock files of the projects whose dependencies or lock files differ from those of `before`."""
        before, tree = map(self._repo.tree_of, (before, tree))
        states: list[LockState] = []
        for wanted in self._manifests.wanted(tree, [before]):
            old = self._manifests.of(before)
            if wanted.changed or any(file.is_lock and file != old.get(file.path) for file in wanted.files):
                states += self._check(tree, wanted)
        return states

    def renew_locks(self, before: str, tree: str, *, permitted: bool = False) -> str:
        """Return the tree with its stale lock files renewed, where manifests differ from `before`. Raises NotSupplied.

        Without `permitted`, it must be one that packages may be fetched for anyway.
        """
        before, tree = map(self._repo.tree_of, (before, tree))
        manifests, files = self._manifests.of(tree), {}
        for wanted in self._manifests.wanted(tree, [before]):
            stale = {state.path for state in self._check(tree, wanted) if state.problem}
            may_fetch = permitted or wanted.ecosystem not in _FETCHED or self._manifests.may_fetch(tree, wanted.files)
            for lock, manager in (each for each in find_locks(wanted, manifests) if each[0].path in stale):
                try:
                    with self._sandbox(tree, wanted.ecosystem, may_fetch=may_fetch) as box:
                        box.require_mirror([each for each in wanted.direct if each.name in wanted.changed])
                        text = manager.renew(box, lock, manifests)
                except NotSupplied as why:
                    self._not_renewed[lock.path, *manifests.values()] = str(why)
                    raise NotSupplied(f"{lock.path} cannot be renewed. {why}") from why
                has_crlf = b"\r\n" in (self._repo.read(tree, lock.path) or b"")
                files[lock.path] = text.replace("\n", "\r\n" if has_crlf else "\n").encode()
                self._journal.append(Notice(topic="package", text=f"Renewed {lock.path} with {manager.program}."))
        if not files:
            return tree
        renewed = self._repo.with_files(tree, files)
        if not permitted:
            self._manifests.grant(renewed)
        return renewed

    def _check(self, tree: str, wanted: Wanted) -> Iterator[LockState]:
        manifests = self._manifests.of(tree)
        may_fetch = self._manifests.may_fetch(tree, wanted.files)
        for lock, manager in find_locks(wanted, manifests):
            key = lock.path, may_fetch, *manifests.values()
            if key not in self._lock_states:
                state = LockState(lock.path, manager.program)
                try:
                    with self._sandbox(tree, wanted.ecosystem, may_fetch=may_fetch) as box:
                        self._lock_states[key] = state._replace(problem=manager.disagreement(box, lock, manifests))
                except NotSupplied as why:
                    self._lock_states[key] = state._replace(problem=str(why), checked=False)
            yield self._lock_states[key]._replace(not_renewed=self._not_renewed.get((lock.path, *key[2:]), ""))

    def _prepare(self, tree: str, vet: Vet | None) -> TreeEnvironment:
        """With `vet`, packages may be fetched whoever declared them."""
        others = [each for each in self._references if each != tree]
        whole = TreeEnvironment()
        moved = self._manifests.differences(tree, others)[1]
        if moved or (self._repo.checkout / ".gitmodules").exists():
            may_fetch = all(self._manifests.is_in_history(tree, path) for path in moved)
            with self._installing:
                whole += self._submodules.environment(self._repo.entries(tree), moved, may_fetch=may_fetch)
        for wanted in self._manifests.wanted(tree, self._references):
            with self._installing:
                whole += self._install_once(tree, wanted, vet)
        return whole

    def _install_once(self, tree: str, wanted: Wanted, vet: Vet | None) -> TreeEnvironment:
        if broken := next((file for file in wanted.files if file.error and self._is_new(file.path, file.text)), None):
            return TreeEnvironment(missing=[f"{broken.path} cannot be read: {broken.error}"])
        known = self._by_need.get((wanted.key, True))
        if known and not (vet and known.missing):
            return known
        key = wanted.key, bool(vet) or self._manifests.may_fetch(tree, wanted.files)
        if vet or key not in self._by_need:
            self._by_need[key] = found = self._install(tree, wanted, vet or (lambda _: None), may_fetch=key[1])
            if found.fetched:
                packages = listed(
                    [f"{each} ({(each.license or 'no licence stated')[:40]})" for each in found.fetched], 10
                )
                files = listed([file.path for file in wanted.files])
                self._journal.append(Notice(topic="package", text=f"Fetched for {files}: {packages}."))
        return self._by_need[key]

    def _install(self, tree: str, wanted: Wanted, vet: Vet, *, may_fetch: bool) -> TreeEnvironment:
        if not wanted.changed:
            return TreeEnvironment()
        manifests, names = self._manifests.of(tree), set(wanted.changed)
        try:
            foreign = self._from_other_addresses(wanted)
            if wanted.ecosystem == "python":
                with self._sandbox(tree, "python", may_fetch=may_fetch) as box:
                    return python_environment(box, wanted, self._test_commands, vet, foreign)
            if foreign:
                return cannot_install([foreign[0].name], own_address(foreign[0]))
            if wanted.ecosystem != "npm":
                with self._fetcher.sandbox(tree) as box:
                    return cached_environment(box, wanted)
            installed = NodeModules(self._repo.checkout, wanted.folder, manifests)
            if not (names := installed.unmet(wanted)):
                return TreeEnvironment(versions=installed.report(wanted))
            if not may_fetch:
                raise NotSupplied(NOT_PERMITTED)
            with self._sandbox(tree, "npm", may_fetch=True) as box:
                return node_environment(box, wanted, manifests, installed, vet)
        except NotSupplied as why:
            return cannot_install(wanted.described(names), why)

    def _from_other_addresses(self, wanted: Wanted) -> list[Declared]:
        """List the changed packages from git or a URL. A version says nothing, so only the checkout's own will do."""
        own = [each for file in self._manifests.of(self._head).values() for each in file.dependencies if each.source]
        changed = (each for each in (*wanted.direct, *wanted.locked) if each.name in wanted.changed)
        foreign = (each for each in changed if each.dependency.source)
        return [each for each in foreign if not any(is_same_declaration(each.dependency, one) for one in own)]

    def _is_new(self, path: str, text: str) -> bool:
        """Tell whether a file that cannot be read is this tree's doing. The base's may only be unknown to Darner."""
        old = self._manifests.of(self._references[0]).get(path)
        return not (old and (old.error or old.text == text))

    def _sandbox(self, tree: str, ecosystem: str, *, may_fetch: bool) -> AbstractContextManager[FetchSandbox]:
        if ecosystem not in _FETCHED:
            return self._fetcher.sandbox(tree)
        bare = tree_for_fetching(self._repo, tree, self._manifests.of(self._repo.tree_of(tree)), self._trusted)
        return self._fetcher.sandbox(bare, ecosystem, may_fetch=may_fetch)

    @cached_property
    def _test_commands(self) -> str:
        with suppress(BadSettings):
            suites = find_suites(self._repo, self._trusted, self._settings)
            return "\n".join(f"{suite.setup}\n{suite.command}" for suite in suites)
        return ""


def environments_of(workspace: Workspace) -> TreeEnvironments | None:
    """Return what was attached to a workspace. Without it, every tree is tested with what the job installed."""
    return workspace.layers_of if isinstance(workspace.layers_of, TreeEnvironments) else None
