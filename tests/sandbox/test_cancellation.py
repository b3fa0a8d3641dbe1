"""The Action as its own process, cancelled as the runner does it while a command is running."""

import json
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support.github import events
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer, call
from tests.support.processes import is_running, sleeper
from tests.support.scripts import Dial

pytestmark = pytest.mark.slow

# Each signal, and the seconds until the next.
RUNNERS_CANCELLATION = ((signal.SIGINT, 7.5), (signal.SIGTERM, 2.5), (signal.SIGKILL, None))


@pytest.fixture
def cancelled(server, hub, project, tmp_path):
    def run(backend, beforehand=lambda: None):
        project.commit(Dial.FILES)
        server.push(project)
        job = Job(server, tmp_path, events.issue_labeled(hub, hub.open_issue(*Dial.ISSUE.split("\n\n"))))
        (scratch := tmp_path / "scratch").mkdir()
        child = sleeper()
        stubborn = call("run_command", command=f"trap '' INT TERM; setsid {child} & {child}", timeout_seconds=600)
        with MessagesServer(Dial.script(coder=[Dial.FIX, stubborn])) as model:
            env = backend["environ"] | {"ANTHROPIC_BASE_URL": model.url, "TMPDIR": str(scratch)}
            process = job.start(env, anthropic_api_key=KEY, sandbox=backend["sandbox"])
            while not is_running(child):
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.2)
            beforehand()
            for number, seconds in RUNNERS_CANCELLATION:
                process.send_signal(number)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(seconds)
        assert process.returncode == 1, "It did not end within the runner's grace time."
        assert (is_running(child), list(scratch.iterdir())) == (False, [])
        assert json.loads((job.result_folder / "result.json").read_text())["outcome"] == "cancelled"
        assert "+abc" in (job.result_folder / "change.patch").read_text()
        return job.wait(process)

    return run


def test_the_sandbox_stops_the_result_is_saved_and_the_comment_says_so(cancelled, backend, hub):
    assert cancelled(backend).outputs["outcome"] == "cancelled"
    assert ["was cancelled" in comment["body"] for comment in hub.comments] == [True]


def test_a_silent_github_does_not_use_up_the_grace_time(cancelled, server):
    step = cancelled({"sandbox": "bubblewrap", "environ": {}}, lambda: server.fail("timeout", times=100))
    assert "was cancelled" in step.summary
    assert "Could not update the comment" in step.said("warning")
