import json
import os

import pytest

from agent.cli.main import main
from agent.config.settings import Settings
from agent.setup.models import check_key, try_roles
from tests.support.messages import MessagesServer, call, say, status
from tests.support.scripts import role_of


def obedient(asked):
    return say("OK") if asked.turn else call("list_files", path="197")


obedient.has_tester = True


def tried(server, **settings):
    return {name: answer() for name, answer in try_roles(Settings(**settings), server.environ)}


@pytest.mark.slow
def test_live_sends_each_roles_own_tools_for_two_turns(project, monkeypatch, capsys):
    project.commit({"README.md": "# Shop\n"})
    monkeypatch.chdir(project.root)
    with MessagesServer(obedient) as server:
        monkeypatch.setattr(os, "environ", os.environ | server.environ)
        main(["doctor", "--live", "--json"])
    checks = {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}

    roles = ["planner", "coder", "coder", "tester", "reviewer", "explorer"]
    assert sorted(map(role_of, server.requests)) == sorted(roles * 2)
    assert {checks[name]["status"] for name in ("planner", "coder", "escalation", "tester", "reviewer")} == {"ok"}
    assert "claude-sonnet-5-6 at effort xhigh" in checks["escalation"]["message"]
    assert "its thinking was accepted back" in checks["reviewer"]["message"]
    assert 0.01 < float(checks["cost"]["message"].partition("$")[2][:5]) < 0.15


def test_live_shows_the_services_own_error_and_a_model_that_calls_nothing():
    def script(asked):
        if role_of(asked) == "reviewer":
            return status(400, "tools.3.input_schema: unknown keyword")
        return say("I would rather chat.") if role_of(asked) == "planner" else obedient(asked)

    with MessagesServer(script) as server:
        answers = tried(server, independent_tests=False, shell=False)
    assert answers["reviewer"] == ("failed", "claude-opus-5-5: HTTP 400: tools.3.input_schema: unknown keyword")
    assert (answers["planner"][0], "called no tool" in answers["planner"][1]) == ("failed", True)
    assert (answers["coder"][0], "tester" in answers) == ("ok", False)
    assert not any("run_command" in asked.tools for asked in server.requests)


def test_live_doubts_a_service_that_caches_nothing():
    with MessagesServer(lambda asked: obedient(asked).using(cache_read_input_tokens=0)) as server:
        verdict, message = tried(server, independent_tests=False)["coder"]
    assert (verdict, "several times as much" in message) == ("unknown", True)


def test_the_free_check_names_the_setting_or_the_fallback_that_is_wrong():
    with MessagesServer([]) as server:
        server.unknown_models = ["claude-typo", "claude-opus-4-8"]
        typo = check_key(Settings(escalation_model="claude-typo"), server.environ)
        fallback = check_key(Settings(), server.environ)
        server.workspace = "wrkspc_1"
        header = check_key(Settings(), server.environ)
    assert (typo[0], "Set `escalation_model`" in typo[1]) == ("failed", True)
    assert (fallback[0], "claude-opus-4-8 (HTTP 404" in fallback[1]) == ("unknown", True)
    assert (header[0], "This key needs the anthropic-workspace-id header" in header[1]) == ("failed", True)
