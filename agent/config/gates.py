from agent.config.section import Section


class GateKeys(Section):
    pass
