from tests.support.github.fixtures import folder, github, hub, repo, server  # noqa: F401
