"""Darner as a user installs it: with its dependencies resolved afresh, and nothing of the checkout in reach."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.shared import ROOT
from tests.support.toolchains import require

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments, **variables):
    require("uv")
    # With uv's usual cache, the large wheels are not downloaded again.
    usual = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    return run("uv", "--quiet", *arguments, env=usual | variables)


def wheel(folder):
    """Built from the source distribution, so that both are tested."""
    uv("build", "--out-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    tracked = run("git", "ls-files", "agent", "gates", cwd=ROOT).splitlines()
    assert {path for path in tracked if (ROOT / path).exists()} - set(zipfile.ZipFile(built).namelist()) == set()
    return built


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_outside_the_checkout(source, tmp_path):
    require("bwrap")
    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    uv("tool", "install", "--python", sys.executable, source(tmp_path), **tools)
    (tmp_path / "bin/bwrap").symlink_to(shutil.which("bwrap"))
    bare = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/bin:{os.defpath}"}
    result = json.loads(run("darner", "demo", "--json", "--out", "result", cwd=tmp_path, env=bare))
    assert (result["outcome"], result["replayed"], result["warnings"]) == ("proven", True, [])
    assert result["proof"]["fail_to_pass"][0].rpartition(".")[2] in (tmp_path / "result/pull-request.md").read_text()
