"""A disposable copy of one tree, and the commands that run in it."""

import posixpath
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from agent.config.sandbox import SandboxKeys
from agent.errors import BadInput, Cancelled, SandboxFailed
from agent.sandbox.base import MEGABYTE, Command, Completed, Launch, Mount, Overlay, Sandbox
from agent.sandbox.environment import environment
from agent.sandbox.gauges import DiskGauge
from agent.sandbox.supervise import Listener, supervise
from agent.workspace.files import Files, PathRefused
from agent.workspace.layout import Layer, Layout
from agent.workspace.tracked import TrackedFiles

MAX_COMMAND_BYTES = 120_000
"""Linux allows one argument 128 kB."""


@dataclass(frozen=True)
class Provision:
    """A folder that was added to the workspace later."""

    mounts: Sequence[Mount]
    env: Mapping[str, str]
    """Each value goes in front of what its variable holds."""
    when: Callable[[str], bool]
    """Whether a copy of this tree sees it."""


@dataclass
class Shared:
    """What the copies of one workspace have in common."""

    sandbox: Sandbox
    settings: SandboxKeys
    mounts: list[Mount] = field(default_factory=list)
    provisions: list[Provision] = field(default_factory=list)
    layers_of: Callable[[str], Sequence[Layer]] = field(default=lambda _tree: ())


class Copy:
    """Commands in one copy take turns. Different copies run in parallel."""

    def __init__(self, layout: Layout, tracked: TrackedFiles, shared: Shared) -> None:
        owner = shared.sandbox.owner
        self.root: Path = layout.root
        self.path = layout.path
        self.exchange_path = layout.exchange_path
        self.files = Files(layout.root, alias=layout.path, owner=owner, read_only=tracked.submodules)
        self.exchange = Files(layout.exchange, alias=layout.exchange_path, owner=owner)
        self.temporary = {path: Files(folder, alias=path, owner=owner) for path, folder in layout.temporary.items()}
        self._layout = layout
        self._tracked = tracked
        self._shared = shared
        self._disk = DiskGauge(layout.folder, shared.settings.sandbox_disk_mb * MEGABYTE)
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._cut_off = threading.Event()
        self._session = ExitStack()
        self._launch: Launch | None = None
        self._shared_mounts: Sequence[Mount | Overlay] = ()

    def run(
        self,
        command: str,
        *,
        folder: str = ".",
        timeout: float | None = None,
        env: Mapping[str, str] = {},
        listener: Listener | None = None,
        stdin: int | None = None,
    ) -> Completed:
        """Run a shell line. A `listener` gets its output as it comes, with the two streams apart."""
        if "\0" in command or len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
            raise BadInput(f"A command must be text of at most {MAX_COMMAND_BYTES} bytes.")
        inside = posixpath.normpath(posixpath.join(self.path, folder))
        if not f"{inside}/".startswith(f"{self.path}/"):
            raise PathRefused(f"{folder} is outside the workspace.")
        request = Command(command, inside, {**self.environment(), **env}, merge_streams=not listener, stdin=stdin)
        with self._turn:
            try:
                return self._run(request, timeout, listener)
            except SandboxFailed:
                # The files are on Darner's side, so a sandbox that died is replaced and nothing is lost.
                self._end_session()
                if listener:  # It has seen output that a second run would repeat.
                    raise
                return self._run(request, timeout, listener)

    def environment(self) -> dict[str, str]:
        """The variables that every command starts with."""
        sandbox = self._shared.sandbox
        env = environment(sandbox.toolchain, self._shared.settings)
        additions = [provision.env for provision in self._provisions()]
        if not sandbox.isolated:
            additions += [{layer.variable: str(layer.folders[0])} for layer in self._layers() if layer.variable]
            # The copy is not at the checkout's path, so an editable install would import the checkout.
            additions.append({"PYTHONPATH": f"{self.path}/src:{self.path}"})
        for addition in additions:
            env |= {name: ":".join(filter(None, [value, env.get(name)])) for name, value in addition.items()}
        return env

    def tracked_paths(self) -> list[str]:
        """The files of its tree, as of the last snapshot or restore."""
        return self._tracked.paths

    def snapshot(self) -> str:
        """The files as they are now, as a tree. Ignored files, submodules and `.git` are not part of it."""
        with self._turn:
            self._check_open()
            return self._tracked.snapshot()

    def restore(self, tree: str) -> None:
        """Make the files those of `tree`. Ignored files stay as they are."""
        with self._turn:
            self._check_open()
            self._tracked.restore(tree)

    def cut_off(self) -> None:
        """End the command that another thread is running, as if its time were up."""
        self._cut_off.set()

    def close(self) -> None:
        """End the command that is running, in whichever thread, and refuse any other."""
        self._closed.set()
        with self._turn:
            self._end_session()

    def _run(self, command: Command, timeout: float | None, listener: Listener | None) -> Completed:
        self._check_open()
        self._cut_off.clear()
        settings = self._shared.settings
        # Of two at one place, the later counts.
        provided = {mount.target: mount for provision in self._provisions() for mount in provision.mounts}
        layers = self._layers() if self._shared.sandbox.isolated else ()
        shared: list[Mount | Overlay] = [*self._shared.mounts, *provided.values(), *map(self._layout.mount_for, layers)]
        self._layout.repair(shared)
        self._disk.begin_command()
        if self._launch is None or self._shared_mounts != shared:
            self._end_session()
            self._shared_mounts = shared
            self._launch = self._session.enter_context(self._shared.sandbox.open(self._layout.mounts(shared)))
        return supervise(
            self._launch(command),
            timeout=settings.sandbox_timeout_seconds if timeout is None else timeout,
            output_bytes=settings.sandbox_output_kb * 1024,
            disk_is_full=self._disk.is_full,
            stop=self._closed,
            listener=listener,
            cut_off=self._cut_off,
        )

    def _layers(self) -> Sequence[Layer]:
        return self._shared.layers_of(self._tracked.tree)

    def _provisions(self) -> list[Provision]:
        return [provision for provision in self._shared.provisions if provision.when(self._tracked.tree)]

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise Cancelled("The workspace was closed.")

    def _end_session(self) -> None:
        self._launch = None
        self._session.close()
