"""A map of the repository that fits a budget of tokens: what it is, and the symbols that matter most."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from agent.index.catalog import Catalog
from agent.index.facts import Symbol
from agent.index.graph import ImportGraph
from agent.index.index import Index
from agent.index.locate import RankedFile, locate
from agent.index.overview import Overview, describe
from agent.index.ranking.search import best
from agent.index.roles import Role
from agent.index.terms import term_of_name, words
from agent.text import escape_unprintable, listed, truncate

CHARACTERS_PER_TOKEN = 3
"""Code takes more tokens than prose. This errs on the side of staying within the budget."""

_OVERVIEW_SHARE = 0.4
_LISTED = 8
_FILES_CONSIDERED = 80
_IMPORTERS_SAMPLED = 40
_LONGEST_LINE = 140
_LINES_READ = 150


def render_map(index: Index, *, task: str = "", tokens: int = 1500, hits: Sequence[RankedFile] | None = None) -> str:
    """Pass `hits` if the task has been located already."""
    if hits is None:
        hits = locate(index, task) if task.strip() else []
    catalog = index.catalog
    budget = tokens * CHARACTERS_PER_TOKEN
    lines = list(_within(_overview_lines(catalog, describe(catalog)), int(budget * _OVERVIEW_SHARE)))
    ranked = _symbols_for_task(catalog, hits) if hits else _central_symbols(catalog)
    chosen = _choose(catalog, ranked, budget - sum(len(line) + 1 for line in lines))
    for path, symbols in chosen.items():
        lines += ["", escape_unprintable(path), *map(_symbol_line, sorted(symbols, key=_position))]
    return "\n".join(lines).strip("\n")


def _overview_lines(catalog: Catalog, overview: Overview) -> Iterator[str]:
    yield _listing("Languages", [f"{name} ({count:,} lines)" for name, count in overview.languages.items()])
    yield _listing("Frameworks", overview.frameworks)
    yield _listing("Build with", overview.build_commands)
    yield _listing("Test with", overview.test_commands)
    yield _listing("Packages", [f"{name} ({path})" for path, name in overview.packages.items()])
    yield _listing("Entry points", overview.entry_points)
    yield _listing("Source", _main_folders(catalog.with_role(Role.SOURCE), depth=2))
    yield _listing("Tests", _main_folders(catalog.with_role(Role.TEST), depth=1))


def _listing(label: str, items: list[str]) -> str:
    shown = [escape_unprintable(item[:_LONGEST_LINE]) for item in items]
    return f"{label}: {listed(shown, _LISTED)}" if items else ""


def _main_folders(paths: list[str], depth: int) -> list[str]:
    folders = Counter("/".join(path.split("/")[:-1][:depth]) or "." for path in paths)
    return [f"{folder}/ ({count})" for folder, count in folders.most_common()]


def _within(lines: Iterable[str], budget: int) -> Iterator[str]:
    for line in lines:
        if line and len(line) < budget:
            budget -= len(line) + 1
            yield line


def _symbols_for_task(catalog: Catalog, hits: Sequence[RankedFile]) -> list[Symbol]:
    """What was located, then what that code uses, then the rest of the best files."""
    located = [(rank, symbol) for rank, hit in enumerate(hits, 1) for symbol in hit.symbols[: 3 if rank <= 5 else 1]]
    scores: dict[Symbol, float] = defaultdict(float)
    for rank, symbol in located:
        for used in _used_by(catalog, symbol):
            scores[used] += 1 / rank
    for rank, hit in enumerate(hits, 1):
        for symbol in filter(_is_notable, catalog.symbols(hit.path)):
            scores[symbol] += 0.2 * _prominence(catalog, symbol) / rank
    return [symbol for _, symbol in located] + sorted(scores, key=scores.__getitem__, reverse=True)


def _used_by(catalog: Catalog, symbol: Symbol) -> list[Symbol]:
    """The definitions whose names its code has, in its file or one that it imports. Namesakes would be guesses."""
    lines = catalog.source(symbol.path).split(b"\n")[symbol.first_line - 1 : symbol.last_line]
    names = {word.decode(errors="replace") for word in words(b"\n".join(lines[:_LINES_READ]))}
    paths = [symbol.path, *catalog.table(ImportGraph).imports(symbol.path)]
    near = [each for path in paths if names & catalog.files[path].names for each in catalog.symbols(path)]
    namesakes = Counter(each.name for each in near)
    # An everyday word in a comment often matches some method of an imported file.
    likely = (each for each in near if each.path == symbol.path or not each.parent or "_" in each.name)
    return [each for each in likely if each.name in names and namesakes[each.name] == 1 and _is_notable(each)]


def _central_symbols(catalog: Catalog) -> list[Symbol]:
    """The symbols of central files, by how many of their importers use them."""
    graph = catalog.table(ImportGraph)
    centrality = graph.centrality()
    scores: dict[Symbol, float] = {}
    for path in best(centrality, _FILES_CONSIDERED):
        symbols = [symbol for symbol in catalog.symbols(path) if _is_notable(symbol)]
        terms = {symbol: term_of_name(symbol.name) for symbol in symbols}
        wanted, importers = set(terms.values()), graph.importers(path)[:_IMPORTERS_SAMPLED]
        users = Counter(term for importer in importers for term in catalog.files[importer].counts(wanted))
        use = {symbol: (1 + users[terms[symbol]]) * _prominence(catalog, symbol) for symbol in symbols}
        # Each further symbol of a file counts for less, so that one file does not fill the map.
        for rank, symbol in enumerate(sorted(use, key=use.__getitem__, reverse=True), 1):
            scores[symbol] = math.sqrt(centrality[path]) * use[symbol] / max(use.values()) / math.sqrt(rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _is_notable(symbol: Symbol) -> bool:
    return symbol.kind != "impl" and not symbol.name.startswith("__")


def _prominence(catalog: Catalog, symbol: Symbol) -> float:
    private = 0.1 if symbol.name.startswith("_") or "private " in symbol.signature else 1.0
    minor = 0.3 if symbol.parent or symbol.kind == "variable" else 1.0
    return private * minor / math.sqrt(len(catalog.defining.get(symbol.name, [symbol.path])))


def _choose(catalog: Catalog, ranked: list[Symbol], budget: int) -> dict[str, set[Symbol]]:
    """Take symbols in order, each with the definitions around it, until one does not fit."""
    chosen: dict[str, set[Symbol]] = defaultdict(set)
    outlines: dict[str, list[Symbol]] = {}
    for symbol in ranked:
        path = symbol.path
        if path not in outlines:
            outlines[path] = catalog.symbols(path)
        around = {s for s in outlines[path] if s.first_line <= symbol.first_line and symbol.last_line <= s.last_line}
        added = (around | {symbol}) - chosen.get(path, set())
        budget -= sum(len(_symbol_line(each)) + 1 for each in added) + (
            0 if path in chosen else len(escape_unprintable(path)) + 2
        )
        if budget < 0:
            break
        chosen[path] |= added
    return chosen


def _position(symbol: Symbol) -> tuple[int, int, str]:
    return symbol.first_line, -symbol.last_line, symbol.qualified_name


def _symbol_line(symbol: Symbol) -> str:
    depth = symbol.parent.count(".") + 1 if symbol.parent else 0
    signature = truncate(symbol.signature, _LONGEST_LINE)
    return f"{'  ' * (depth + 1)}{symbol.first_line}-{symbol.last_line} {escape_unprintable(signature)}"
