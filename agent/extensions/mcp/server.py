"""One configured server: started when it is needed, and again when it has failed or its files are out of date."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

from agent.config.extensions import McpServer
from agent.errors import BadSettings
from agent.extensions.mcp.client import Client, Json, Offer, RequestRefused, ServerFailed, Transport
from agent.extensions.mcp.stdio import StdioTransport
from agent.extensions.trusted import Trusted, own_files
from agent.safety.redaction import Redactor
from agent.sandbox.credentials import is_own_credential
from agent.tools.bench import Bench, Workshop
from agent.workspace.copy import Copy


class Server:
    def __init__(self, config: McpServer, shop: Workshop, trusted: Trusted, environ: Mapping[str, str]) -> None:
        self.config = config
        self._shop = shop
        self._trusted = trusted
        self._own = own_files(config.command or "", config.uses)
        self._token = _token(config, environ)
        self._secrets = Redactor.from_environ(environ)
        self.redactor = Redactor([self._token] if self._token else [])
        self._client: Client | None = None
        self._connection = ExitStack()
        self._resources = ExitStack()
        self._copy: Copy | None = None
        self._tree = ""
        self._lock = threading.Lock()

    def offers(self) -> list[Offer]:
        with self._lock, self._connected(self._shop.workspace.repo.tree_of(self._shop.start)) as client:
            return client.offers(self._seconds())

    def call(self, tool: str, arguments: Json, bench: Bench) -> str:
        """What a server in the sandbox writes becomes part of the change, unless its tier is `read`."""
        with self._lock:
            try:
                with self._connected(bench.tree) as client:
                    text = client.call(tool, self._secrets.data(arguments, shapes=False), self._seconds())
            finally:
                if self.config.needs in ("write", "execute"):
                    self._disconnect()
            if self._copy and self.config.needs != "read":
                bench.restore(self._trusted.lift_off(self._copy.snapshot(), bench.tree, self._own))
        return text

    def close(self) -> None:
        self._resources.close()
        self._disconnect()

    @contextmanager
    def _connected(self, tree: str) -> Iterator[Client]:
        if self.config.command and tree != self._tree:
            self._disconnect()
        try:
            if self._client is None:
                self._client = Client(self._open(tree), self._seconds())
            yield self._client
        except ServerFailed as error:
            if self._client is None or not isinstance(error, RequestRefused):
                self._disconnect()
            raise

    def _open(self, tree: str) -> Transport:
        if self.config.url:
            # requests is slow to import, and most runs have no remote server.
            from agent.extensions.mcp.remote import HttpTransport

            if self.config.token_env and not self._token:
                raise ServerFailed(f"the variable {self.config.token_env} is not set")
            return self._connection.enter_context(closing(HttpTransport(self.config.url, self._token)))
        files = self._trusted.lay_over(tree, self._own)
        if self._copy is None:
            self._copy = self._resources.enter_context(self._shop.workspace.copy(files))
        else:
            self._copy.restore(files)
        self._tree = tree
        transport = StdioTransport(self._copy, self.config.command or "", max(self._shop.seconds_left(), 1))
        return self._connection.enter_context(closing(transport))

    def _disconnect(self) -> None:
        self._client = None
        self._connection.close()

    def _seconds(self) -> float:
        return min(self.config.timeout_seconds, max(self._shop.seconds_left(), 1))


def _token(config: McpServer, environ: Mapping[str, str]) -> str | None:
    if config.token_env and is_own_credential(config.token_env):
        raise BadSettings(
            f"mcp_servers: {config.token_env} may hold a credential of Darner's, and is never sent to {config.name}. "
            "Give the server a token of its own, in another variable."
        )
    return environ.get(config.token_env or "", "").strip() or None
