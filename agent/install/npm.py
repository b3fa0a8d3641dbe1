"""A tree's JavaScript packages, by the project's own package manager, in place of its node_modules folders."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from semantic_version import NpmSpec, Version

from agent.install.declarations import Declared, Manifests, Wanted
from agent.install.installer import FetchSandbox, NotSupplied, TreeEnvironment, Vet
from agent.install.managers import node_manager
from agent.workspace.layout import Layer
from gates.license.dependency import Dependency
from gates.license.ecosystems.npm import license_of
from gates.manifests import text_of

_MAX_MANIFEST_BYTES = 1_000_000
# Where the packages of one node_modules folder are. Links lead to pnpm's own copy, or to the project's packages.
_PACKAGES = ("[!.@]*", "@*/*")
_PLUG_AND_PLAY = re.compile(r'\["([^"]+)", \[\\\n|\["npm:([^"]+)", \{')


class NodeModules:
    """What is installed for one project. `root` stands for the repository's top."""

    def __init__(self, root: Path, folder: str, manifests: Manifests) -> None:
        self._root, self._folder = root, folder
        self.packages = {each for place in places_of(folder, manifests) for each in _packages_in(root / place)}
        self.versions: dict[str, set[str]] = {}
        for each in (*self.packages, *_plug_and_play(root / folder / ".pnp.cjs")):
            self.versions.setdefault(each.name, set()).add(each.version or "")

    def seen_from(self, declared: Declared) -> set[str]:
        """Return the version that Node finds from a manifest's folder, or else every one that is installed."""
        folder = Path(posixpath.dirname(declared.manifest))
        found = (_package(self._root / each / "node_modules" / declared.name) for each in (folder, *folder.parents))
        nearest = next((each for each in found if each and each.name == declared.name), None)
        return {nearest.version or ""} if nearest else self.versions.get(declared.name, set())

    def unmet(self, wanted: Wanted) -> set[str]:
        """Name the changed packages that are not installed as the tree declares them."""
        locked = _versions(wanted.locked)
        # A locked package that is not installed at all is for another platform.
        names = {name for name, found in self.versions.items() if found != locked.get(name, found)}
        names |= wanted.removed & self.versions.keys() if locked else self._at_the_top(wanted.removed)
        for each in wanted.direct:
            if each.name in wanted.changed and not any(fits(one, each.dependency) for one in self.seen_from(each)):
                names.add(each.name)
        return names & wanted.changed

    def report(self, wanted: Wanted) -> list[str]:
        """Name each changed package with the version that is installed."""
        found = _versions(each for each in wanted.locked if each.dependency.version in self.versions.get(each.name, ()))
        found |= {each.name: self.seen_from(each) for each in wanted.direct if each.name in wanted.changed}
        present = [f"{name} {', '.join(sorted(found[name]))}" for name in sorted(wanted.changed) if found.get(name)]
        return present + [f"{name} removed" for name in sorted(wanted.removed - self._at_the_top(wanted.removed))]

    def _at_the_top(self, names: Collection[str]) -> set[str]:
        return {name for name in names if (self._root / self._folder / "node_modules" / name).exists()}


def node_environment(
    box: FetchSandbox, wanted: Wanted, manifests: Manifests, installed: NodeModules, vet: Vet
) -> TreeEnvironment:
    """Have the package manager bring the job's node_modules up to the tree. It fetches only the difference."""
    unmet = installed.unmet(wanted)
    box.require_mirror([each for each in (*wanted.direct, *wanted.locked) if each.name in unmet])
    if not box.workspace.isolated:
        raise NotSupplied("Without a sandbox, a copy cannot get node_modules of its own. Install them yourself.")
    manager = node_manager(wanted.folder, manifests, box.workspace.repo.checkout)
    manager.install(box, wanted.folder, manifests)
    if box.attempt("test -e .pnp.cjs", folder=wanted.folder).exit_code == 0:
        raise NotSupplied("Darner cannot install for Yarn's Plug'n'Play. Have the workflow install this commit.")
    places = places_of(wanted.folder, manifests)
    saved = f'{box.inside("modules")}/"$each"'
    save = f'mkdir -p {saved} && if [ -d "$each" ]; then cp -a "$each/." {saved}; fi'
    box.run(f"for each in {shlex.join(places)}; do {save} || exit; done")
    kept = box.keep("modules")
    now = NodeModules(kept, wanted.folder, manifests)
    fetched = sorted(now.packages - installed.packages, key=str)
    vet(fetched)
    layers = [Layer(place, (kept / place,)) for place in places if (kept / place).resolve() == kept / place]
    return TreeEnvironment(tuple(layers), [], now.report(wanted), tuple(fetched))


def places_of(folder: str, manifests: Manifests) -> list[str]:
    """List the node_modules folders of a project and of the packages below it that have no lock file of their own."""
    below = [
        file for file in manifests.values() if file.ecosystem == "npm" and Path(file.folder).is_relative_to(folder)
    ]
    apart = {file.folder for file in below if file.is_lock} - {folder}
    folders = {file.folder for file in below if not any(map(Path(file.folder).is_relative_to, apart))}
    return [posixpath.join(each, "node_modules") for each in sorted({folder, *folders})]


def fits(version: str, dependency: Dependency) -> bool:
    """Tell whether a version is in a dependency's range. Any fits a tag, such as `latest`."""
    if dependency.version:
        return version == dependency.version
    with suppress(ValueError):
        return bool(NpmSpec(re.sub(r"([<>=~^]) +", r"\1", dependency.range or "*")).match(Version(version)))
    return True


def _versions(declared: Iterable[Declared]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for each in declared:
        found.setdefault(each.name, set()).add(each.dependency.version or "")
    return found


def _packages_in(modules: Path) -> Iterator[Dependency]:
    for store in modules.glob(".pnpm/*/node_modules"):
        yield from _packages_in(store)
    for folder in (folder for pattern in _PACKAGES for folder in modules.glob(pattern) if not folder.is_symlink()):
        if package := _package(folder):
            yield package
            yield from _packages_in(folder / "node_modules")


def _package(folder: Path) -> Dependency | None:
    manifest = folder / "package.json"
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        if manifest.is_file() and manifest.stat().st_size < _MAX_MANIFEST_BYTES:
            fields = json.loads(manifest.read_bytes())
            return Dependency("npm", str(fields["name"]), str(fields["version"]), license=license_of(fields))
    return None


def _plug_and_play(file: Path) -> Iterator[Dependency]:
    """Read the table that Yarn writes in place of node_modules."""
    name = ""
    for package, version in _PLUG_AND_PLAY.findall(text_of(file.read_bytes() if file.is_file() else "")):
        name = package or name
        if version:
            yield Dependency("npm", name, version)
