"""Keeps the build caches that one copy has filled, so that later copies do not compile the same code again.

The base's caches serve every copy. Those of another tree serve that tree alone, so nothing that a change's code writes
can reach the base. A copy sees them through an overlay, or has its own duplicates, and never writes to them. They last
no longer than the workspace.
"""

import os
import posixpath
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.errors import BadInput
from agent.sandbox.base import Owner
from agent.workspace.files import Files
from agent.workspace.layout import Layout
from agent.workspace.repository import Repository
from agent.workspace.scan import folders_of
from agent.workspace.scratch import give, remove
from agent.workspace.tracked import TrackedFiles
from agent.workspace.trees import GitEntry

# Only caches whose tool checks each entry against its source are kept. Whatever else a run leaves is thrown away.
_IN_HOME = {"GOCACHE": ".cache/go-build", "CCACHE_DIR": ".cache/ccache"}
_IN_TMP = "jest_*"
_BESIDE_MANIFEST = {"Cargo.toml": "target", "package.json": "node_modules/.cache/nyc"}
_BYTECODE = "__pycache__"
# Beside the base's: as many as one proof has other trees.
_MOST_TREES = 3


@dataclass(eq=False)
class WarmCaches:
    """What one copy had cached when it was closed."""

    # Folders to lay beneath each writable mount, by its path in the sandbox. Topmost first.
    layers: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    # Those of the caches that lie in the tree, each with the manifest that it belongs to.
    in_tree: Mapping[str, str] = field(default_factory=dict)
    # Where the compiled forms of each Python file are kept.
    bytecode: Mapping[str, list[Path]] = field(default_factory=dict)
    # The files that the caches were made from, with their times, by which cargo and Python recognise them.
    sources: Mapping[str, tuple[GitEntry, int]] = field(default_factory=dict)
    # Those that these were made from. Their folders last for as long as anything refers to them.
    beneath: "WarmCaches | None" = None

    @property
    def times(self) -> dict[str, int]:
        return {path: time for path, (_, time) in self.sources.items()}

    def for_files(self, entries: Mapping[str, GitEntry]) -> "WarmCaches":
        """Narrow them to what holds for a tree. A file that differs keeps its new time, and so is compiled again."""
        has_packages = all(manifest in entries for manifest in self.in_tree.values())
        folders = {*self.in_tree, *map(_bytecode_folder, self.bytecode)}
        if not has_packages or not folders.isdisjoint({*entries, *folders_of(entries)}):
            return WarmCaches()
        sources = {path: known for path, known in self.sources.items() if entries.get(path) == known[0]}
        bytecode = {path: kept for path, kept in self.bytecode.items() if path in sources}
        return replace(self, sources=sources, bytecode=bytecode, beneath=self)

    def copy_into(self, root: Path, owner: Owner) -> None:
        """Add the bytecode to a copy, and clear away the checkout's own caches, which would hide the warm ones."""
        for path in self.in_tree:
            if _is_plain_folder(root / path):
                remove(root / path)
        files = Files(root, owner=owner)
        for source, compiled in self.bytecode.items():
            for kept in compiled:
                with suppress(BadInput, OSError):
                    files.write(f"{_bytecode_folder(source)}/{kept.name}", kept.read_bytes())


