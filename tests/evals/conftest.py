from types import SimpleNamespace

import pytest

from agent.evals.suite import read_suite
from tests.support.github.fixtures import folder, github, hub, repo, server  # noqa: F401
from tests.support.histories import darner, write_history
from tests.support.project import Project


@pytest.fixture(scope="session")
def mined(tmp_path_factory):
    """Shared by many tests, so none may change the project."""
    home = tmp_path_factory.mktemp("mined")
    project, suite = Project(home / "project"), home / "suite.jsonl"
    commits = write_history(project)
    ran = darner(home, "eval", "mine", project.root, "--out", suite, "--json")
    assert ran.returncode == 0, ran.stderr
    tasks = {task.fail_to_pass[0].rpartition("::")[2]: task for task in read_suite(suite)}
    return SimpleNamespace(project=project, suite=suite, commits=commits, ran=ran, tasks=tasks)
