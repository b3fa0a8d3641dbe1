from collections.abc import Callable, Iterable
from posixpath import dirname, join, normpath
from typing import NamedTuple

from agent.index.catalog import Catalog, group, nearest
from agent.index.facts import Import
from agent.index.terms import term_of_name


def _nothing_implied(catalog: Catalog, path: str) -> list[str]:
    return []


class IndexedLanguage(NamedTuple):
    query: str
    """A tree-sitter query. Each pattern captures one of:

    - a definition, labelled with its kind (`@function`, `@class`...), with its `@name` and perhaps its `@owner`;
    - an import's `@import`, perhaps with the name that is `@imported`;
    - the `@package` that the file declares.
    """
    resolve: Callable[[Catalog, str, Import], list[str]]
    """The files that an import in the file at this path leads to."""
    implied: Callable[[Catalog, str], list[str]] = _nothing_implied
    """The files that it uses without an import."""
    split: Callable[[str], Iterable[Import]] | None = None
    """Takes a captured `@import` apart, where it can name several."""


def beside(path: str, relative: str) -> str:
    return normpath(join(dirname(path), relative))


def included_file(catalog: Catalog, path: str, name: str) -> list[str]:
    """The file beside `path`, or else the closest one that some search path could lead to."""
    local = beside(path, name)
    return [local] if local in catalog.files else nearest(path, catalog.ending_with(name))


def ancestors(path: str) -> list[str]:
    """The folders above a path, innermost first. The last is the root, an empty string."""
    folders = path.split("/")[:-1]
    return ["/".join(folders[:depth]) for depth in range(len(folders), -1, -1)]


class Members:
    """The top-level names of a package whose files are imported together."""

    def __init__(self, catalog: Catalog, paths: list[str]) -> None:
        self._catalog = catalog
        named = [(symbol.name, path) for path in paths for symbol in catalog.symbols(path) if not symbol.parent]
        self.by_name = group(dict.fromkeys(named))
        self._by_term = group((term_of_name(name), path) for name, path in named)

    def used_by(self, path: str) -> list[str]:
        """Depending on a whole package says little, so keep the files whose names the user mentions."""
        terms = self._by_term.keys() & self._catalog.files[path].terms
        return sorted({member for term in terms for member in self._by_term[term]})


class PackageMembers:
    """Packages by name, each read when it is first asked for."""

    def __init__(self, catalog: Catalog, files: dict[str, list[str]]) -> None:
        self._catalog = catalog
        self._files = files
        self._members: dict[str, Members] = {}

    def __getitem__(self, name: str) -> Members:
        if name not in self._members:
            self._members[name] = Members(self._catalog, self._files.get(name, []))
        return self._members[name]