class BuildCaches:
    """The warm caches of one workspace, by tree."""

    def __init__(self, repo: Repository, folder: Path, owner: Owner, installed: Iterable[str]) -> None:
        """`installed` names the checkout's ignored folders, which may hold virtual environments."""
        # The tree whose caches serve all others.
        self.base: str | None = None
        self._repo = repo
        self._folder = folder
        self._owner = owner
        self._installed = list(installed)
        self._kept: dict[str, WarmCaches] = {}
        self._lock = threading.Lock()

    def has(self, tree: str) -> bool:
        return tree in self._kept

    def for_tree(self, tree: str) -> WarmCaches:
        warm = self._kept.get(tree) or self._kept.get(self.base or "")
        return warm.for_files(self._repo.entries(tree)) if warm and (warm.layers or warm.bytecode) else WarmCaches()

    def keep(self, tree: str, layout: Layout, tracked: TrackedFiles, started_from: WarmCaches) -> None:
        """Move the caches out of a copy that has been closed."""
        folder = Path(tempfile.mkdtemp(prefix="caches-", dir=self._folder))
        sources, visible = tracked.survey()
        bytecode = dict(_take_bytecode(layout.root, sources, visible, folder / "bytecode"))
        layers, in_tree = dict(started_from.layers), dict(started_from.in_tree)
        manifests = _caches_in_tree(sources, visible)
        inside = [*manifests, *_bytecode_of_packages(layout.root, self._installed)]
        places = [*((layout.path, path) for path in inside), *_caches_elsewhere(layout)] if layout.overlays else []
        for mount, path in places:
            layer = folder / layout.writable[mount].name
            if self._move(layout.writable[mount] / path, layer / path):
                layers[mount] = (layer, *started_from.layers.get(mount, ()))
                in_tree |= {path: manifests[path]} if mount == layout.path and path in manifests else {}
        needed = sources if in_tree else {path: sources[path] for path in bytecode}
        warm = WarmCaches(layers, in_tree, bytecode, needed, started_from)
        weakref.finalize(warm, remove, folder).atexit = False
        with self._lock:
            self._kept.pop(tree, None)
            self._kept[tree] = warm
            for old in [other for other in self._kept if other != self.base][:-_MOST_TREES]:
                del self._kept[old]

    def _move(self, cache: Path, place: Path) -> bool:
        if not _is_plain_folder(cache):
            return False
        try:
            remove(cache / "tmp")  # Cargo has this folder for what tests write.
            for above in reversed([parent for parent in place.parents if not parent.exists()]):
                above.mkdir()
                give(above, self._owner)
            cache.rename(place)
        except OSError:  # A command took away the permissions. The next copy merely starts cold.
            return False
        return True


def _caches_in_tree(sources: Iterable[str], visible: set[str]) -> dict[str, str]:
    """List the ignored folders in which the tree's packages may have a cache, each with its manifest."""
    manifests = (path for path in sources if posixpath.basename(path) in _BESIDE_MANIFEST)
    found = {
        posixpath.join(posixpath.dirname(path), _BESIDE_MANIFEST[posixpath.basename(path)]): path for path in manifests
    }
    return {path: found[path] for path in sorted(found.keys() - folders_of(visible))}


def _caches_elsewhere(layout: Layout) -> Iterator[tuple[str, str]]:
    """List where other caches may be: each as a writable mount, and a path within it."""
    yield from (("/tmp", path.name) for path in layout.writable["/tmp"].glob(_IN_TMP))
    for variable, usual in _IN_HOME.items():
        path = Path(layout.home, layout.env.get(variable, usual))
        mount = next((str(each) for each in (path, *path.parents) if str(each) in layout.writable), None)
        if mount and mount != layout.path:
            yield mount, str(path.relative_to(mount))


def _bytecode_of_packages(root: Path, installed: Iterable[str]) -> Iterator[str]:
    """List what Python compiled in virtual environments. uv leaves that to each package's first import."""
    for top in filter(_is_plain_folder, (root / path for path in installed)):
        for folder, names, _ in os.walk(top):
            if _BYTECODE in names and "site-packages" in Path(folder).parts:
                yield os.path.relpath(f"{folder}/{_BYTECODE}", root)


def _take_bytecode(
    root: Path, sources: Mapping[str, object], visible: set[str], place: Path
) -> Iterator[tuple[str, list[Path]]]:
    """Move the ignored bytecode of these sources to `place`, and list it by source."""
    folders = {posixpath.dirname(path) for path in sources if path.endswith(".py")}
    for number, folder in enumerate(sorted(folders)):
        cache, found = root / folder / _BYTECODE, dict[str, list[Path]]()
        with suppress(OSError):
            if not _is_plain_folder(cache):
                continue
            place.mkdir(exist_ok=True)
            for entry in os.scandir(cache.rename(place / str(number))):
                source = posixpath.join(folder, f"{entry.name.partition('.')[0]}.py")
                is_ignored = posixpath.join(folder, _BYTECODE, entry.name) not in visible
                if source in sources and is_ignored and entry.is_file(follow_symlinks=False):
                    found.setdefault(source, []).append(Path(entry.path))
        yield from found.items()


def _bytecode_folder(source: str) -> str:
    return posixpath.join(posixpath.dirname(source), _BYTECODE)


def _is_plain_folder(path: Path) -> bool:
    """The sandbox could have put a link anywhere on the way to it."""
    with suppress(OSError, RuntimeError):
        return path.resolve() == path and path.is_dir()
    return False
