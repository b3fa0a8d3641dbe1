import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pytest

from agent.errors import SandboxFailed
from agent.sandbox import bubblewrap
from agent.sandbox.base import Mount
from agent.workspace.layout import Layout
from tests.support.workspaces import copy_of, install_dependencies, output

NOBODY = 65534


@pytest.mark.parametrize("unshare_works", [True, False])
def test_an_old_bubblewrap_gets_overlays_from_unshare_or_else_copies(project, monkeypatch, tmp_path, unshare_works):
    install_dependencies(project)
    monkeypatch.setattr(bubblewrap, "FIRST_WITH_OVERLAYS", (99, 0))
    if not unshare_works:
        (tmp_path / "unshare").symlink_to(shutil.which("false"))
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with copy_of(project) as copy:
        assert (copy.root / "node_modules").exists() != unshare_works
        output(copy, "echo changed > node_modules/left-pad/1.js")
        assert output(copy, "cat node_modules/left-pad/[12].js; id -u").split() == ["changed", f"original{os.getuid()}"]
    assert (project.root / "node_modules/left-pad/1.js").read_text() == "original"


def test_the_self_test_refuses_a_sandbox_with_a_network(project, monkeypatch):
    project.commit()
    monkeypatch.setattr(bubblewrap, "NAMESPACES", (*bubblewrap.NAMESPACES, "--share-net"))
    with pytest.raises(SandboxFailed, match="share the network"), copy_of(project):
        pass


def test_the_self_test_refuses_a_sandbox_that_shows_darners_files(project, monkeypatch):
    project.commit()
    mounts = Layout.mounts

    def leaky(layout, shared):
        return [*mounts(layout, shared), Mount(str(layout.folder.parent), str(layout.folder.parent))]

    monkeypatch.setattr(Layout, "mounts", leaky)
    with pytest.raises(SandboxFailed, match="files outside the copy"), copy_of(project):
        pass


def test_a_sandbox_that_fails_to_start_is_replaced_once(project, monkeypatch, tmp_path):
    project.commit()
    faults = tmp_path / "faults"
    faults.mkdir()
    (tmp_path / "bwrap").write_text(
        f'#!/bin/sh\nfor fault in {faults}/*; do /bin/rmdir "$fault" 2>/dev/null && echo broken && exit 1; done\n'
        f'exec {shutil.which("bwrap")} "$@"\n'
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with copy_of(project) as copy:
        (faults / "first").mkdir()
        assert output(copy, "echo ran") == "ran"
        for name in ("first", "second"):
            (faults / name).mkdir()
        with pytest.raises(SandboxFailed, match="broken"):
            copy.run("true")


def test_a_sandbox_that_dies_under_a_command_is_replaced_with_its_files(project, monkeypatch):
    project.commit()

    def kill_once_started(bubble):
        if (copy.root / "first").exists() and not (copy.root / "killed").exists():
            (copy.root / "killed").touch()
            bubble._popen.kill()

    with copy_of(project) as copy:
        output(copy, "echo earlier work > /tmp/kept")
        monkeypatch.setattr(bubblewrap._Bubble, "passed_limit", kill_once_started)
        assert output(copy, "test -e killed || { touch first; sleep 600; }; cat /tmp/kept") == "earlier work"


@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="the suite already runs as an ordinary user")
def test_the_contract_also_holds_for_an_ordinary_user():
    source = Path(__file__).parents[2]
    python = Path(f"/usr/bin/python{sysconfig.get_python_version()}")
    if not python.exists() or not all(folder.stat().st_mode & 1 for folder in (source, *source.parents)):
        pytest.skip("an ordinary user cannot reach this Python or these sources")
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, NOBODY, NOBODY)
        env = {"HOME": home, "PATH": os.defpath, "PYTHONPATH": f"{source}:{sysconfig.get_path('purelib')}"}
        tests = [source / "tests/sandbox/test_contract.py", source / "tests/workspace/test_copy.py"]
        argv = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={home}/tmp", *tests]
        done = subprocess.run(argv, cwd=home, env=env, user=NOBODY, group=NOBODY, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
