from agent.config.section import Section


class AgentKeys(Section):
    pass
