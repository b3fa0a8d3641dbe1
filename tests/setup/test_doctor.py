import json
import os
import re

import pytest

from agent.cli.main import main
from agent.hosts.github.client import commit_of_action, connect_github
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


UNITTEST = "python3 -m unittest"
CALC = {
    ".gitignore": "lib/\n",
    "src/calc.py": "ZERO = 0\n",
    "test_a.py": "import unittest\nfrom lib import calc\nclass T(unittest.TestCase):\n    def test_a(self): pass\n",
    "test_slow.py": "import time, unittest\nclass T(unittest.TestCase):\n    def test_slow(self): time.sleep(600)\n",
}


@pytest.fixture
def report(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    project.commit(CALC)
    project.write({"lib/calc.py": CALC["src/calc.py"]})

    def run(command, *flags):
        main(["doctor", "--json", "--test-command", command, *flags])
        printed = json.loads(capsys.readouterr().out)
        return {check["name"]: (check["status"], check["message"]) for check in printed["checks"]}, printed["recipe"]

    return run


def test_a_stale_build_is_found_and_a_build_command_fixes_it(report):
    checks, _ = report(f"{UNITTEST} test_a")
    assert checks["build"][0] == "failed"
    assert "Set `build_command`" in checks["build"][1]
    checks, recipe = report(f"{UNITTEST} test_a", "--build-command", "cp src/* lib")
    assert ("build" in checks, checks["tests"][0]) == (False, "ok")
    assert [(line["part"], line["command"], line["origin"]) for line in recipe] == [
        ("install", "actions/setup-python@v7", "the project's files"),
        ("install", "pip install pytest", "the project's files"),
        ("build", "cp src/* lib", "the settings"),
        ("tests", f"{UNITTEST} test_a", "the settings"),
    ]


def test_a_run_that_stopped_half_way_gets_no_tick(report):
    status, message = report(f"{UNITTEST} test_a && false && {UNITTEST} test_slow")[0]["tests"]
    assert status == "failed"
    assert "stopped half way, after 1 passed and 0 failed" in message


def test_a_run_that_was_cut_off_gets_no_tick_and_no_failure(report):
    status, message = report(f"{UNITTEST} test_slow", "--set", "test_timeout_seconds=1")[0]["tests"]
    assert status == "unknown"
    assert "was cut off, after 0 passed and 0 failed" in message
    assert "Raise `test_timeout_seconds`" in message
