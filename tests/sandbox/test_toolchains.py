"""Real tools, under the limits, without a network."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import venv as venvs
from pathlib import Path

import pytest

from agent.config.settings import Settings
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace
from tests.support.workspaces import copy_of, output

POSTGRES_UID = 65534

PROGRAMS = {
    "node": (
        {"main.js": "console.log('value', 1)", "package.json": '{"scripts": {"go": "node main.js"}}'},
        "npm run go",
    ),
    "make": ({"main.c": 'int puts(const char *); int main() { puts("value 1"); }'}, "make main && ./main"),
    "javac": (
        {"Main.java": 'class Main { public static void main(String[] a) { System.out.println("value 1"); } }'},
        "java Main.java",
    ),
    "cargo": (
        {"src/main.rs": 'fn main() { println!("value 1"); }', "Cargo.toml": '[package]\nname = "a"\nversion = "0.0.0"'},
        "cargo run",
    ),
    "go": ({"main.go": 'package main\nfunc main() { println("value 1") }', "go.mod": "module a"}, "go run ."),
}


@pytest.mark.slow
@pytest.mark.parametrize("tool", PROGRAMS)
def test_tools_run_under_a_memory_limit_and_never_reuse_a_stale_build(project, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    files, command = PROGRAMS[tool]
    source = next(iter(files))
    project.commit({".gitignore": "/target\n/main\nCargo.lock\n", **files})
    with copy_of(project, sandbox_memory_mb=512) as copy:
        assert "value 1" in output(copy, command)
        copy.files.write(source, files[source].replace("1", "2").encode())
        assert "value 2" in output(copy, command)
        copy.restore("HEAD")
        assert "value 1" in output(copy, command)


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
def test_an_editable_install_in_the_projects_own_environment_imports_the_copy(project):
    pyproject = '[project]\nname = "sample"\nversion = "1"\ndependencies = ["never-downloaded"]\n'
    project.commit({"pyproject.toml": pyproject, "src/sample.py": "print('checkout')"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    next(project.root.glob(".venv/lib/*/site-packages")).joinpath("editable.pth").write_text(str(project.root / "src"))
    with copy_of(project, environ={"PATH": f"{Path(shutil.which('uv')).parent}:/usr/bin", "VIRTUAL_ENV": ""}) as copy:
        copy.files.write("src/sample.py", b"print('copy')")
        assert output(copy, "uv run python -c 'import sample'").endswith("copy")


def test_dependencies_are_found_where_people_keep_them(project, tmp_path):
    project.commit()
    for venv in (tmp_path / "named", tmp_path / "linked", tmp_path / "unrelated", project.root / "never-ignored"):
        venvs.create(venv, symlinks=True)
    (tmp_path / "store/node_modules").mkdir(parents=True)
    (project.root / ".venv").symlink_to(tmp_path / "linked")
    (project.root / "node_modules").symlink_to(tmp_path / "store/node_modules")
    settings = Settings(sandbox="bubblewrap", test_command="cd . && ../named/bin/python -m pytest")
    with (
        open_repository(project.root) as repo,
        open_workspace(repo, settings) as workspace,
        workspace.copy("HEAD") as copy,
    ):
        output(copy, 'set -e; for v in ../named .venv never-ignored; do $v/bin/python -c "import json"; done')
        output(copy, "touch node_modules/.cache && test ! -e ../unrelated")
        assert repo.uncommitted() == []
    assert not (tmp_path / "store/node_modules/.cache").exists()


@pytest.fixture
def postgres():
    """The port of a PostgreSQL server of this test's own."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL's server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        user = os.getuid() or POSTGRES_UID
        os.chown(data, user, -1)

        def control(program, *arguments):
            argv = [programs.with_name(program), "-D", data, *arguments]
            subprocess.run(argv, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

        control("initdb", "--no-sync", "--auth=trust", "--username=tester")
        control("pg_ctl", "start", "--wait", f"--options=-p {port} -k {data} -h 127.0.0.1", f"--log={data}/log")
        yield port
        control("pg_ctl", "stop", "--mode=immediate")


@pytest.mark.slow
def test_postgresql_answers_on_localhost_only_when_named(sandboxed, postgres):
    ask = "psql -h localhost -U tester postgres -Atc 'select 6 * 7'"
    with sandboxed(sandbox_ports={5432: f"localhost:{postgres}"}) as copy:
        assert output(copy, ask) == "42"
    with sandboxed() as copy:
        assert "refused" in copy.run(f"{ask} -p {postgres}").output
