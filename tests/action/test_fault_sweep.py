"""Fails each outside call of a whole run in turn: to GitHub's API, to its git remote, and to the model.

A run for each call is dear, so by default a seeded sample of the calls is taken. `DARNER_FULL_SWEEP=1` takes them all.
"""

import math
import os
import random
import shutil
from contextlib import contextmanager
from functools import partial

import pytest

from agent.action import stopping
from agent.hosts.github import client
from agent.hosts.github.connection import RetryPolicy
from agent.publish.status import StatusComment
from agent.workspace import repository
from tests.support import messages
from tests.support.github import events
from tests.support.github import server as fake
from tests.support.github.faults import FirstTries
from tests.support.github.routing import Reply
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.project import Project
from tests.support.scripts import Dial

pytestmark = pytest.mark.slow

SERVICES = ("api", "git", "model")
# Each fault, as the fakes for GitHub and for the model know it.
FAULTS = {
    "5xx": ("5xx", messages.status(503)),
    "429": ("429", messages.rate_limited()),
    "time-out": ("timeout", messages.silence(60)),
    "cut connection": ("cut", messages.cut()),
    "answer lost": ("lost", messages.hang_up()),
}
LONGER_THAN_ANY_RUN = 100
IN_FULL = bool(os.environ.get("DARNER_FULL_SWEEP"))
CASES = [
    (service, fault)
    for service in SERVICES
    for fault in (FAULTS if IN_FULL else random.Random(service).sample(list(FAULTS), 1))
]


class World:
    """An issue that was just labelled, and a runner whose checkout is one commit behind, so that it has to fetch."""

    def __init__(self, folder, server, model, patch):
        self.server, self.hub, self.model = server, server.hub, model
        self._folder, self._patch, self._settings = folder, patch, {}
        project = Project(folder / "project")
        project.commit(Dial.FILES)
        server.push(project)
        self._event = events.issue_labeled(self.hub, self.hub.open_issue(*Dial.ISSUE.split("\n\n")))
        self.job = Job(server, folder, self._event)
        project.commit({"NEWS": "Later.\n"})
        server.push(project)
        self._git_calls, self._git_faults = 0, {}
        patch.setattr(fake, "serve_git", partial(self._serve_git, fake.serve_git))

    def calls(self):
        return {"api": len(self.server.requests), "git": self._git_calls, "model": len(self.model.requests)}

    def fail_every_call_once(self, fault):
        at_github, at_model = FAULTS[fault]
        self._shorten_waits(["api", "model"] if fault == "time-out" else [])
        self.server.faults.append(FirstTries(at_github))
        self.model.faults.update(dict.fromkeys(range(1, LONGER_THAN_ANY_RUN, 2), at_model))

    def fail(self, service, fault, call, times=1):
        at_github, at_model = FAULTS[fault]
        struck = range(call, call + min(times, LONGER_THAN_ANY_RUN))
        self._shorten_waits([service] if fault == "time-out" else [])
        if service == "api":
            self.server.fail(at_github, call=call, times=times)
        elif service == "git":
            self._git_faults.update(dict.fromkeys(struck, fault))
        else:
            self.model.faults.update(dict.fromkeys(struck, at_model))

    def recover(self):
        """The outage ends, and someone re-runs the job, which downloads the last attempt's artifact."""
        for faults in (self.server.faults, self._git_faults, self.model.faults):
            faults.clear()
        earlier, self.job = self.job, Job(self.server, self._folder, self._event)
        self.job.workspace.rename(self.job.root / "unused")
        shutil.copytree(earlier.workspace, self.job.workspace, symlinks=True)
        if earlier.result_folder.exists():
            shutil.copytree(earlier.result_folder, self.job.result_folder)

    def run(self):
        return self.job.run({"ANTHROPIC_BASE_URL": self.model.url}, anthropic_api_key=KEY, **self._settings)

    def _shorten_waits(self, silent):
        """A time-out is real, and so it is short only for the services that are to fall silent."""
        patience = RetryPolicy(timeout=1 if "api" in silent else 30, pauses=(0, 0, 0, 0))
        self._patch.setattr(client, "RetryPolicy", lambda: patience)
        if "git" in silent:
            self._patch.setattr(repository, "CONFIG", repository.CONFIG.replace("Time = 60", "Time = 1"))
        self._settings = {"model_timeout_seconds": 1} if "model" in silent else {}

    def _serve_git(self, serve, hub, request):
        self._git_calls += 1
        fault = self._git_faults.get(self._git_calls)
        if fault in ("5xx", "429"):
            return Reply(502 if fault == "5xx" else 429, b"")
        if fault == "time-out":
            self.model.closing.wait()
        reply = None if fault in ("time-out", "cut connection") else serve(hub, request)
        if fault:
            raise ConnectionError
        return reply


