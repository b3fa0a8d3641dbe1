from agent.config.section import Section


class ExtensionKeys(Section):
    """Hooks, own gates and MCP servers."""
