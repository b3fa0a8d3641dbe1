"""The index of a folder: build it, keep it current, and ask it about symbols."""

import re
import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from agent.errors import BadInput
from agent.index.cache import Cache, content_key
from agent.index.catalog import Catalog
from agent.index.facts import FileFacts, Reference, Symbol
from agent.index.folder import list_files, read_files
from agent.index.graph import ImportGraph
from agent.index.pairing import related_tests
from agent.index.roles import Role, read_limit
from agent.index.syntax import analyse, find_uses
from agent.index.terms import terms_of
from agent.index.workers import AnalysisJob, analyse_all
from gates.grammars import language_of
from gates.paths import is_test_file

# Bounds the source that is held in memory at once.
_ROUND_BYTES = 64_000_000
_LOOKED_UP_AT_ONCE = 64

MAX_FILES = 500_000
_SEPARATOR = re.compile(r"\.|::|#|->|\\")
_LONGEST_LINE = 200


def scan(root: Path, paths: Iterable[str], cache: Cache, as_text: Container[str] = ()) -> dict[str, FileFacts]:
    """Paths that do not lead to a regular file are left out. Those in `as_text` are not parsed."""
    keys: dict[str, bytes] = {}
    known: dict[bytes, FileFacts] = {}
    waiting: dict[bytes, AnalysisJob] = {}
    files = read_files(root, {path: read_limit(path) for path in paths})
    while batch := list(islice(files, _LOOKED_UP_AT_ONCE)):
        jobs = {
            path: AnalysisJob(language_of(path) if data and path not in as_text else None, data) for path, data in batch
        }
        keys |= {path: content_key(*job) for path, job in jobs.items()}
        new = {keys[path]: job for path, job in jobs.items() if keys[path] not in known}
        for key, data in cache.get(new).items():
            with suppress(ValueError, TypeError):
                known[key] = FileFacts.decode(data)
        waiting |= {key: job for key, job in new.items() if key not in known}
        if sum(len(job.data) for job in waiting.values()) > _ROUND_BYTES:
            known |= _analysed(waiting, cache)
            waiting = {}
    known |= _analysed(waiting, cache)
    return {path: known[key] for path, key in keys.items()}


def _analysed(jobs: dict[bytes, AnalysisJob], cache: Cache) -> dict[bytes, FileFacts]:
    encoded = dict(zip(jobs, analyse_all(list(jobs.values())), strict=True))
    cache.put(encoded)
    return {key: FileFacts.decode(data) for key, data in encoded.items()}