@contextmanager
def open_world(folder):
    with (
        pytest.MonkeyPatch.context() as patch,
        fake.GitHubServer(folder / "github") as server,
        MessagesServer(Dial.script()) as model,
    ):
        patch.setattr(repository, "FETCH_PAUSES", (0, 0, 0))
        # Calls on a timer would make the number of calls depend on the machine's speed.
        patch.setattr(StatusComment, "_keep_updating", lambda _: None)
        patch.setattr(stopping, "SECONDS_BETWEEN_LOOKS", 3600)
        yield World(folder, server, model, patch)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def calls_of_a_run(tmp_path_factory):
    with open_world(tmp_path_factory.mktemp("clean")) as world:
        assert_published_once(world, world.run())
        assert all(world.calls().values())
        return world.calls()


def turns(calls_of_a_run, service, seed, sample):
    every = range(1, calls_of_a_run[service] + 1)
    return every if IN_FULL else random.Random(seed).sample(every, sample)


def assert_published_once(world, step):
    assert step.exit_code == 0, step.log
    (pull,) = world.hub.pulls.values()
    assert sorted(world.hub.branches()) == [pull["head"]["ref"], "main"]
    assert world.hub.git("show", f"{pull['head']['ref']}:dial.dat") == "abc"
    assert [pull["html_url"] in comment["body"] for comment in world.hub.comments] == [True], step.log


@pytest.mark.parametrize("fault", FAULTS)
def test_a_run_in_which_every_call_fails_once_changes_nothing(calls_of_a_run, tmp_path, fault):
    with open_world(tmp_path / "world") as world:
        world.fail_every_call_once(fault)
        assert_published_once(world, world.run())
        assert world.calls()["model"] >= 2 * calls_of_a_run["model"]
        assert world.calls()["api"] > 1.5 * calls_of_a_run["api"]


@pytest.mark.parametrize(("service", "fault"), CASES)
def test_a_call_that_fails_once_changes_nothing(calls_of_a_run, tmp_path, service, fault):
    for call in turns(calls_of_a_run, service, fault, sample=1):
        print(f"{fault} at call {call} of {calls_of_a_run[service]} to the {service}")
        with open_world(tmp_path / str(call)) as world:
            world.fail(service, fault, call)
            assert_published_once(world, world.run())
            assert world.calls()[service] >= call, "The fault did not strike."


@pytest.mark.parametrize("service", SERVICES)
def test_an_outage_loses_nothing_and_a_rerun_repeats_nothing(calls_of_a_run, tmp_path, service):
    """Requests are carried out and never answered, which is the outage that most invites a duplicate."""
    for call in turns(calls_of_a_run, service, "outage", sample=2 if service == "api" else 1):
        print(f"outage from call {call} of {calls_of_a_run[service]} to the {service}")
        with open_world(tmp_path / str(call)) as world:
            world.fail(service, "answer lost", call, times=math.inf)
            step = world.run()
            said = step.said("error") + step.said("warning")
            # A run can do without some calls, such as the fetch of older history.
            is_reported = any("/pull/" in comment["body"] for comment in world.hub.comments)
            assert is_reported or "Could not" in said or "No model answered" in said, step.log
            assert step.exit_code == (0 if step.outputs["pull_request"] else 3), step.log
            if any("edit" in request.called for request in world.model.requests):
                assert "+abc" in (world.job.result_folder / "change.patch").read_text()
            world.recover()
            assert_published_once(world, world.run())
