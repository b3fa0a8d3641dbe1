"""The real Dockerfile, started as the runner starts it. Only GitHub and the model are stand-ins."""

import json
import threading
from pathlib import Path

import pytest

from tests.shipping.samples import ISSUE, EditablePython, TypeScript
from tests.support.engine import start_engine
from tests.support.github import events
from tests.support.github.server import GitHubServer
from tests.support.hosted import WorkflowJob
from tests.support.messages import KEY, MessagesServer, call
from tests.support.scripts import Dial

pytestmark = pytest.mark.engine


@pytest.fixture(scope="module")
def engine():
    with start_engine() as started:
        yield started


@pytest.fixture
def server(tmp_path):
    with GitHubServer(tmp_path / "github") as running:
        yield running


@pytest.fixture
def labelled(server, project, tmp_path):
    def start_job(files):
        project.commit(files)
        project.commit(message="A commit whose parent the shallow checkout lacks")
        server.push(project)
        event = events.issue_labeled(server.hub, server.hub.open_issue(*ISSUE))
        return WorkflowJob(tmp_path / "runner", server, event)

    return start_job


def using(model):
    return {"env": {"ANTHROPIC_BASE_URL": model.url}, "anthropic_api_key": KEY}


def assert_nothing_is_left(engine, job):
    assert not engine.leftovers()
    assert not job.owned_by_root()
    assert [path.name for path in job.temp.glob("[!_]*")] == ["darner"]
    assert job.run("git", "-c", "safe.directory=*", "--no-optional-locks", "status", "--porcelain") == ""


@pytest.mark.parametrize("sample", [EditablePython, TypeScript])
def test_a_label_ends_in_a_branch_and_a_draft_pull_request(engine, server, labelled, sample):
    job = labelled(sample.FILES)
    sample.set_up(job)
    with MessagesServer(sample.script()) as model:
        step = job.uses_darner(engine, **using(model))

    assert (step.exit_code, step.outputs["outcome"]) == (0, "proven"), step.log
    (pull,) = server.hub.pulls.values()
    assert (pull["draft"], pull["html_url"]) == (True, step.outputs["pull_request"])
    assert sample.MENDED in server.hub.git("show", f"{step.outputs['branch']}:{sample.SOURCE}")
    assert sample.NEW_TEST in pull["body"]
    result = json.loads(Path(step.outputs["result_folder"], "result.json").read_text())
    assert [sample.NEW_TEST in name for name in result["proof"]["fail_to_pass"]] == [True]
    assert (result["findings"], result["warnings"]) == ([], [])
    assert not any(secret in step.log + str(model.requests) for secret in (KEY, job.token))
    assert_nothing_is_left(engine, job)


def test_cancelling_the_job_ends_its_commands_and_is_reported(engine, server, labelled):
    def cancel_once_the_command_runs():
        while not ended.wait(0.1):
            if "sleep 600" in engine.run("ps", "--no-trunc", "--format={{.Command}}").stdout:
                return engine.run("kill", "--signal=INT", "step")
        return None

    job, ended = labelled(Dial.FILES | {".github/darner.yml": "test_command: python3 -m unittest"}), threading.Event()
    threading.Thread(target=cancel_once_the_command_runs, daemon=True).start()
    with MessagesServer(Dial.script(coder=[call("run_command", command="sleep 600")])) as model:
        try:
            step = job.uses_darner(engine, options=["--name=step"], **using(model))
        finally:
            ended.set()
    assert step.outputs["outcome"] == "cancelled", step.log
    assert ["cancelled" in comment["body"] for comment in server.hub.comments] == [True]
    assert_nothing_is_left(engine, job)


def test_the_checkouts_modules_do_not_replace_darners(engine, labelled):
    job = labelled(Dial.FILES | dict.fromkeys(["agent/__init__.py", "lib/pydantic.py"], "raise SystemExit(99)"))
    step = job.uses_darner(engine, {"PYTHONPATH": job.workspace / "lib"})
    assert (step.exit_code, "anthropic_api_key" in step.said("error")) == (2, True), step.log
    assert_nothing_is_left(engine, job)


def test_without_the_engines_socket_nothing_is_run_or_paid(engine, labelled):
    with MessagesServer([]) as model:
        step = labelled(Dial.FILES).uses_darner(engine, socket=False, **using(model))
    assert (step.exit_code, "Docker" in step.said("error")) == (3, True), step.log


IMPORT_ALL = """
import importlib.machinery, pkgutil
loader = importlib.machinery.SourceFileLoader
to_code = loader.source_to_code
loader.source_to_code = lambda self, *args, **more: print("compiled", self.path) or to_code(self, *args, **more)
# These run in the user's test process, start the Action, or need the `semantic` extra.
elsewhere = ("agent.testing.reporters", "agent.action.__main__", "agent.index.semantic")
for package in map(importlib.import_module, ("agent", "gates")):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.startswith(elsewhere):
            print("imported", importlib.import_module(module.name).__name__)
"""


def test_every_module_imports_in_the_image_from_bytecode(engine):
    """The image has fewer packages than the tests' environment, and may have another Python."""
    command = ["run", "--rm", "--network=none", "--entrypoint=python", engine.darner_image, "-I", "-c", IMPORT_ALL]
    lines = engine.run(*command).stdout.splitlines()
    assert "imported agent.llm.sdk" in lines
    assert [line for line in lines if line.startswith("compiled")] == []
