"""Import these into a conftest.py."""

import pytest

from agent.hosts.github.client import connect_github
from agent.hosts.github.connection import RetryPolicy
from agent.journal.folder import ResultFolder
from agent.workspace.repository import open_repository
from tests.support.github.server import GitHubServer
from tests.support.jira import JiraServer

NO_WAITING = RetryPolicy(pauses=(0, 0, 0))


@pytest.fixture
def server(tmp_path):
    with GitHubServer(tmp_path / "github") as running:
        yield running


@pytest.fixture
def hub(server):
    return server.hub


@pytest.fixture
def github(server):
    return connect_github(server.environ(), patience=NO_WAITING)


@pytest.fixture
def repo(server, project):
    """A small project that is on the fake too."""
    project.commit({"shop.py": "def total(prices):\n    return sum(prices[1:])\n", "README.md": "# Shop\n"})
    server.push(project)
    with open_repository(project.root, remote_url=str(server.hub.git_dir)) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    return ResultFolder(tmp_path / "result")


@pytest.fixture
def jira():
    with JiraServer() as running:
        yield running
