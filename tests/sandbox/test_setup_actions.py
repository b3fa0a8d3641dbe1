"""Each setup action's tool starts in the sandbox, and the logins that the action wrote stay outside."""

import subprocess

import pytest

from tests.support.project import DARNER
from tests.support.setup_actions import LAYOUTS, SECRET, SetupJob


@pytest.fixture(
    params=[pytest.param("bubblewrap", marks=pytest.mark.slow), pytest.param("action", marks=pytest.mark.engine)]
)
def in_sandbox(request):
    """Runs a line as a later step of the job would: with the command, or with the Action's image."""

    def with_bubblewrap(job, line):
        argv = [DARNER, "sandbox", "--sandbox=bubblewrap", "--", line]
        return subprocess.run(argv, cwd=job.workspace, env=job.environ(), capture_output=True, text=True)

    def in_action(job, line):
        job.give_to_runner()
        engine = request.getfixturevalue("engine")
        return job.start_container(engine, "sandbox", "--", line, env=job.variables, options=["--entrypoint=darner"])

    return with_bubblewrap if request.param == "bubblewrap" else in_action


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tool_runs_without_its_logins(in_sandbox, layout, tmp_path):
    job = SetupJob(tmp_path)
    command = layout(job)
    done = in_sandbox(job, f"({command}) 2>&1 && echo && env && ! grep -rlF {SECRET} ~")
    assert (done.returncode, "ran" in done.stdout.splitlines()) == (0, True), done.stdout + done.stderr
    assert SECRET not in done.stdout
