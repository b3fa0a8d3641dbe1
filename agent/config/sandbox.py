from agent.config.section import Section


class SandboxKeys(Section):
    pass
