"""What only the container back end does: named images, and life inside an Action."""

import socket
import subprocess
import sysconfig
import tarfile
import threading
from pathlib import Path

import pytest

from agent.sandbox.container.runner import added_path, translate
from tests.support.engine import RUNNER_UID, RunnerJob
from tests.support.project import Project
from tests.support.workspaces import copy_of, install_dependencies, output

SOURCE = Path(__file__).parents[2]
LIBRARIES = (
    "annotated_types certifi charset_normalizer docker idna pathspec pydantic pydantic_core requests ruamel "
    "typing_extensions.py typing_inspection urllib3"
)
MAIN = ("python3", "-I", "-c", "import sys; from agent.cli.main import main; sys.exit(main())", "sandbox")


@pytest.fixture(scope="module")
def action_image(engine, tmp_path_factory):
    """The base image with just enough of Darner for `darner sandbox`."""
    base = engine.base_image()
    if sysconfig.get_python_version() not in engine.run("run", "--rm", base, "python3", "-V").stdout:
        pytest.skip("the stand-in image has another version of Python")
    archive = tmp_path_factory.mktemp("image") / "darner.tar"
    installed = Path(sysconfig.get_path("purelib"))
    with tarfile.open(archive, "w") as tar:
        for path in (SOURCE / "agent", SOURCE / "gates", *(installed / name for name in LIBRARIES.split())):
            tar.add(path, path.name)
    container = engine.run("create", base, "true").stdout.strip()
    with archive.open() as packages:
        engine.run("cp", "-", f"{container}:/usr/lib/python3/dist-packages", stdin=packages)
    return engine.run("commit", container).stdout.strip()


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
    with copy_of(project, sandbox="auto", sandbox_image=engine.base_image(), environ=engine.environ) as copy:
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
def test_inside_an_action_commands_get_the_runners_tools_and_paths(engine, action_image, job):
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
    done = engine.run_action(action_image, job, *MAIN, "--", line, env=env)
    expected = [f"{job.workspace}/src/sample.py", str(RUNNER_UID), f"{job.workspace}/lib", "edited", "original"]
    assert (done.stdout.split(), done.stderr) == (expected, "")
    assert not job.owned_by_root()
    assert not list(job.temp.glob("darner*"))
    assert not engine.leftovers()


@pytest.mark.engine
def test_inside_an_action_a_named_port_answers(engine, action_image, job):
    Project(job.workspace).commit()
    job.give_to_runner()
    with socket.create_server(("127.0.0.1", 0)) as service:

        def greet():
            with service.accept()[0] as client:
                client.sendall(b"hello")

        threading.Thread(target=greet, daemon=True).start()
        ports = f"{{80: 'localhost:{service.getsockname()[1]}'}}"
        arguments = ("--set", f"sandbox_ports={ports}", "--", "cat < /dev/tcp/localhost/80")
        done = engine.run_action(action_image, job, *MAIN, *arguments, network="host")
    assert (done.stdout, done.stderr) == ("hello", "")


@pytest.mark.engine
def test_a_container_job_needs_its_image_and_keeps_its_paths(engine, action_image, job):
    Project(job.workspace).commit()
    job.give_to_runner()
    start = ("run", "--detach", "--network=none", f"--volume={job.folder}/work:/__w", engine.base_image())
    container = engine.run(*start, "sleep", "600").stdout.strip()
    try:
        refused = engine.run_action(action_image, job, *MAIN, "--", "pwd")
        done = engine.run_action(action_image, job, *MAIN, "--sandbox-image", engine.base_image(), "--", "pwd")
    finally:
        engine.run("rm", "--force", container)
    assert (refused.returncode, "sandbox_image" in refused.stderr) == (2, True)
    assert (done.stdout, done.stderr) == ("/__w/project/project\n", "")
