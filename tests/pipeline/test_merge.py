"""Whole runs that merge the target branch, where both sides have changed a lock file."""

import os
import subprocess
import sys

import pytest

from agent.domain.plan import Plan
from agent.domain.task import Round
from tests.support.messages import call, calls
from tests.support.packages import wheel
from tests.support.registry import serve_registry
from tests.support.scripts import FINISH, Dial, by_role
from tests.support.solving import solve_in
from tests.support.toolchains import require

MANIFEST = """\
[project]
name = "dial"
version = "1"
dependencies = [{}]
requires-python = ">=3.9"

[project.optional-dependencies]
more = [{}]
"""
PLAN = Plan(understanding="It is x.", kind="red_test", files=[], approach="Turn it.", steps=[], verification="-")


@pytest.mark.slow
@pytest.mark.parametrize("manifests_conflict", [False, True])
def test_a_lock_file_is_made_again_and_not_merged(project, monkeypatch, manifests_conflict):
    require("uv")
    with serve_registry() as registry:
        registry.files = wheel("fancy") | wheel("plain")
        monkeypatch.setenv("PIP_INDEX_URL", index := f"{registry.url}/simple")

        def commit(manifest, files):
            project.write(files | {"pyproject.toml": manifest})
            lock = ["uv", "lock", "--no-cache", "--no-config", f"--default-index={index}", f"--python={sys.executable}"]
            subprocess.run(lock, cwd=project.root, env={"PATH": os.environ["PATH"]}, check=True)
            return project.commit()

        commit(MANIFEST.format("", ""), Dial.FILES)
        project.git("switch", "--quiet", "--create", "darner/issue-1")
        ours = commit(MANIFEST.format('"fancy"', ""), {"dial.dat": "abc\n"})
        project.git("switch", "--quiet", "main")
        theirs = commit(MANIFEST.format(*(['"plain"', ""] if manifests_conflict else ["", '"plain"'])), {})

        resolved = MANIFEST.format('"fancy", "plain"', "")
        script = by_role(coder=[calls(call("run_command", command=f"printf '{resolved}' > pyproject.toml"), FINISH)])
        task = {"start": ours, "base": theirs, "plan": PLAN, "round": Round(branch="darner/issue-1", merges=True)}
        solved = solve_in(project, Dial.ISSUE, script, task=task, independent_tests=False)

    assert (solved.result.outcome, solved.result.proof.lock_files) == ("proven", ["uv.lock"]), solved.result.message
    assert bool(solved.server.requests) == manifests_conflict
    patch = solved.patch
    assert ('+name = "plain"' in patch, '-name = "fancy"' in patch, "<<<<" in patch) == (True, False, False)
