"""Connects to the configured MCP servers, and offers their tools to the model."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from fnmatch import fnmatchcase

from pydantic import ConfigDict

from agent.config.extensions import McpServer
from agent.errors import BadSettings
from agent.extensions.mcp.client import Client, Json, RemoteTool, RequestRefused, ServerFailed, Transport
from agent.extensions.mcp.stdio import StdioTransport
from agent.extensions.trusted import Trusted, own_files
from agent.llm.model import Role, ToolSpec
from agent.safety.redaction import Redactor
from agent.safety.untrusted import as_data, strip_hidden
from agent.sandbox.credentials import is_own_credential
from agent.tools.cutting import cut_line, cut_list, cut_middle
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.workspace.copy import Copy

MAX_TOOLS = 40
DESCRIPTION_CHARACTERS = 2_000
SCHEMA_CHARACTERS = 20_000
NAME_CHARACTERS = 64
# The Messages API takes none of these at the top of a schema. The server still checks the arguments.
_NOT_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$schema")


class Server:
    """One server: started when it is needed, and again when it has failed or its files are out of date."""

    def __init__(self, config: McpServer, services: RunServices, trusted: Trusted, environ: Mapping[str, str]) -> None:
        self.config = config
        self._services = services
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
        self._schemas: dict[str, Json] = {}
        self._lock = threading.Lock()

    def offers(self) -> list[RemoteTool]:
        with self._lock, self._connected(self._services.workspace.repo.tree_of(self._services.start)) as client:
            return client.offers(self._seconds())

    def call(self, tool: str, arguments: Json, working_copy: WorkingCopy) -> str:
        """Call one of the server's tools, and return its text.

        What a server in the sandbox writes becomes part of the change, unless its tier is `read`.
        """
        with self._lock:
            try:
                with self._connected(working_copy.tree) as client:
                    text = client.call(tool, self._secrets.data(arguments, shapes=False), self._seconds())
            finally:
                if self.config.needs in ("write", "execute"):
                    self._disconnect()
            if self._copy and self.config.needs != "read":
                working_copy.restore(self._trusted.lift_off(self._copy.snapshot(), working_copy.tree, self._own))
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
            return self._connection.enter_context(closing(HttpTransport(self.config.url, self._token, self._schemas)))
        files = self._trusted.lay_over(tree, self._own)
        if self._copy is None:
            self._copy = self._resources.enter_context(self._services.workspace.copy(files))
        else:
            self._copy.restore(files)
        self._tree = tree
        transport = StdioTransport(self._copy, self.config.command or "", max(self._services.seconds_left(), 1))
        return self._connection.enter_context(closing(transport))

    def _disconnect(self) -> None:
        self._client = None
        self._connection.close()

    def _seconds(self) -> float:
        return min(self.config.timeout_seconds, max(self._services.seconds_left(), 1))


def _token(config: McpServer, environ: Mapping[str, str]) -> str | None:
    if config.token_env and is_own_credential(config.token_env):
        raise BadSettings(
            f"mcp_servers: {config.token_env} may hold a credential of Darner's, and is never sent to {config.name}. "
            "Give the server a token of its own, in another variable."
        )
    return environ.get(config.token_env or "", "").strip() or None


class McpTools:
    def __init__(
        self, services: RunServices, trusted: Trusted, environ: Mapping[str, str], warn: Callable[[str, str], None]
    ) -> None:
        self._servers = [Server(config, services, trusted, environ) for config in services.settings.mcp_servers]
        self._permissions = services.settings.permissions
        self._warn = warn
        self._tools: dict[Server, list[type[Tool]]] = {}
        self._lock = threading.Lock()

    def for_role(self, role: Role) -> list[type[Tool]]:
        """List a role's tools: all that are granted for the coder, those that only read for the planner, else none."""
        servers = [
            each for each in self._servers if role == "coder" or (role == "planner" and each.config.needs == "read")
        ]
        with self._lock:
            for server in servers:
                if server not in self._tools:
                    self._tools[server] = self._load(server)
        return [tool for server in servers for tool in self._tools[server]]

    def close(self) -> None:
        for server in self._servers:
            server.close()

    def _load(self, server: Server) -> list[type[Tool]]:
        config = server.config
        try:
            if config.needs not in self._permissions:
                raise ServerFailed(f"`permissions` does not grant `{config.needs}`")
            return [_tool(server, offer) for offer in _chosen(server.offers(), config.tools)]
        except ServerFailed as error:
            reason = server.redactor.text(str(error))
            self._warn("mcp", f"The run continued without the tools of the MCP server `{config.name}`: {reason}")
            return []


def tool_name(server: str, tool: str) -> str:
    """Make a unique name with the letters and length that the Messages API takes."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= NAME_CHARACTERS:
        return name
    return f"{safe[: NAME_CHARACTERS - 7]}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"


def _chosen(offers: list[RemoteTool], patterns: tuple[str, ...]) -> Iterator[RemoteTool]:
    chosen = {each.name: each for each in offers if any(fnmatchcase(each.name, pattern) for pattern in patterns)}
    if not chosen:
        offered = cut_list([each.name for each in offers], 20, "").replace("\n", ", ")
        raise ServerFailed(f"none of its tools matches `tools`. It has: {offered or 'none'}")
    if len(chosen) > MAX_TOOLS:
        raise ServerFailed(f"it has {len(chosen)} tools, and the limit is {MAX_TOOLS}. Choose some with `tools`")
    # Sorted, because the prompt cache needs the same tools in the same order.
    for name, offer in sorted(chosen.items()):
        if len(json.dumps(offer.input_schema)) > SCHEMA_CHARACTERS:
            raise ServerFailed(
                f"the schema of {name} is over {SCHEMA_CHARACTERS:,} characters. Leave it out of `tools`"
            )
        yield offer


def _tool(server: Server, offer: RemoteTool) -> type[Tool]:
    config = server.config
    description = cut_middle(strip_hidden(offer.description or offer.name), DESCRIPTION_CHARACTERS)
    schema = {key: value for key, value in offer.input_schema.items() if key not in _NOT_AT_THE_TOP}

    class McpTool(Tool):
        model_config = ConfigDict(extra="allow")

        name = tool_name(config.name, offer.name)
        tier = config.needs

        @classmethod
        def spec(cls) -> ToolSpec:
            return ToolSpec(cls.name, description, schema | {"type": "object"})

        def risk(self, context: ToolContext) -> str | None:
            if config.url:
                return f"`{offer.name}` sends {cut_line(json.dumps(self.model_extra))} to {config.url}"
            return None

        def run(self, context: ToolContext) -> str:
            return _call(server, offer.name, self.model_extra or {}, context)

    return McpTool


def _call(server: Server, tool: str, arguments: Json, context: ToolContext) -> str:
    def shown(text: str) -> str:
        return as_data(f"MCP server {server.config.name}", cut_middle(server.redactor.text(text, shapes=False)))

    working_copy, before = context.working_copy, context.working_copy.tree
    try:
        text = shown(server.call(tool, arguments, working_copy))
    except ServerFailed as error:
        raise ToolError(
            "refused" if isinstance(error, RequestRefused) else "server_failed", shown(str(error))
        ) from error
    if working_copy.tree != before:
        changed = [change.path for change in working_copy.repo.changes(before, working_copy.tree)]
        text += "\nIt changed these files:\n" + cut_list(changed, 20, "See `git status`.")
    return text
