from agent.config.section import Section


class GitHubKeys(Section):
    pass
