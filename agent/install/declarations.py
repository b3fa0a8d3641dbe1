"""What a tree's manifests and lock files ask for, and how that differs from other trees."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

from agent.config.yamlfile import read_yaml
from agent.errors import BadInput
from gates.license.dependency import Dependency, Ecosystem
from gates.license.manifests import Unreadable, is_lock_file, is_manifest, read_dependencies
from gates.manifests import load, table_at

PINS = ".darner-requirements.txt"
"""Darner's own file in a tree that it makes for an experiment. Its versions overrule every manifest."""
PNPM_WORKSPACE = "pnpm-workspace.yaml"

_ECOSYSTEMS: dict[Ecosystem, str] = {
    "npm": r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-.*",
    "cargo": r"Cargo\..*",
    "go": r"go\.(mod|sum)",
    "maven": r"pom\.xml|build\.gradle.*",
}
# Manifests in these folders are data for the tests, or another project's.
_NOT_THE_PROJECTS = re.compile(
    r"(^|/)((_*fixtures?_*|testdata|examples?|samples?|templates?|vendor|node_modules|third_party)/"
    r"|(_*tests?_*|spec)/(?!requirements/)[^/]+/)"
)


@dataclass(frozen=True)
class Declared:
    """A dependency, and the manifest that asks for it."""

    dependency: Dependency
    manifest: str

    @property
    def name(self) -> str:
        return self.dependency.package[1]


@dataclass(frozen=True)
class ManifestFile:
    """A manifest or a lock file, as one tree has it."""

    path: str
    text: str

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_lock(self) -> bool:
        return is_lock_file(self.path)

    @property
    def ecosystem(self) -> Ecosystem:
        return next((name for name, files in _ECOSYSTEMS.items() if re.fullmatch(files, self.name)), "python")

    @property
    def dependencies(self) -> Sequence[Dependency]:
        return self._parsed[0]

    @property
    def error(self) -> str:
        """Why it cannot be read, if it cannot."""
        return self._parsed[1]

    @cached_property
    def entries(self) -> frozenset[tuple[object, ...]]:
        """Each dependency's name, with all that decides what is installed for it."""
        return frozenset(
            (each.package[1], each.version, each.range, each.extras, each.marker, each.source)
            for each in self.dependencies
        )

    @cached_property
    def _parsed(self) -> tuple[list[Dependency], str]:
        try:
            return (_catalogs(self) if self.name == PNPM_WORKSPACE else read_dependencies(self.path, self.text)), ""
        except Unreadable as error:
            return [], str(error)


Manifests = Mapping[str, ManifestFile]
"""All of one tree's, by path."""


@dataclass(frozen=True)
class Wanted:
    """What one project in a tree asks for, where that differs from the trees that it is compared with."""

    ecosystem: Ecosystem
    folder: str
    """Where its lock file and its installed packages are; empty for the repository's top."""
    files: tuple[ManifestFile, ...]
    """The files that differ, and the project's lock files."""
    changed: frozenset[str]
    """The packages whose declaration differs."""
    removed: frozenset[str] = frozenset()
    """Those of them that the base declares, and no manifest of this tree does."""
    compared_with: tuple[ManifestFile, ...] = ()
    """The files that differ, as the other trees have them. One that a tree lacks is empty."""

    @cached_property
    def direct(self) -> list[Declared]:
        return [Declared(each, file.path) for file in self.files if not file.is_lock for each in file.dependencies]

    @cached_property
    def locked(self) -> list[Declared]:
        return [Declared(each, file.path) for file in self.files if file.is_lock for each in file.dependencies]

    @property
    def key(self) -> object:
        """A value that is equal for two trees which need the same installation."""
        own, others = (
            frozenset((file.path, file.entries) for file in files) for files in (self.files, self.compared_with)
        )
        return self.ecosystem, self.folder, self.changed, own, others

    def described(self, names: Collection[str]) -> list[str]:
        """Name these packages, each with the version that is asked for."""
        found = {each.name: str(each.dependency) for each in (*self.locked, *self.direct) if each.name in names}
        return [found.get(name, name) for name in sorted(names)]


class VersionChange(NamedTuple):
    """A package that two trees declare differently. Each side is a version or a range, or None if it is absent."""

    ecosystem: Ecosystem
    name: str
    old: str | None
    new: str | None


