"""Where a bare module name leads: tsconfig's `paths` and `baseUrl`, and the packages of a workspace."""

from collections.abc import Iterator, Mapping
from posixpath import dirname, join, normpath
from typing import NamedTuple

from agent.index.catalog import Catalog
from agent.index.languages.base import ancestors, beside
from gates.manifests import read_json, strings_in, table_at, text_at

_CONFIG_NAMES = ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json")
_MAX_EXTENDS = 5


class _Aliases(NamedTuple):
    base_url: str | None = None
    paths: Mapping[str, object] = {}
    folder: str = ""
    """Where `paths` was declared. Its targets start there, unless there is a `baseUrl`."""


class NodeProjects:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        manifests = {dirname(path): read_json(catalog.text(path)) for path in catalog.by_name.get("package.json", ())}
        self._manifests = manifests
        self._packages = {name: folder for folder, data in manifests.items() if (name := text_at(data, "name"))}
        configs = (path for name in _CONFIG_NAMES for path in catalog.by_name.get(name, ()))
        self._aliases = {path: self._read_aliases(path, _MAX_EXTENDS) for path in configs}

    def targets(self, path: str, module: str) -> Iterator[str]:
        """The places to try, in order, for a module that the file at `path` imports."""
        for folder in ancestors(path):
            for aliases in filter(None, (self._aliases.get(join(folder, name)) for name in _CONFIG_NAMES)):
                base = aliases.folder if aliases.base_url is None else aliases.base_url
                yield from _expand(aliases.paths, module, base)
                if aliases.base_url is not None:
                    yield normpath(join(base, module))
            yield from _expand(table_at(self._manifests.get(folder), "imports"), module, folder)
        yield from self._in_package(module)

    def _in_package(self, module: str) -> Iterator[str]:
        parts = module.split("/")
        length = 2 if module.startswith("@") else 1
        folder, inside = self._packages.get("/".join(parts[:length])), "/".join(parts[length:])
        if folder is None:
            return
        manifest = table_at(self._manifests[folder])
        yield from _expand(table_at(manifest, "exports"), f"./{inside}" if inside else ".", folder)
        entries = [] if inside else strings_in([manifest.get(key) for key in ("source", "module", "main", "exports")])
        yield from (normpath(join(folder, entry)) for entry in (*entries, inside, join("src", inside)))

    def _read_aliases(self, path: str, depth: int) -> _Aliases:
        config = read_json(self._catalog.text(path))
        aliases = _Aliases()
        for parent in strings_in(table_at(config).get("extends"))[:_MAX_EXTENDS] if depth else ():
            places = [beside(path, parent)] if parent.startswith(".") else self._in_package(parent)
            names = (name for place in places for name in (place, f"{place}.json") if name in self._catalog.files)
            if (found := next(names, None)) and (inherited := self._read_aliases(found, depth - 1)) != _Aliases():
                aliases = inherited
        if base_url := text_at(config, "compilerOptions", "baseUrl"):
            aliases = aliases._replace(base_url=beside(path, base_url))
        if paths := table_at(config, "compilerOptions", "paths"):
            aliases = aliases._replace(paths=paths, folder=dirname(path))
        return aliases


def _expand(patterns: Mapping[str, object], module: str, base: str) -> Iterator[str]:
    """Apply patterns with at most one `*`. The one with the longest fixed start goes first."""
    for pattern in sorted(patterns, key=lambda pattern: -len(pattern.partition("*")[0])):
        start, star, end = pattern.partition("*")
        if module == pattern or (star and module.startswith(start) and module.endswith(end)):
            matched = module.removeprefix(start).removesuffix(end)
            yield from (normpath(join(base, target.replace("*", matched))) for target in strings_in(patterns[pattern]))
