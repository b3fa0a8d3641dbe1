import json
import os
import re

import pytest

from agent.cli.main import main
from agent.hosts.github.client import connect_github
from agent.hosts.github.probes import commit_of_action
from tests.support.github import events
from tests.support.github.hub import READ_ONLY
from tests.support.github.routing import Refusal, Reply
from tests.support.github.server import GitHubServer
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.scripts import Dial

GREEN = Dial.FILES | {"dial.dat": "abc\n"}


class Probed(GitHubServer):
    """Adds what only probes ask. An empty write is invalid if it is permitted, and forbidden if not."""

    setting = None

    def answer(self, request):
        if request.path.endswith("/actions/permissions/workflow"):
            forbidden = Refusal(403, "Resource not accessible by integration").reply
            return forbidden if self.setting is None else Reply(200, {"can_approve_pull_request_reviews": self.setting})
        if request.path == "/repos/actions/cache/commits/v5":
            return Reply(200, {"sha": "c" * 40})
        if request.method == "POST" and (kind := re.search(r"/(refs|pulls|issues)$", request.path)):
            assert not request.json
            token = self.hub.tokens[request.headers["authorization"].partition(" ")[2]]
            scope = {"refs": "contents", "pulls": "pull-requests", "issues": "issues"}[kind[1]]
            allowed = token.grants(f"{scope}: write")
            return (Refusal(422, "Invalid request.") if allowed else Refusal(403, "Resource not accessible")).reply
        return super().answer(request)


@pytest.fixture
def github(tmp_path):
    with Probed(tmp_path / "github") as server:
        yield server


@pytest.fixture
def doctor(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def run(environ):
        monkeypatch.setattr(os, "environ", os.environ | environ)
        code = main(["doctor", "--json"])
        checks = json.loads(capsys.readouterr().out)["checks"]
        return code, {check["name"]: (check["status"], check["message"]) for check in checks}

    return run


def test_a_sound_set_up_passes_for_no_tokens(project, doctor, github):
    project.commit(GREEN)
    github.setting = True
    with MessagesServer(Dial.script()) as model:
        code, checks = doctor(model.environ | github.environ())
    assert (code, {status for status, _ in checks.values()}, model.requests) == (0, {"ok"}, [])
    assert "3 passed" in checks["tests"][1]


def test_each_failure_says_how_to_mend_it(project, doctor, github):
    project.commit({".github/darner.yml": "max_trns: 3\n"})
    github.setting = False
    with MessagesServer(Dial.script()) as model:
        code, checks = doctor(model.environ | github.environ(READ_ONLY) | {"ANTHROPIC_API_KEY": "not-the-right-key"})
    mends = {
        "settings": "Did you mean `max_turns`?",
        "key": "ANTHROPIC_API_KEY",
        "permissions": "`contents: write`, `pull-requests: write`, `issues: write`",
        "pull requests": "Settings, Actions, General",
        "tests": "`test_command`",
    }
    assert code == 1
    assert {name for name, (status, message) in checks.items() if status == "failed" and mends[name] in message} == {
        *mends
    }


def test_it_is_a_mode_of_the_action(project, github, tmp_path):
    project.commit(GREEN)
    github.push(project)
    job = Job(github, tmp_path, events.issue_labeled(github.hub, github.hub.open_issue("Any")))
    with MessagesServer(Dial.script()) as model:
        step = job.run(env={"ANTHROPIC_BASE_URL": model.url}, mode="doctor", anthropic_api_key=KEY)
    assert (step.exit_code, step.summary.count("✅"), github.hub.comments) == (0, 5, [])
    assert "❔ **pull requests.**" in step.summary


def test_an_action_is_pinned_if_its_tag_can_be_found(github):
    connection = connect_github(github.environ()).connection
    assert commit_of_action(connection, "actions/cache/restore@v5") == "c" * 40
    assert commit_of_action(connection, "actions/cache@v0") is None
