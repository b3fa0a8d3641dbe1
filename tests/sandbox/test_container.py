"""What only the container back end does: named images, and life inside an Action."""

import socket
import subprocess
import threading

import pytest

from agent.sandbox.container.runner import added_path, translate
from tests.support.hosted import RUNNER_UID, RunnerJob
from tests.support.project import Project
from tests.support.workspaces import copy_of, install_dependencies, output


def sandbox_in_action(engine, job, *arguments, **more):
    return job.start_container(engine, "sandbox", *arguments, options=["--entrypoint=darner"], **more)


@pytest.fixture
def job(tmp_path):
    return RunnerJob(tmp_path / "runner")


def test_paths_are_translated_by_their_innermost_folder():
    folders = {"/github/runner_temp": "/w/_temp", "/github/runner_temp/x": "/other"}
    assert translate("/github/runner_temp/x/y", folders) == "/other/y"
    assert translate("/github/runner_temp", folders) == "/w/_temp"
    assert translate("/github/runner_temporary", folders) is None


def test_the_latest_step_comes_first_on_path(job):
    for folder in ("/python/bin", "/node/bin\r\n/yarn/bin\n", "/python/bin"):
        job.add_path(folder)
    assert added_path(job.file_commands) == "/python/bin:/yarn/bin:/node/bin"


@pytest.mark.engine
def test_a_named_image_brings_the_tools(engine, project):
    project.commit({"hello.py": "import sys; print(sys.executable)"})
    with copy_of(project, sandbox="auto", sandbox_image=engine.python_image, environ=engine.environ) as copy:
        assert output(copy, "python3 hello.py; command -v gcc; git status --short") == "/usr/bin/python3"


@pytest.mark.engine
def test_a_sandbox_that_the_engine_lost_is_replaced(engine, project):
    install_dependencies(project)
    with copy_of(project, sandbox="container", environ=engine.environ) as copy:
        output(copy, "echo kept > node_modules/note")
        engine.run(
            "rmi",
            *(name for name in engine.leftovers() if not engine.run("image", "inspect", name, check=False).returncode),
        )
        assert output(copy, "cat node_modules/note") == "kept"
    assert not engine.leftovers()


@pytest.mark.engine
def test_inside_an_action_commands_get_the_runners_tools_and_paths(engine, job):
    project = Project(job.workspace)
    project.commit({"src/sample.py": "print(__file__)"})
    install_dependencies(project)
    venv = job.folder / "venv"
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    next(venv.glob("lib/*/site-packages")).joinpath("editable.pth").write_text(str(job.workspace / "src"))
    job.add_path(venv / "bin")
    (job.temp / "token").write_text("canary")
    job.give_to_runner()
    line = (
        "python -c 'import sample'; id -u; echo $PYTHONPATH$INPUT_KEY; echo edited > node_modules/left-pad/1.js; "
        f"git status --short; touch new; ls {job.temp} /var/run/docker.sock 2>&-; cat node_modules/left-pad/[12].js"
    )
    env = {"INPUT_KEY": "canary", "PYTHONPATH": "/github/workspace/lib"}
    done = sandbox_in_action(engine, job, "--", line, env=env)
    expected = [f"{job.workspace}/src/sample.py", str(RUNNER_UID), f"{job.workspace}/lib", "edited", "original"]
    assert (done.stdout.split(), done.stderr) == (expected, "")
    assert not job.owned_by_root()
    assert not list(job.temp.glob("darner*"))
    assert not engine.leftovers()


@pytest.mark.engine
def test_inside_an_action_a_named_port_answers(engine, job):
    Project(job.workspace).commit()
    job.give_to_runner()
    with socket.create_server(("127.0.0.1", 0)) as service:

        def greet():
            with service.accept()[0] as client:
                client.sendall(b"hello")

        threading.Thread(target=greet, daemon=True).start()
        ports = f"{{80: 'localhost:{service.getsockname()[1]}'}}"
        arguments = ("--set", f"sandbox_ports={ports}", "--", "cat < /dev/tcp/localhost/80")
        done = sandbox_in_action(engine, job, *arguments, network="host")
    assert (done.stdout, done.stderr) == ("hello", "")


@pytest.mark.engine
def test_a_container_job_needs_its_image_and_keeps_its_paths(engine, job):
    Project(job.workspace).commit()
    job.give_to_runner()
    start = ("run", "--detach", "--network=none", f"--volume={job.folder}/work:/__w", engine.python_image)
    container = engine.run(*start, "sleep", "600").stdout.strip()
    try:
        refused = sandbox_in_action(engine, job, "--", "pwd")
        done = sandbox_in_action(engine, job, "--sandbox-image", engine.python_image, "--", "pwd")
    finally:
        engine.run("rm", "--force", container)
    assert (refused.returncode, "sandbox_image" in refused.stderr) == (2, True)
    assert (done.stdout, done.stderr) == ("/__w/project/project\n", "")
