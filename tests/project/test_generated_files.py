"""A generator and the git command after it are one check."""

import json

import pytest

from agent.config.settings import Settings
from agent.project.read import read_recipe
from agent.workspace.repository import open_repository

UNTRACKED = "! git ls-files --others --exclude-standard"


@pytest.mark.parametrize(
    ("steps", "checks"),
    [
        (
            ["pip install .\n./gen.sh\ngit diff --exit-code -- api/ >/dev/null"],
            ["./gen.sh && git diff --exit-code -- api/"],
        ),
        (
            ["./gen.sh", 'test -z "$(git status --porcelain)"'],
            [f"./gen.sh && git diff --exit-code && {UNTRACKED} | grep ."],
        ),
        (["npm ci", "git diff --exit-code"], []),
        (["./gen.sh", "git diff --stat"], []),
    ],
)
def test_generated_files_are_checked_where_ci_asks_git_about_them(project, steps, checks):
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": step} for step in steps]}
    commit = project.commit({".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"ci": job}})})
    with open_repository(project.root) as repo:
        assert [each.check.command for each in read_recipe(repo, commit, Settings()).checks] == checks