def declares_packages(path: str) -> bool:
    """Tell whether a file says what the project needs installed."""
    is_known = is_manifest(path) or posixpath.basename(path) == PNPM_WORKSPACE
    return is_known and not _NOT_THE_PROJECTS.search(path)


def find_wanted(own: Manifests, others: Sequence[Manifests], venvs: Collection[str] = ()) -> list[Wanted]:
    """List the projects whose files differ from those of any other tree, the first of which is the base.

    `venvs` are the folders that have a virtual environment of their own.
    """
    projects: dict[tuple[Ecosystem, str], dict[str, set[str]]] = {}
    for other in others:
        for file, names in _differences(own, other):
            project = projects.setdefault((file.ecosystem, _project_folder(file, own, venvs)), {})
            project.setdefault(file.path, set()).update(names)
    found = []
    for (ecosystem, folder), paths in sorted(projects.items()):
        alike = [file for file in own.values() if file.ecosystem == ecosystem]
        files = tuple(file for file in alike if file.path in paths or (file.is_lock and file.folder == folder))
        if files:
            changed = frozenset(name for names in paths.values() for name in names)
            before = _names(others[0][path] for path in paths if path in others[0])
            theirs = {other.get(path) or ManifestFile(path, "") for other in others for path in paths}
            removed = (changed & before) - _names(alike)
            found.append(Wanted(ecosystem, folder, files, changed, removed, tuple(theirs.difference(files))))
    return found


def version_changes(old: Manifests, new: Manifests) -> list[VersionChange]:
    """List the packages that two trees declare differently. A lock file's version is preferred to a range."""
    found: dict[tuple[Ecosystem, str], VersionChange] = {}
    for file, names in sorted(_differences(new, old), key=lambda each: each[0].is_lock):
        before, after = _versions(old.get(file.path)), _versions(new.get(file.path))
        for name in names:
            found[file.ecosystem, name] = VersionChange(file.ecosystem, name, before.get(name), after.get(name))
    return [found[key] for key in sorted(found)]


def is_same_declaration(one: Dependency, other: Dependency) -> bool:
    return astuple(one) == astuple(other)


def _differences(own: Manifests, other: Manifests) -> Iterator[tuple[ManifestFile, set[str]]]:
    """Yield each file that differs, with the names of the packages that it declares differently."""
    for path in sorted({*own, *other}):
        mine, theirs = (files.get(path) or ManifestFile(path, "") for files in (own, other))
        if mine.text != theirs.text:
            yield mine, {str(entry[0]) for entry in mine.entries ^ theirs.entries}


def _project_folder(file: ManifestFile, files: Manifests, venvs: Collection[str]) -> str:
    """Find the nearest folder that installs for this file: its own, or that of the workspace around it."""
    parts = file.folder.split("/") if file.folder else []
    for folder in ("/".join(parts[:length]) for length in range(len(parts), -1, -1)):
        beside = [each for each in files.values() if each.folder == folder and each.ecosystem == file.ecosystem]
        has_lock = any(each.is_lock for each in beside)
        if file.ecosystem == "npm":
            if (has_lock and folder == file.folder) or any(map(_names_workspaces, beside)):
                return folder
        elif has_lock or (file.ecosystem == "python" and folder in venvs):
            return folder
    return "" if file.ecosystem == "python" else file.folder


def _names_workspaces(file: ManifestFile) -> bool:
    return file.name == PNPM_WORKSPACE or (file.name == "package.json" and "workspaces" in load(file.path, file.text))


def _names(files: Iterable[ManifestFile]) -> set[str]:
    return {each.package[1] for file in files for each in file.dependencies}


def _versions(file: ManifestFile | None) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for each in file.dependencies if file else ():
        found.setdefault(each.package[1], set()).add(each.version or each.range or each.source or "*")
    return {name: ", ".join(sorted(versions)) for name, versions in found.items()}


def _catalogs(file: ManifestFile) -> list[Dependency]:
    """Read the ranges that pnpm's `catalog:` stands for."""
    try:
        document = read_yaml(file.text.encode(errors="replace"), file.name)
    except BadInput as error:
        raise Unreadable(str(error)) from error
    tables = [table_at(document, "catalog"), *map(table_at, table_at(document, "catalogs").values())]
    return [Dependency("npm", str(name), range=str(wanted)) for table in tables for name, wanted in table.items()]
