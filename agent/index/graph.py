"""Which file imports which."""

from functools import cached_property

from agent.index.catalog import Catalog, group
from agent.index.facts import Import
from agent.index.languages.registry import LANGUAGES
from agent.index.roles import Role
from gates.grammars import language_of

_MAX_REEXPORTS = 4
_DAMPING = 0.85
_ROUNDS = 20


class ImportGraph:
    """Get it with `catalog.table(ImportGraph)`. A file's imports are resolved when they are first needed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._imports: dict[str, list[str]] = {}
        self._origins: dict[tuple[str, str], str | None] = {}
        self._reexports: dict[str, dict[str, list[str]]] = {}

    def imports(self, path: str) -> list[str]:
        """The files that `path` imports, and the ones that define what those only pass on."""
        if path not in self._imports:
            self._imports[path] = self._resolve_all(path)
        return self._imports[path]

    def importers(self, path: str) -> list[str]:
        return self._importers.get(path, [])

    def origin(self, path: str, name: str, hops: int = _MAX_REEXPORTS) -> str | None:
        """The file that defines the `name` which `path` offers."""
        if name in self._catalog.files[path].names:
            return path
        if not hops:
            return None
        if (path, name) not in self._origins:
            passed_on = self._passed_on(path)
            sources = passed_on.get(name) or passed_on.get("*", [])
            self._origins[path, name] = next(filter(None, (self.origin(s, name, hops - 1) for s in sources)), None)
        return self._origins[path, name]

    def distances_to(self, paths: list[str], limit: int) -> dict[str, int]:
        """For each file that depends on one of `paths`, through how many imports."""
        distances = dict.fromkeys(paths, 0)
        frontier = set(paths)
        for distance in range(1, limit + 1):
            frontier = {importer for path in frontier for importer in self.importers(path)} - distances.keys()
            distances |= dict.fromkeys(frontier, distance)
        return distances

    def centrality(self) -> dict[str, float]:
        """PageRank over the source files."""
        sources = dict.fromkeys(self._catalog.with_role(Role.SOURCE))
        edges = {path: [target for target in self.imports(path) if target in sources] for path in sources}
        ranks = dict.fromkeys(sources, 0.0)
        for _ in range(_ROUNDS):
            following = {path: (1 - _DAMPING) / len(sources) for path in sources}
            for path, targets in edges.items():
                for target in targets:
                    following[target] += _DAMPING * ranks[path] / len(targets)
            ranks = following
        return ranks

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        return group((target, path) for path in self._catalog.files for target in self.imports(path))

    def _resolve_all(self, path: str) -> list[str]:
        language = LANGUAGES.get(language_of(path) or "")
        if language is None or path not in self._catalog.files:
            return []
        found = dict.fromkeys(language.implied(self._catalog, path))
        for imported in self._catalog.imports(path):
            for target in self._resolve(path, imported):
                found[target] = None
                if imported.name not in ("", "*") and (origin := self.origin(target, imported.name)):
                    found[origin] = None
        return [target for target in found if target != path]

    def _resolve(self, path: str, imported: Import) -> list[str]:
        return LANGUAGES[language_of(path) or ""].resolve(self._catalog, path, imported)

    def _passed_on(self, path: str) -> dict[str, list[str]]:
        if path not in self._reexports:
            named = (imported for imported in self._catalog.files[path].imports if imported.name)
            self._reexports[path] = group((each.name, target) for each in named for target in self._resolve(path, each))
        return self._reexports[path]
