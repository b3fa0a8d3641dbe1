"""Where the folders of one copy are, on Darner's side and in the sandbox."""

import posixpath
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from agent.sandbox.base import Mount, Overlay, Sandbox
from agent.sandbox.environment import USER
from agent.workspace.files import Files
from agent.workspace.scratch import give, hand_over, remove

OWN = "/darner"
"""Where Darner's own folders appear in the sandbox."""


@dataclass(frozen=True)
class Layer:
    """What the copies of one tree see in place of a folder that the job installed."""

    target: str
    """A relative one is in the tree."""
    folders: tuple[Path, ...]
    """Topmost first. There are several only where the workspace has overlays."""
    beneath: str | None = None
    """The source of the installed folder, if it shows through."""
    variable: str = ""
    """The search path that gets the first folder where there is no sandbox to mount it in."""


class Layout:
    def __init__(self, folder: Path, sandbox: Sandbox, warm: Mapping[str, Sequence[Path]] = {}) -> None:
        """`warm` gives layers of build caches to lay beneath writable mounts, by their paths in the sandbox."""
        self.folder = folder
        self.root = folder / "tree"
        self.exchange = folder / "exchange"
        self.temporary = {"/tmp": folder / "tmp", "/var/tmp": folder / "var-tmp"} if sandbox.isolated else {}
        self.path = sandbox.workspace_path if sandbox.isolated else str(self.root)
        self.exchange_path = f"{OWN}/exchange" if sandbox.isolated else str(self.exchange)
        self.home = sandbox.toolchain.home
        self.env = sandbox.toolchain.env
        self._sandbox = sandbox
        self._warm = warm
        self._mounts: dict[str, Mount | Overlay] = {}
        self.writable: dict[str, Path] = {}
        self._file_targets = set(sandbox.toolchain.files)
        self.overlays = False
        self._layers: dict[Layer, Mount | Overlay] = {}

    def lay_out(self, *, overlays: bool, tree_layers: Sequence[Path]) -> None:
        toolchain, self.overlays = self._sandbox.toolchain, overlays
        for path in (*toolchain.folders, *toolchain.files):
            self._mounts[path] = Mount(path, path)
        for number, cache in enumerate(toolchain.caches):
            if overlays:
                self._add_writable(self.folder / f"cache-{number}", cache, [cache])
            elif cache in toolchain.optional_caches:
                self._add_writable(self.folder / f"cache-{number}", cache)
            else:
                self._mounts[cache] = Mount(cache, cache)
        for target, folder in self.temporary.items():
            self._add_writable(folder, target)
        self._add_writable(self.folder / "home", toolchain.home)
        self._add_writable(self.exchange, self.exchange_path)
        self._add_writable(self.root, self.path, [self._sandbox.source(layer) for layer in tree_layers])
        for name, text in toolchain.seeds.items():
            Files(self.folder / "home").write(name, text.encode())
        for name, text in self._identity().items():
            (self.folder / name).write_text(text)
            self._mounts[f"/etc/{name}"] = Mount(self._sandbox.source(self.folder / name), f"/etc/{name}")

    def mount_for(self, layer: Layer) -> Mount | Overlay:
        """Make the mount that shows a layer. What commands write there stays in this copy."""
        if layer not in self._layers:
            self._layers[layer] = self._mount_layer(layer, self.folder / f"layer-{len(self._layers)}")
        return self._layers[layer]

    def mounts(self, shared: Sequence[Mount | Overlay]) -> list[Mount | Overlay]:
        """Parents first."""
        return sorted([*self._mounts.values(), *shared], key=lambda mount: PurePosixPath(mount.target).parts)

    def mount_points(self) -> set[str]:
        """The paths in the tree at which the settings mount something."""
        return {target.removeprefix(f"{self.path}/") for target in self._mounts if target.startswith(f"{self.path}/")}

    def repair(self, shared: Sequence[Mount | Overlay]) -> None:
        """Make each mount point that lies in a writable folder, before every command.

        The last command could have put a link on the way to it, which whoever mounts would follow.
        """
        for folder in self.writable.values():
            self._make_usable(folder)
        for target in (*self._mounts, *(mount.target for mount in shared)):
            outer = next((str(parent) for parent in PurePosixPath(target).parents if str(parent) in self._mounts), "")
            if outer in self.writable:
                path = self.writable[outer]
                *folders, last = PurePosixPath(target).relative_to(outer).parts
                for name in folders:
                    path = self._make(path / name, stat.S_IFDIR)
                self._make(path / last, stat.S_IFREG if target in self._file_targets else stat.S_IFDIR)

    def _mount_layer(self, layer: Layer, own: Path) -> Mount | Overlay:
        source, target = self._sandbox.source, posixpath.join(self.path, layer.target)
        if self.overlays:
            for name in ("written", "work"):
                (own / name).mkdir(parents=True)
            hand_over(own, self._sandbox.owner)
            layers = (*map(source, layer.folders), *filter(None, [layer.beneath]))
            return Overlay(source(own / "written"), target, layers, source(own / "work"))
        if target == layer.target:  # Tools write to node_modules, but seldom to what is installed elsewhere.
            return Mount(source(layer.folders[0]), target)
        hand_over(shutil.copytree(layer.folders[0], own, symlinks=True), self._sandbox.owner)
        return Mount(source(own), target, writable=True)

    def _add_writable(self, folder: Path, target: str, layers: Sequence[str] = ()) -> None:
        folder.mkdir(exist_ok=True)
        source = self._sandbox.source(folder)
        self.writable[target] = folder
        if layers := [*map(self._sandbox.source, self._warm.get(target, ())), *layers]:
            work = folder.with_name(f"{folder.name}-work")
            work.mkdir()
            self._mounts[target] = Overlay(source, target, tuple(layers), self._sandbox.source(work))
        else:
            self._mounts[target] = Mount(source, target, writable=True)

    def _make(self, path: Path, kind: int) -> Path:
        with suppress(FileNotFoundError):
            if stat.S_IFMT(path.lstat().st_mode) == kind:
                return self._make_usable(path)
            remove(path)
        if kind == stat.S_IFDIR:
            path.mkdir()
        else:
            path.touch()
        give(path, self._sandbox.owner)
        return path

    @staticmethod
    def _make_usable(path: Path) -> Path:
        if path.stat().st_mode & stat.S_IRWXU != stat.S_IRWXU:
            path.chmod(0o755)
        return path

    def _identity(self) -> dict[str, str]:
        """Java, git and ssh look up the user; the machine's own lists stay outside."""
        uid, gid = self._sandbox.owner
        return {
            "passwd": f"{USER}:x:{uid}:{gid}::{self._sandbox.toolchain.home}:/bin/sh\n",
            "group": f"{USER}:x:{gid}:\n",
            "hosts": "127.0.0.1 localhost\n::1 ip6-localhost\n",
        }
