import json
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from agent.config.settings import Settings
from agent.install.environments import TreeEnvironments
from agent.journal.log import Journal
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace
from tests.support.registry import serve_registry


@pytest.fixture
def registry():
    with serve_registry() as server:

        def publish(*releases):
            """Add releases, keeping those that the listings already have."""
            for path, body in (item for release in releases for item in release.items()):
                old = server.files.get(path)
                if old and path.startswith("/simple/"):
                    server.files[path] = old + body
                elif old and isinstance(body, str):
                    new = json.loads(body)
                    server.files[path] = json.dumps(new | {"versions": json.loads(old)["versions"] | new["versions"]})
                else:
                    server.files[path] = body

        server.publish = publish
        yield server


@pytest.fixture
def mirrors(registry, tmp_path):
    """The variables of a machine whose only mirror is the registry."""
    own = {"PIP_INDEX_URL": f"{registry.url}/simple", "npm_config_registry": f"{registry.url}/npm"}
    none = {"PIP_EXTRA_INDEX_URL": "", "UV_EXTRA_INDEX_URL": "", "NPM_CONFIG_USERCONFIG": str(tmp_path / "no")}
    return os.environ | own | none


@pytest.fixture
def attach(project, mirrors):
    """Open a workspace whose trees get their own environments. `run` gives a command's output in a tree."""
    with ExitStack() as stack:

        def start(*commits, from_fork=False, overlays=True, **keys):
            settings = Settings(**keys)
            repo = stack.enter_context(open_repository(project.root))
            workspace = stack.enter_context(open_workspace(repo, settings, environ=mirrors))
            workspace.overlays &= overlays
            environments = TreeEnvironments(
                workspace, settings, Journal(), commits, from_fork=from_fork, environ=mirrors
            )

            def run(tree, line):
                with workspace.copy(tree) as copy:
                    return copy.run(line).output.strip()

            return SimpleNamespace(environments=environments, repo=repo, run=run)

        yield start
