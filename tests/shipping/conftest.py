from tests.support.github.fixtures import folder, github, hub, jira, repo, server  # noqa: F401
