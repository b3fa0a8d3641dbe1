import pytest

from agent.config.settings import Settings
from agent.triggers.dispatch import find_task
from agent.triggers.event import Event, TriggerContext
from tests.support.github.fixtures import folder, github, hub, jira, repo, server  # noqa: F401


@pytest.fixture
def number(hub):  # noqa: F811
    return hub.open_issue("The total is too low", "By one item.")


@pytest.fixture
def task_for(github, repo):  # noqa: F811
    def find(event, text="", *, environ=None, issue="", pull_request="", **settings):
        occasion = TriggerContext(
            Event(*event), text, github, repo, Settings(**settings), "main", environ or {}, issue, pull_request
        )
        return find_task(occasion)

    return find
