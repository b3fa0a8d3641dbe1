"""Hands out clean copies of a repository's trees, each with a sandbox around it."""

import os
import posixpath
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings, Cancelled, SandboxFailed
from agent.sandbox import selftest
from agent.sandbox.base import Mount, Sandbox
from agent.sandbox.choose import candidates, describe_job, open_sandbox
from agent.workspace.caches import BuildCaches, WarmCaches
from agent.workspace.copy import Copy, Provision, Shared
from agent.workspace.files import PathRefused
from agent.workspace.history import History
from agent.workspace.ignored import IgnoredFiles
from agent.workspace.layout import OWN, Layer, Layout
from agent.workspace.repository import Repository
from agent.workspace.scratch import hand_over, remove, scratch_folder
from agent.workspace.tracked import TrackedFiles

SELF_TEST_SECONDS = 120
ADVICE = (
    "On Linux, install bubblewrap (on Ubuntu 24.04 it needs an AppArmor profile, or the sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0). Elsewhere, start Docker and set sandbox_image."
)


class Workspace:
    def __init__(
        self,
        repo: Repository,
        folder: Path,
        sandbox: Sandbox,
        settings: SandboxKeys,
        ignored: IgnoredFiles,
        history: History,
    ) -> None:
        self.repo = repo
        self.path = sandbox.workspace_path
        self.backend = sandbox.name
        self.isolated = sandbox.isolated
        self.owner = sandbox.owner
        self.withheld = sorted(ignored.withheld)
        """Paths of the checkout that copies do not see: untracked ones, and those that may hold a secret."""
        self._folder = folder
        self._sandbox = sandbox
        self._shared = Shared(sandbox, settings)
        self._ignored = ignored
        self._history = history
        self._caches = BuildCaches(repo, folder, sandbox.owner, ignored.paths)
        self._stores = [self._share_store(store) for store in history.stores]
        self._copy_ignored = ignored.are_small()
        # An overlay can only copy up files that belong to the user who runs the command.
        self.overlays = sandbox.isolated and repo.checkout.stat().st_uid == sandbox.owner.uid
        self._lock = threading.Lock()
        self._copies: set[Copy] | None = set()
        self._cleaner = ThreadPoolExecutor(max_workers=1)

    @contextmanager
    def copy(self, tree: str, *, keep_caches: bool = False) -> Iterator[Copy]:
        """Lay the tree over warm build caches, and the ignored files that the checkout had at the start.

        With `keep_caches`, what its commands add to those caches serves later copies.
        """
        folder = Path(tempfile.mkdtemp(prefix="copy-", dir=self._folder))
        copy = None
        try:
            tree_id = self.repo.tree_of(tree)
            warm = self._caches.for_tree(tree_id)
            layout = Layout(folder, self._sandbox, warm.layers)
            tracked = self._fill(layout, tree, warm)
            copy = Copy(layout, tracked, self._shared)
            with self._lock:
                if self._copies is None:
                    raise Cancelled("The workspace was closed.")
                self._copies.add(copy)
            yield copy
            if keep_caches:
                copy.close()
                self._caches.keep(tree_id, layout, tracked, warm)
        finally:
            if copy:
                copy.close()
            with self._lock:
                if self._copies is not None:
                    self._copies.discard(copy)
                    self._cleaner.submit(remove, folder)

    @property
    def layers_of(self) -> Callable[[str], Sequence[Layer]]:
        """What gives a copy the layers of its tree. It is asked before each command, and may take long."""
        return self._shared.layers_of

    @layers_of.setter
    def layers_of(self, layers_of: Callable[[str], Sequence[Layer]]) -> None:
        self._shared.layers_of = layers_of

    def share_caches_of(self, base: str) -> None:
        """Let the caches that copies of this tree keep serve the copies of every other."""
        self._caches.base = self.repo.tree_of(base)

    def has_caches_of(self, tree: str) -> bool:
        return self._caches.has(self.repo.tree_of(tree))

    def source_of(self, folder: str) -> str | None:
        """Return the source for an overlay on a folder that commands see. None if there can be no such overlay."""
        if not self.overlays or posixpath.normpath(folder) != folder:
            return None
        if Path(folder).is_relative_to(self.path):
            inside = Path(folder).relative_to(self.path)
            real = self.repo.checkout / inside
            is_shown = any(map(inside.is_relative_to, self._ignored.paths)) and real.resolve() == real
            hides_nothing = not any(Path(path).is_relative_to(inside) for path in self._ignored.hidden)
            return self._sandbox.source(real) if is_shown and hides_nothing else None
        return folder if any(map(Path(folder).is_relative_to, self._sandbox.toolchain.folders)) else None

    def provide(
        self,
        folder: Path,
        env: Mapping[str, str] = {},
        *,
        places: Mapping[str, str] = {},
        when: Callable[[str], bool] = lambda _tree: True,
    ) -> str:
        """Show what the folder holds now, read-only, to each copy whose tree passes `when`. Returns its path there.

        Each value of `env`, with that path in place of `{folder}`, goes in front of what its variable holds:
        `{"PYTHONPATH": "{folder}"}`. `places` shows folders within it at other paths too, relative ones in the tree.
        """
        kept = Path(tempfile.mkdtemp(prefix="provided-", dir=self._folder))
        shutil.copytree(folder, kept, symlinks=True, dirs_exist_ok=True)
        hand_over(kept, self._sandbox.owner)
        path = f"{OWN}/{kept.name}" if self._sandbox.isolated else str(kept)
        mounts = [Mount(self._sandbox.source(kept), path)]
        for part, place in places.items():
            if (kept / part).resolve() != kept / part or not (kept / part).is_dir():
                raise PathRefused(f"{part} is not a plain folder.")
            if self._sandbox.isolated:
                mounts.append(Mount(self._sandbox.source(kept / part), posixpath.join(self.path, place)))
        variables = {name: value.replace("{folder}", path) for name, value in env.items()}
        self._shared.provisions.append(Provision(mounts, variables, when))
        return path

    def check(self) -> None:
        """Run the self-test. Where overlays cannot be mounted, copies get real copies of the ignored files."""
        if missing := self._sandbox.toolchain.missing:
            raise BadSettings(f"sandbox_mounts: {missing[0]} does not exist.")
        if not self._sandbox.isolated:
            return
        try:
            self._self_test()
        except (SandboxFailed, OSError):
            if not self.overlays:
                raise
            self.overlays = False
            self._self_test()

    def close(self) -> None:
        """End the commands of every thread."""
        with self._lock:
            copies, self._copies = self._copies or set(), None
        for copy in copies:
            copy.close()
        self._cleaner.shutdown()

    def _self_test(self) -> None:
        canary = self._folder / "canary"
        canary.touch()
        with self.copy(self.repo.empty_tree()) as copy:
            done = copy.run(selftest.script(self._sandbox.source(canary)), timeout=SELF_TEST_SECONDS)
        if holes := selftest.holes(done.output.splitlines()):
            raise SandboxFailed(f"it failed its self-test: {'; '.join(holes)}.")

    def _share(self, folder: Path) -> str:
        if not self._sandbox.isolated:
            return str(folder)
        mount = Mount(self._sandbox.source(folder), f"{OWN}/shared/{len(self._shared.mounts)}")
        self._shared.mounts.append(mount)
        return mount.target

    def _share_store(self, store: Path) -> str:
        path = self._share(store)
        if self._sandbox.isolated and (store / "info/alternates").exists():
            # Its own list of other stores has paths that mean nothing in the sandbox.
            (blank := self._folder / "blank").mkdir(exist_ok=True)
            self._shared.mounts.append(Mount(self._sandbox.source(blank), f"{path}/info"))
        return path

    def _fill(self, layout: Layout, tree: str, warm: WarmCaches) -> TrackedFiles:
        folder = layout.folder
        layered = self.overlays and not self._copy_ignored
        layout.lay_out(overlays=self.overlays, tree_layers=[folder / "mask", self.repo.checkout] if layered else [])
        git_dir = layout.root / ".git"
        if self.repo.user.git_dir:
            self._history.write(git_dir, tree, self._stores, self._ignored.excludes)
        if layered:
            (folder / "mask").mkdir()
            self._ignored.write_mask(folder / "mask")
        hand_over(folder, self._sandbox.owner)
        foreign = self._ignored.paths | layout.mount_points()
        tracked = TrackedFiles(self.repo, layout.root, self._sandbox.owner, foreign, self._ignored.excludes)
        tracked.restore(tree, save_index=git_dir / "index" if self.repo.user.git_dir else None, times=warm.times)
        if not layered:
            self._ignored.copy_into(layout.root, self._sandbox.owner)
        self._ignored.write_cleaned(layout.root, self._sandbox.owner)
        warm.copy_into(layout.root, self._sandbox.owner)
        return tracked


@contextmanager
def open_workspace(
    repo: Repository,
    settings: SandboxKeys,
    *,
    environ: Mapping[str, str] = os.environ,
    hide_after: str | None = None,
    commands: Sequence[str] = (),
) -> Iterator[Workspace]:
    """A workspace on the first back end whose isolation holds.

    `hide_after` is the last commit that copies may see. A virtual environment that one of the user's `commands` names
    is shown to the sandbox, as are those that the settings' commands name.
    """
    ignored = IgnoredFiles.find(repo, environ)
    job = describe_job(repo.checkout, ignored.paths, commands, settings, environ)
    refusals = []
    with scratch_folder("workspace", repo.scratch) as folder:
        history = History(repo, folder / "history", hide_after)
        for name in candidates(settings):
            with ExitStack() as stack:
                try:
                    sandbox = stack.enter_context(open_sandbox(name, job, folder, settings, environ))
                    workspace = Workspace(repo, folder, sandbox, settings, ignored, history)
                    stack.enter_context(closing(workspace)).check()
                except SandboxFailed as error:
                    refusals.append(f"  {name}: {error}")
                    continue
                yield workspace
                return
    raise SandboxFailed("\n".join(["Commands cannot be isolated on this machine, so none was run.", *refusals, ADVICE]))
