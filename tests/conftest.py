import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

_OUTSIDE = ("ANTHROPIC_", "CLAUDE_", "GITHUB_", "GH_", "ACTIONS_", "RUNNER_", "INPUT_", "JIRA_", "GOOGLE_", "OTEL_")
_CLOUD_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "DOCKER_HOST")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test can reach a real service with the developer's credentials, or write to their cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_OUTSIDE) or name in _CLOUD_KEYS:
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("DARNER_DEBUG", "1")
        # Sample projects are tested with the Python and pytest that run these tests.
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
