"""The fault sweep for what follows the first pull request, and for an issue's attachments and links."""

import math
import os
import random
from dataclasses import dataclass

import pytest

from agent.action import stopping
from agent.config.settings import Settings
from agent.domain.plan import Plan
from agent.hosts.github import client
from agent.hosts.github.connection import RetryPolicy
from agent.publish import status
from agent.publish.conventions.layout import part_of
from agent.publish.marker import read_marker
from agent.publish.publisher import publish
from agent.workspace.repository import open_repository
from tests.support.github import events
from tests.support.github.areas.actions import add_job, add_run
from tests.support.github.areas.uploads import attach
from tests.support.github.faults import FirstTries
from tests.support.github.results import save_proven
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer, call, calls
from tests.support.red_ci import ci_files, job_log
from tests.support.scripts import FINISH, Dial, by_role, edit, plan

pytestmark = pytest.mark.slow

BRANCH = "darner/issue-1"
IN_FULL = bool(os.environ.get("DARNER_FULL_SWEEP"))
PNG = b"\x89PNG\r\n\x1a\n and so on"
CHECK = "! grep -q c dial.dat || test -f NEWS"


@dataclass
class Scene:
    event: tuple
    script: object = None
    # How many commits the run is to add to the branch, besides those of main.
    commits: int = 1


def clean_merge(hub):
    hub.commit_to("main", {"AUTHORS": "Us.\n"})
    return Scene(events.issue_commented(hub, 2, "/darner update"))


def conflict(hub):
    resolve = call("run_command", command="echo abcd > dial.dat")
    return Scene(events.pushed(hub, "main", {"dial.dat": "abxd\n"}), by_role(coder=[calls(resolve, FINISH)]))


def red_ci(hub):
    run = add_run(hub, BRANCH, event="pull_request")
    add_job(hub, run, "test (one)", "Check", job_log(CHECK, ""))
    coder = [calls(call("create_file", path="NEWS", content="A c.\n"), FINISH)]
    return Scene(events.run_ended(run), by_role(planner=[plan("bug", ["NEWS"])], coder=coder))


def green_ci(hub):
    run = add_run(hub, BRANCH, event="pull_request", conclusion="success")
    add_job(hub, run, "test (one)", None, conclusion="success")
    return Scene(events.run_ended(run), commits=0)


def review_with_links(hub):
    links = f"![]({attach(hub, PNG, private=True)}) #1 {hub.web}/blob/{hub.resolve('main')}/dial.dat"

    def coder(asked):
        assert [block["type"] for block in asked["messages"][0]["content"]].count("image") == 1
        assert "1\tabx" in asked.first
        return calls(edit("dial.dat", "abc", "abc."), FINISH)

    return Scene(events.reviewed(hub, 2, body=f"Like this: {links}"), by_role(coder=coder))


SCENES = [clean_merge, conflict, red_ci, green_ci, review_with_links]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(client, "RetryPolicy", lambda: RetryPolicy(pauses=(0, 0, 0, 0)))
    monkeypatch.setattr(status, "update_pauses", lambda _: [])
    monkeypatch.setattr(stopping, "SECONDS_BETWEEN_LOOKS", 3600)


@pytest.fixture
def run(server, hub, github, project, folder, tmp_path):
    """Darner has an open pull request that turns the dial. This runs the step for a scene."""
    settings = Dial.FILES[".github/darner.yml"] + "proof_checks: warn\nindependent_tests: false\n"
    project.commit(ci_files(CHECK) | Dial.FILES | {".github/darner.yml": settings})
    server.push(project)
    hub.open_issue(*Dial.ISSUE.split("\n\n"))
    with open_repository(project.root) as repo:
        turn = Plan(
            understanding="It is x.", kind="red_test", files=[], approach="Turn it.", steps=[], verification="-"
        )
        proof = save_proven(folder, repo, {"dial.dat": b"abc\n"}).proof.model_copy(update={"kind": turn.kind})
        save_proven(folder, repo, {"dial.dat": b"abc\n"}, plan=turn, proof=proof)
        publish(github, repo, folder, Settings())
    server.requests.clear()

    def step(scene, **more):
        with MessagesServer(scene.script or by_role()) as model:
            job = Job(server, tmp_path, scene.event, run_id=7)
            return job.run({"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY, **more)

    return step


def assert_done_once(hub, scene, step):
    own = hub.git("rev-list", f"main..{BRANCH}").split()
    assert (len(own), list(hub.pulls)) == (1 + scene.commits, [2]), step.log
    assert sum(bool(read_marker(each["body"])) for each in hub.comments_on(2)) <= 1
    assert ": passed" in part_of(hub.pulls[2]["body"], "ci") or scene.commits, step.log


@pytest.mark.parametrize("fault", ["lost", "5xx", "429", "cut"] if IN_FULL else ["lost"])
@pytest.mark.parametrize("make", SCENES)
def test_a_run_in_which_every_call_fails_once_changes_nothing(server, hub, run, make, fault):
    scene = make(hub)
    server.faults.append(FirstTries(fault))
    step = run(scene)
    assert (step.exit_code, step.said("warning")) == (0, ""), step.log
    assert_done_once(hub, scene, step)
    assert read_marker(hub.pulls[2]["body"]).tree == hub.resolve(BRANCH + "^{tree}")


OUTAGES = [(make, call) for make in SCENES for call in range(1, 50)]


@pytest.mark.parametrize(("make", "first"), OUTAGES if IN_FULL else random.Random(1).sample(OUTAGES, 2))
def test_an_outage_is_said_and_a_rerun_repeats_nothing(server, hub, run, make, first):
    scene = make(hub)
    server.fail("lost", call=first, times=math.inf)
    step = run(scene)
    has_struck = len(server.requests) >= first
    assert not has_struck or "Could not" in step.said("error") + step.said("warning"), step.log
    server.faults.clear()
    assert_done_once(hub, scene, run(scene))


class PushBefore:
    """Not a fault of GitHub's: a person pushes to the branch just before it serves a request."""

    def __init__(self, hub, on):
        self._hub, self._on, self.commit = hub, on, None

    def strikes(self, request):
        if self.commit is None and self._on in f"{request.method} {request.path}":
            self.commit = self._hub.commit_to(BRANCH, {"MINE": "Mine.\n"})
        return False


WHILE_IT_WORKS, AS_IT_PUSHES = "POST /repos/acme/shop/issues/2/comments", "PATCH /repos/acme/shop/git/refs"
RACES = [(make, moment) for make in (clean_merge, conflict, red_ci) for moment in (AS_IT_PUSHES, WHILE_IT_WORKS)]


@pytest.mark.parametrize(("make", "moment"), RACES if IN_FULL else RACES[::5])
def test_a_persons_push_wins_a_race_with_darners(server, hub, run, make, moment):
    scene, person, marker = make(hub), PushBefore(hub, moment), read_marker(hub.pulls[2]["body"])
    server.faults.append(person)
    step = run(scene)
    assert (step.exit_code, hub.resolve(BRANCH)) == (1, person.commit), step.log
    assert f"Someone pushed to {BRANCH}" in hub.comments_on(2)[-1]["body"]
    assert read_marker(hub.pulls[2]["body"]) == marker
