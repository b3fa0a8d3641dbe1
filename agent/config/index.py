from agent.config.section import Section


class IndexKeys(Section):
    pass
