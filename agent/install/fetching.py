"""Opens the sandboxes in which package managers run."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from agent.config.settings import Settings
from agent.errors import BadSettings, Cancelled, SandboxFailed
from agent.install.installer import MAX_SECONDS, FetchSandbox, NotSupplied
from agent.install.mirror_proxy import Link, open_relay
from agent.install.mirrors import PackageIndex, find_index
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace, open_workspace

NOT_PERMITTED = (
    "Darner fetches packages for the model's changes and for a fork's only if `permissions` in the settings "
    "includes `network`."
)


def seconds_to_install(run_left: float) -> float:
    """Give an installation half of what the run has left. One that is cut short wastes the rest of the run too."""
    return min(max(run_left / 2, MAX_SECONDS), run_left)


class Fetcher:
    def __init__(self, repo: Repository, settings: Settings, trusted: str, environ: Mapping[str, str]) -> None:
        self._repo, self._settings, self._trusted, self._environ = repo, settings, trusted, environ
        self._run_ends = time.monotonic() + settings.max_minutes * 60
        self._indexes: dict[str, PackageIndex] = {}
        self._finding = threading.Lock()
        self._open: set[Workspace] | None = set()

    def index(self, ecosystem: str) -> PackageIndex:
        # A package manager's first requests come all at once, and each would start a program to find the mirror.
        with self._finding:
            if ecosystem not in self._indexes:
                checkout, npmrc = self._repo.checkout, self._repo.read(self._trusted, ".npmrc") or b""
                self._indexes[ecosystem] = find_index(ecosystem, checkout, npmrc, self._environ, self._ask_npm)
        return self._indexes[ecosystem]

    @contextmanager
    def sandbox(self, tree: str, ecosystem: str = "", *, may_fetch: bool = True) -> Iterator[FetchSandbox]:
        """Open a copy of the tree. Its relay serves the mirror of `ecosystem`, if that is permitted."""

        def listing(name: str, link: Link, accept: str) -> tuple[str, bytes] | None:
            try:
                return self.index(ecosystem).listing(name, link, accept) if may_fetch else None
            except NotSupplied as why:
                relay.trouble = str(why)
                return None

        deadline = time.monotonic() + seconds_to_install(self._run_ends - time.monotonic())
        with ExitStack() as stack:
            relay = stack.enter_context(open_relay(listing))
            ports = {relay.server_port: f"127.0.0.1:{relay.server_port}"} if ecosystem and may_fetch else []
            bare = self._settings.model_copy(update={"sandbox_env": {}, "sandbox_pass_env": [], "sandbox_ports": ports})
            try:
                apart = stack.enter_context(open_workspace(self._repo, bare, environ=self._environ))
                if self._open is None:
                    raise Cancelled("The workspace was closed.")
                self._open.add(apart)
                stack.callback(self._open.discard, apart)
                copy = stack.enter_context(apart.copy(tree))
                refusal = "" if may_fetch else NOT_PERMITTED
                yield FetchSandbox(apart, copy, relay, lambda: deadline - time.monotonic(), self._repo.scratch, refusal)
            except (BadSettings, SandboxFailed, OSError) as error:
                raise NotSupplied(f"The sandbox for packages failed: {error}") from error

    def close(self) -> None:
        """End the commands of every thread."""
        workspaces, self._open = list(self._open or ()), None
        for workspace in workspaces:
            workspace.close()

    def _ask_npm(self) -> str:
        with self.sandbox(self._repo.empty_tree()) as box:
            return box.run("cd / && npm config get registry").split()[-1]
