"""Endings that need no model."""

import pytest

from agent.action import main
from agent.domain.result import Outcome
from agent.publish.marker import Marker
from tests.support.github import events
from tests.support.github.hub import ACTIONS_BOT
from tests.support.github.workflow import Job


@pytest.fixture
def labelled(server, hub, repo, tmp_path):
    number = hub.open_issue("The total is too low", "By one item.")
    return lambda by="maintainer", **more: Job(server, tmp_path, events.issue_labeled(hub, number, by=by), **more)


def test_someone_without_write_access_gets_no_run(server, labelled):
    job = labelled(by="triager")
    step = job.wait(job.start())
    assert (step.exit_code, step.outputs["outcome"], server.writes()) == (0, "skipped", [])
    assert "triager has no write access" in step.said("notice")


def test_a_missing_key_is_said_on_the_issue(hub, labelled):
    job = labelled()
    step = job.run()
    assert (step.exit_code, step.outputs["outcome"], step.outputs["cost_usd"]) == (2, "failed", "0.0")
    assert step.outputs["result_folder"] == str(job.result_folder)
    (comment,) = hub.comments
    assert all("ANTHROPIC_API_KEY" in text for text in (comment["body"], step.summary, step.said("error")))


def test_a_mistake_in_the_settings_is_said_on_the_issue(server, hub, project, labelled):
    project.commit({".github/darner.yml": "max_turn: 3\n"})
    server.push(project)
    assert labelled().run().exit_code == 2
    assert "line 1: unknown key `max_turn`" in hub.comments[0]["body"]


def test_settings_come_from_the_default_branch_not_from_the_checkout(server, project, labelled):
    project.git("switch", "--create", "other")
    project.commit({".github/darner.yml": "label: agent\n"})
    project.git("switch", "main")
    project.commit({".github/darner.yml": "label: darner\n"})
    server.push(project, "main", "other")
    assert "the label `darner`" in labelled(ref="other").run().said("notice")


def test_the_daily_cap_stops_a_run_before_the_model(hub, labelled):
    hub.comment(1, Marker(run="0", outcome=Outcome.UNPROVEN, cost_usd=3).heading("Earlier"), author=ACTIONS_BOT)
    step = labelled().run(max_daily_cost_usd=3)
    assert (step.exit_code, step.outputs["outcome"]) == (1, "limit_reached")
    assert "max_daily_cost_usd" in hub.comments[1]["body"]


@pytest.mark.parametrize(
    ("env", "inputs", "message"),
    [
        ({}, {"mode": "fix"}, "The modes are full, solve"),
        ({}, {"mode": "verify"}, "checks a pull request"),
        ({}, {"max_turns": "many"}, "`max_turns`"),
        ({}, {"github_token": "stale"}, "wrong or has expired"),
        ({"GITHUB_EVENT_PATH": ""}, {}, "use `darner run`"),
        ({"GITHUB_WORKSPACE": "/nonexistent"}, {}, "actions/checkout"),
    ],
)
def test_a_wrong_set_up_gets_one_message(labelled, env, inputs, message):
    step = labelled().run(env, **inputs)
    assert (step.exit_code, step.outputs["outcome"]) == (2, "failed")
    assert [message in line for line in step.commands if line.startswith("::error")] == [True]


def test_a_bug_is_a_message_too(labelled, monkeypatch):
    monkeypatch.setitem(main.MODES, "full", lambda job: 1 / 0)
    step = labelled().run()
    assert (step.exit_code, "Unexpected ZeroDivisionError" in step.summary) == (3, True)


def test_route_names_the_commit_or_answers_why_not(server, hub, repo, tmp_path):
    number = hub.open_issue("The total is too low")
    asked = Job(server, tmp_path, events.issue_commented(hub, number, "/darner")).run(mode="route")
    assert (asked.outputs["ref"], server.writes()) == (hub.resolve("main"), [])
    job = Job(server, tmp_path, events.issue_commented(hub, number, "/darner approve"), run_id=2)
    declined = [job.run(mode="route") for _ in range(2)]
    assert [(step.exit_code, step.outputs["ref"]) for step in declined] == [(0, "")] * 2
    assert ["No plan" in comment["body"] for comment in hub.comments[2:]] == [True]


def test_a_stop_before_the_step_starts_holds_until_the_job_is_rerun(server, hub, repo, tmp_path):
    job = Job(server, tmp_path, events.issue_labeled(hub, hub.open_issue("The total is too low")))
    hub.comment(1, "/darner stop", author="maintainer")
    assert "maintainer stopped the run" in job.run().said("error")
    assert "ANTHROPIC_API_KEY" in job.run({"GITHUB_RUN_ATTEMPT": "2"}).said("error")
