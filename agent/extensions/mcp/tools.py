"""Makes a server's tools into Darner's, so that the same tiers, hooks, confirmations and journal apply to them."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase

from pydantic import ConfigDict

from agent.extensions.mcp.client import Json, Offer, RequestRefused, ServerFailed
from agent.extensions.mcp.server import Server
from agent.extensions.trusted import Trusted
from agent.llm.model import Role, ToolSpec
from agent.safety.untrusted import as_data, strip_hidden
from agent.tools.bench import Workshop
from agent.tools.cutting import cut_line, cut_list, cut_middle
from agent.tools.tool import Context, Tool, ToolError

MAX_TOOLS = 40
DESCRIPTION_CHARACTERS = 2_000
SCHEMA_CHARACTERS = 20_000
NAME_CHARACTERS = 64
# The Messages API takes none of these at the top of a schema. The server still checks the arguments.
_NOT_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$schema")


class McpTools:
    def __init__(
        self, shop: Workshop, trusted: Trusted, environ: Mapping[str, str], warn: Callable[[str, str], None]
    ) -> None:
        self._servers = [Server(config, shop, trusted, environ) for config in shop.settings.mcp_servers]
        self._permissions = shop.settings.permissions
        self._warn = warn
        self._tools: dict[Server, list[type[Tool]]] = {}
        self._lock = threading.Lock()

    def for_role(self, role: Role) -> list[type[Tool]]:
        """The coder gets all that the settings grant, and the planner those that only read. Nobody else gets any."""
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
            self._warn("mcp", f"The run went on without the tools of the MCP server `{config.name}`: {reason}")
            return []


def tool_name(server: str, tool: str) -> str:
    """Unique, and of the letters and length that the Messages API takes."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= NAME_CHARACTERS:
        return name
    return f"{safe[: NAME_CHARACTERS - 7]}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"


def _chosen(offers: list[Offer], patterns: tuple[str, ...]) -> Iterator[Offer]:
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


def _tool(server: Server, offer: Offer) -> type[Tool]:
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

        def risk(self, context: Context) -> str | None:
            if config.url:
                return f"`{offer.name}` sends {cut_line(json.dumps(self.model_extra))} to {config.url}"
            return None

        def run(self, context: Context) -> str:
            return _call(server, offer.name, self.model_extra or {}, context)

    return McpTool


def _call(server: Server, tool: str, arguments: Json, context: Context) -> str:
    def shown(text: str) -> str:
        return as_data(f"MCP server {server.config.name}", cut_middle(server.redactor.text(text, shapes=False)))

    bench, before = context.bench, context.bench.tree
    try:
        text = shown(server.call(tool, arguments, bench))
    except ServerFailed as error:
        raise ToolError(
            "refused" if isinstance(error, RequestRefused) else "server_failed", shown(str(error))
        ) from error
    if bench.tree != before:
        changed = [change.path for change in bench.repo.changes(before, bench.tree)]
        text += "\nIt changed these files:\n" + cut_list(changed, 20, "See `git status`.")
    return text
