"""Imports in languages where a file declares its package: Java, Kotlin, C# and PHP."""

from agent.index.catalog import Catalog, group, nearest
from agent.index.facts import Import
from agent.index.languages.base import Packages

_SUFFIXES = (".java", ".kt", ".cs", ".php")


def resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    """The import names a whole package, or one of its members, or something inside a member."""
    packages = catalog.table(_packages)
    name = _dotted(imported.module)
    if whole := packages[name].used_by(path):
        return whole
    while name:
        name, _, member = name.rpartition(".")
        if found := packages[name].by_name.get(member):
            return nearest(path, found)
    return []


def same_package(catalog: Catalog, path: str) -> list[str]:
    return catalog.table(_packages)[_dotted(catalog.parsed(path).package)].used_by(path)


def enclosing_packages(catalog: Catalog, path: str) -> list[str]:
    parts = catalog.parsed(path).package.split(".")
    names = (".".join(parts[:depth]) for depth in range(len(parts), 0, -1))
    return [used for name in names for used in catalog.table(_packages)[name].used_by(path)]


def _dotted(name: str) -> str:
    return name.replace("\\", ".").strip(".")


def _packages(catalog: Catalog) -> Packages:
    paths = (path for path, facts in catalog.files.items() if facts.names and path.endswith(_SUFFIXES))
    return Packages(catalog, group((_dotted(catalog.files[path].package), path) for path in paths))
