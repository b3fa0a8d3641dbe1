"""Where the folders of one copy are, on Darner's side and in the sandbox."""

import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from agent.sandbox.base import Mount, Overlay, Sandbox
from agent.sandbox.environment import USER
from agent.workspace.files import Files
from agent.workspace.scratch import give, remove

OWN = "/darner"
"""Where Darner's own folders appear in the sandbox."""


class Layout:
    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        self.folder = folder
        self.root = folder / "tree"
        self.exchange = folder / "exchange"
        self.path = sandbox.workspace_path if sandbox.isolated else str(self.root)
        self.exchange_path = f"{OWN}/exchange" if sandbox.isolated else str(self.exchange)
        self._sandbox = sandbox
        self._mounts: dict[str, Mount | Overlay] = {}
        self._writable: dict[str, Path] = {}
        self._file_targets = set(sandbox.toolchain.files)

    def lay_out(self, *, overlays: bool, tree_layers: Sequence[Path]) -> None:
        toolchain = self._sandbox.toolchain
        for path in (*toolchain.folders, *toolchain.files):
            self._mounts[path] = Mount(path, path)
        for number, cache in enumerate(toolchain.caches):
            if overlays:
                self._add_writable(self.folder / f"cache-{number}", cache, [cache])
            elif cache in toolchain.optional_caches:
                self._add_writable(self.folder / f"cache-{number}", cache)
            else:
                self._mounts[cache] = Mount(cache, cache)
        self._add_writable(self.folder / "tmp", "/tmp")
        self._add_writable(self.folder / "var-tmp", "/var/tmp")
        self._add_writable(self.folder / "home", toolchain.home)
        self._add_writable(self.exchange, self.exchange_path)
        self._add_writable(self.root, self.path, [self._sandbox.source(layer) for layer in tree_layers])
        for name, text in toolchain.seeds.items():
            Files(self.folder / "home").write(name, text.encode())
        for name, text in self._identity().items():
            (self.folder / name).write_text(text)
            self._mounts[f"/etc/{name}"] = Mount(self._sandbox.source(self.folder / name), f"/etc/{name}")

    def mounts(self, shared: Sequence[Mount]) -> list[Mount | Overlay]:
        """Parents first."""
        return sorted([*self._mounts.values(), *shared], key=lambda mount: PurePosixPath(mount.target).parts)

    def mount_points(self) -> set[str]:
        """The paths in the tree at which the settings mount something."""
        return {target.removeprefix(f"{self.path}/") for target in self._mounts if target.startswith(f"{self.path}/")}

    def repair(self, shared: Sequence[Mount]) -> None:
        """Make each mount point that lies in a writable folder, before every command.

        The last command could have put a link on the way to it, which whoever mounts would follow.
        """
        for folder in self._writable.values():
            self._make_usable(folder)
        for target in (*self._mounts, *(mount.target for mount in shared)):
            outer = next((str(parent) for parent in PurePosixPath(target).parents if str(parent) in self._mounts), "")
            if outer in self._writable:
                path = self._writable[outer]
                *folders, last = PurePosixPath(target).relative_to(outer).parts
                for name in folders:
                    path = self._make(path / name, stat.S_IFDIR)
                self._make(path / last, stat.S_IFREG if target in self._file_targets else stat.S_IFDIR)

    def _add_writable(self, folder: Path, target: str, layers: Sequence[str] = ()) -> None:
        folder.mkdir(exist_ok=True)
        source = self._sandbox.source(folder)
        self._writable[target] = folder
        if layers:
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
