from agent.config.section import Section


class RedCiKeys(Section):
    """Red CI."""
