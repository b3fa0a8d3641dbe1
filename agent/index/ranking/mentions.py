"""What the task names outright: files, stack frames, modules and symbols."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from posixpath import basename, splitext

from agent.index.catalog import Catalog, group
from agent.index.ranking.clues import names_in
from agent.index.ranking.search import SignalScore, TaskSearch, best, quoted
from agent.index.terms import term_of_name
from agent.testing.report import Frame

_MAX_NAMESAKES = 20
_PLAIN_WORD = 0.3
_PACKAGE_FILES = ("/__init__", "/index", "/mod")


def named_path(search: TaskSearch) -> SignalScore:
    values: dict[str, float] = defaultdict(float)
    for mention in search.clues.paths:
        found = files_at(search, mention)
        for path in found:
            values[path] = max(values[path], 1 / len(found))
    return SignalScore(values, lambda path: "the task names this file")


def stack_frame(search: TaskSearch) -> SignalScore:
    frames = frames_by_file(search)
    sources = [path for path in frames if path in search.sources]
    values = dict.fromkeys(frames, 0.5) | {path: 1 / math.sqrt(1 + depth) for depth, path in enumerate(sources)}

    def explain(path: str) -> str:
        _, line, function = frames[path][0]
        place = "the innermost frame of the stack trace" if path in sources[:1] else "in the stack trace"
        return place + (f", in `{function}`" if function else "") + (f" at line {line}" if line else "")

    return SignalScore(values, explain)


def named_module(search: TaskSearch) -> SignalScore:
    modules = search.catalog.table(_modules)
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for parts in search.clues.dotted:
        length = next((n for n in range(len(parts), 1, -1) if "/".join(parts[:n]) in modules), 0)
        paths = modules.get("/".join(parts[:length]), [])
        for path in paths:
            if not splitext(path)[0].endswith(_PACKAGE_FILES):
                found[path][".".join(parts[:length])] = 1 / len(paths)
    return _summed(found, "the task names the module")


def qualified_name(search: TaskSearch) -> SignalScore:
    """`Cart.total` leads to its class, and `shop.total` to wherever the package `shop` gets that name from."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for parts in search.clues.dotted:
        for end in range(len(parts), 1, -1):
            if paths := set(_defining_qualified(search, parts[:end])):
                for path in paths:
                    found[path][".".join(parts[end - 2 : end])] = 1 / len(paths)
                break
    return _summed(found, "defines")


def defined_name(search: TaskSearch) -> SignalScore:
    return _summed(_defining(search, search.clues.names), "defines")


def prose_name(search: TaskSearch) -> SignalScore:
    return _summed(_defining(search, _names_among(search, search.clues.prose)), "defines")


def title_name(search: TaskSearch) -> SignalScore:
    return _summed(_defining(search, _names_among(search, search.clues.title)), "the title names its")


def files_at(search: TaskSearch, mention: str) -> list[str]:
    """The files whose paths end most like a path from some other machine."""
    parts = mention.split("/")
    candidates = search.catalog.by_name.get(parts[-1], [])
    shared = {path: _shared_tail(parts, path.split("/")) for path in candidates}
    longest = max(shared.values(), default=0)
    # The file name alone, under other folders, is a namesake in some other project.
    found = [
        path for path in candidates if shared[path] == longest and (longest > 1 or "/" not in path or not parts[1:])
    ]
    exact = [path for path in found if path.count("/") + 1 == longest]
    return exact or [path for path in found if path in search.sources] or found


def frames_by_file(search: TaskSearch) -> dict[str, list[Frame]]:
    """Innermost first."""
    frames = defaultdict(list)
    for frame in search.clues.frames:
        if len(found := files_at(search, frame.path)) == 1:
            frames[found[0]].append(frame)
    return frames


def _names_among(search: TaskSearch, part: str) -> dict[str, bool]:
    return {name: search.clues.names.get(name, is_code) for name, is_code in names_in(part).items()}


def _shared_tail(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((count for count, (left, right) in enumerate(pairs) if left != right), min(len(one), len(other)))


def _defining(search: TaskSearch, names: Mapping[str, bool]) -> dict[str, dict[str, float]]:
    """A name counts for more the fewer files define it, and the less it is an everyday word."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    rarest = max(search.rarity.values(), default=1.0)
    spellings = search.catalog.table(_spellings)
    for name, is_code in names.items():
        spelled = [name] if name in search.catalog.defining else spellings.get(name.lower(), [])
        paths = [path for each in spelled for path in search.catalog.defining[each] if path in search.sources]
        if 0 < len(paths) <= _MAX_NAMESAKES:
            weight = search.rarity.get(term_of_name(name), 0.0) / rarest * (1.0 if is_code else _PLAIN_WORD)
            for path in paths if weight else ():
                found[path][name] = weight / math.sqrt(len(paths))
    return found


def _defining_qualified(search: TaskSearch, parts: tuple[str, ...]) -> Iterator[str]:
    catalog = search.catalog
    *_, owner, name = parts
    for path in catalog.defining.get(owner, [])[:_MAX_NAMESAKES]:
        if path in search.sources and name in catalog.files[path].names:
            yield path
    for module in catalog.table(_modules).get("/".join(parts[:-1]), [])[:_MAX_NAMESAKES]:
        if module in search.sources and (origin := search.graph.origin(module, name)):
            yield origin


def _summed(found: Mapping[str, Mapping[str, float]], verb: str) -> SignalScore:
    values = {path: math.sqrt(sum(names.values())) for path, names in found.items()}
    return SignalScore(values, lambda path: f"{verb} {quoted(best(found[path], 3))}")


def _spellings(catalog: Catalog) -> dict[str, list[str]]:
    return group((name.lower(), name) for name in catalog.defining)


def _modules(catalog: Catalog) -> dict[str, list[str]]:
    """Each tail of each parsed file's path, without its suffix."""
    pairs = []
    for path, facts in catalog.files.items():
        if facts.names or facts.packed_imports != "[]":
            stem = splitext(path)[0]
            parts = (stem.removesuffix(f"/{basename(stem)}") if stem.endswith(_PACKAGE_FILES) else stem).split("/")
            pairs += [("/".join(parts[start:]), path) for start in range(len(parts))]
    return group(pairs)
