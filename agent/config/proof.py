from agent.config.section import Section


class ProofKeys(Section):
    pass
