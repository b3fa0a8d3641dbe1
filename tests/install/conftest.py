import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from agent.config.settings import Settings
from agent.install.environments import TreeEnvironments
from agent.journal.log import Journal
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace
from tests.support.registry import mirror_variables, serve_registry


@pytest.fixture
def registry():
    with serve_registry() as server:
        yield server


@pytest.fixture
def mirrors(registry, tmp_path):
    """The variables of a machine whose only mirror is the registry."""
    return os.environ | mirror_variables(registry, tmp_path)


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
