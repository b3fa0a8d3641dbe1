"""A project's workspace, opened as a run opens it."""

import os
from contextlib import contextmanager

from agent.config.sandbox import SandboxKeys
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace


@contextmanager
def workspace_of(project, *, environ=None, hide_after=None, **settings):
    keys = SandboxKeys(**{"sandbox": "bubblewrap", **settings})
    variables = {**os.environ, **(environ or {})}
    with (
        open_repository(project.root) as repo,
        open_workspace(repo, keys, environ=variables, hide_after=hide_after) as workspace,
    ):
        yield workspace


@contextmanager
def copy_of(project, **options):
    with workspace_of(project, **options) as workspace, workspace.copy("HEAD") as copy:
        yield copy


def output(copy, command, **options):
    """What a command that must succeed prints."""
    done = copy.run(command, **options)
    assert done.exit_code == 0, done.output
    return done.output.strip()


def install_dependencies(project):
    """Enough ignored files that a copy lays an overlay over them."""
    project.commit({".gitignore": "node_modules/\ntarget/\n.env\n"})
    project.write({f"node_modules/left-pad/{number}.js": "original" for number in range(250)})