class Index:
    """Safe to use from several threads: a question is answered from the catalog as it was when it was asked."""

    def __init__(self, catalog: Catalog, changes: Mapping[str, int], exclude: Sequence[str]) -> None:
        self.catalog = catalog
        self.changes = changes
        self._exclude = exclude
        self._updating = threading.Lock()

    @classmethod
    def build(
        cls,
        root: Path,
        *,
        cache_dir: Path | None = None,
        paths: Iterable[str] | None = None,
        changes: Mapping[str, int] | None = None,
        exclude: Sequence[str] = (),
        parse_tests: bool = True,
    ) -> Self:
        """Index `paths`, or else every file below `root` that is not ignored. Nothing in the folder is run.

        `changes` says how many recent commits touched each file, and `exclude` holds gitignore patterns.
        Without `cache_dir`, nothing is cached. Without `parse_tests`, a test file is parsed only when it is asked
        about, and `definitions` overlooks it. That suits a single search, since tests are often most of the code.
        """
        if not root.is_dir():
            raise BadInput(f"Cannot index {root}: it is not a folder.")
        listed = list(islice(_without(exclude, list_files(root) if paths is None else paths), MAX_FILES + 1))
        if len(listed) > MAX_FILES:
            raise BadInput(f"{root} holds over {MAX_FILES:,} files. Work in a subfolder, or set `index_exclude`.")
        unparsed = frozenset(
            () if parse_tests else filter(is_test_file, filter(language_of, filter(read_limit, listed)))
        )
        with Cache(cache_dir) as cache:
            files = scan(root, listed, cache, as_text=unparsed)
            cache.trim()
        return cls(Catalog(root.absolute(), files, unparsed, _parse), changes or {}, exclude)

    def update(self, paths: Iterable[str]) -> None:
        """Read these files again after they were written, moved or deleted."""
        touched = set(_without(self._exclude, paths))
        with self._updating, Cache(None) as cache:
            old = self.catalog
            kept = {path: facts for path, facts in old.files.items() if path not in touched}
            self.catalog = Catalog(old.root, kept | scan(old.root, touched, cache), old.unparsed - touched, _parse)

    def outline(self, path: str) -> list[Symbol]:
        """The file's definitions, from top to bottom."""
        return self.catalog.symbols(path)

    def definitions(self, name: str) -> list[Symbol]:
        """Sources before tests. The name may be qualified by a class or module: `Cart.total`, `cart::total`."""
        catalog = self.catalog
        *qualifiers, last = _SEPARATOR.split(name.strip().removesuffix("()"))
        paths = _sources_first(catalog, catalog.defining.get(last, []))
        found = [s for path in paths for s in catalog.symbols(path) if s.name == last and s.kind != "impl"]
        if not qualifiers:
            return found
        members = [symbol for symbol in found if symbol.parent.rpartition(".")[2] == qualifiers[-1]]
        return members or [symbol for symbol in found if qualifiers[-1] in re.split(r"[/.]", symbol.path)]

    def references(self, name: str, *, limit: int = 500) -> list[Reference]:
        """Lines of code that use the name, sources before tests. Types are not resolved, so namesakes are included."""
        catalog = self.catalog
        last = _SEPARATOR.split(name.strip().removesuffix("()"))[-1]
        return list(islice(_references(catalog, last, _sources_first(catalog, catalog.files)), limit)) if last else []

    def callers(self, symbol: Symbol, *, limit: int = 100) -> list[Reference]:
        """Calls of a function, nearest first. If it has namesakes, only in files that can reach it through imports."""
        catalog = self.catalog
        name, reach = symbol.name, 3 if symbol.parent else 1
        if name in ("__init__", "constructor", "initialize", "__construct") and symbol.parent:
            name, reach = symbol.parent.rpartition(".")[2], 1
        distances = catalog.table(ImportGraph).distances_to([symbol.path], reach)
        namesakes = set(catalog.defining.get(name, ())) - {symbol.path}
        paths = [path for path in catalog.files if path in distances or not namesakes]
        paths.sort(key=lambda path: distances.get(path, reach + 1))
        calls = (use for use in _references(catalog, name, _sources_first(catalog, paths)) if use.is_call)
        return list(islice(calls, limit))

    def imports(self, path: str) -> list[str]:
        return self.catalog.table(ImportGraph).imports(path)

    def importers(self, path: str) -> list[str]:
        return self.catalog.table(ImportGraph).importers(path)

    def related_tests(self, paths: Iterable[str]) -> list[str]:
        """The test files most likely to notice a change to `paths`, best first."""
        return related_tests(self.catalog, paths)


def _parse(path: str, source: bytes) -> FileFacts:
    return analyse(language_of(path), source)


def _without(patterns: Sequence[str], paths: Iterable[str]) -> Iterable[str]:
    if not patterns:
        return paths
    from pathspec import GitIgnoreSpec  # Slow to import, and rarely needed.

    spec = GitIgnoreSpec.from_lines(patterns)
    return (path for path in paths if not spec.match_file(path))


def _sources_first(catalog: Catalog, paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: catalog.roles[path] is not Role.SOURCE)


def _references(catalog: Catalog, name: str, paths: Iterable[str]) -> Iterator[Reference]:
    """Uses are not stored. The search terms say which few files can hold one, and those are parsed."""
    terms = terms_of(name)
    for path in paths:
        language, facts = language_of(path), catalog.files[path]
        if not language or facts.generated or not facts.length or not facts.holds(terms):
            continue
        source = catalog.source(path)
        if name.encode(errors="replace") not in source:
            continue
        lines, symbols = source.split(b"\n"), catalog.symbols(path)
        for line, is_call in find_uses(language, source, name):
            around = [symbol.qualified_name for symbol in symbols if symbol.first_line <= line <= symbol.last_line]
            text = lines[line - 1].decode(errors="replace").strip()[:_LONGEST_LINE]
            yield Reference(path, line, text, is_call, around[-1] if around else "")
