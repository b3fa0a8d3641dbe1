"""The whole client, through the real SDK, against the stand-in."""

import json
import subprocess
import sys

import pytest

from agent.errors import BadSettings, LimitReached, ServiceFailed
from agent.llm.budget import spent_in
from tests.support.conversation import Clock, Connected
from tests.support.messages import MessagesServer, Turn, call, calls, say, status, stopped

PAGE = "def f(x):\n    return x + 1\n" * 60


def test_a_conversation_with_tools_is_streamed_priced_and_journalled():
    pieces = []
    with MessagesServer([calls(say("Looking."), call("read", path="a.py")), say("Done.")]) as server:
        run = Connected(server.environ, on_text=pieces.append)
        talk = run.talk()
        first, second = talk.send("Fix it."), talk.send("x = 1")

    assert [(c.name, c.input) for c in first.calls] == [("read", {"path": "a.py"})]
    assert (second.text, second.stop_reason, second.model) == ("Done.", "end_turn", "claude-sonnet-5-6")
    assert pieces == ["Look", "ing.", "Do", "ne."]
    assert first.cost_usd == pytest.approx((first.usage.input * 2 + first.usage.output * 10) / 1e6)
    assert first.content[0]["type"] == "thinking"
    assert server.requests[1]["messages"][1]["content"] == first.content
    opening, later = run.events("model_called")
    assert (opening.system, opening.tools, later.system, later.turn) == ("You fix bugs.", ["read"], "", 1)
    assert later.sent == [{"type": "tool_result", "tool_use_id": first.calls[0].id, "content": "x = 1"}]
    assert spent_in(run.entries).cost_usd == run.budget.spent.cost_usd == first.cost_usd + second.cost_usd


@pytest.mark.parametrize(
    ("role", "model", "effort"),
    [
        ("planner", "claude-sonnet-5-6", "high"),
        ("coder", "claude-sonnet-5-6", "high"),
        ("reviewer", "claude-opus-5-5", "high"),
        ("helper", "claude-haiku-5-5", "low"),
        ("escalation", "claude-sonnet-5-6", "xhigh"),
    ],
)
def test_each_role_has_its_model_and_effort(role, model, effort):
    with MessagesServer([say("Yes.")]) as server:
        Connected(server.environ).talk(role).send()
    (sent,) = server.requests
    assert (sent.model, sent["output_config"], sent["thinking"]) == (model, {"effort": effort}, {"type": "adaptive"})


def test_an_older_model_is_not_asked_to_think():
    with MessagesServer([say("Yes.")]) as server:
        assert Connected(server.environ, helper_model="claude-haiku-4-5").talk("helper").send().text == "Yes."


@pytest.mark.parametrize("content", [(), (say(" \n"),), (call("read", path="a"),), (say("So"), call("read", path="a"))])
@pytest.mark.parametrize(
    "reason",
    ["max_tokens", "pause_turn", "refusal", "model_context_window_exceeded", "schema_enforcement_failed", "new"],
)
def test_an_unfinished_reply_has_no_calls_and_can_be_sent_back(reason, content):
    with MessagesServer([stopped(reason, *content), say("Fine.")]) as server:
        talk = Connected(server.environ, fallback_models=[]).talk()
        reply = talk.send()
        assert (reply.stop_reason, reply.calls) == (reason, [])
        assert talk.send().text == "Fine."


@pytest.mark.parametrize("arguments", ['{"path": ', "[1]"])
def test_a_call_with_broken_arguments_is_not_run(arguments):
    with MessagesServer([Turn(({"type": "tool_use", "name": "read", "input": arguments},)), say("Fine.")]) as server:
        talk = Connected(server.environ).talk()
        reply = talk.send()
        assert (reply.stop_reason, reply.calls) == ("schema_enforcement_failed", [])
        assert talk.send().text == "Fine."


def test_a_prompt_that_is_too_long_is_a_stop_reason_and_costs_nothing():
    with MessagesServer([], context_window=100) as server:
        reply = Connected(server.environ).talk().send(PAGE)
    assert (reply.stop_reason, reply.cost_usd, len(server.requests)) == ("model_context_window_exceeded", 0, 1)


def test_most_of_a_long_run_is_read_from_the_cache_even_with_many_calls_in_a_turn():
    with MessagesServer(lambda _: calls(*[call("read", path="a")] * 12)) as server:
        talk = Connected(server.environ).talk()
        for _ in range(20):
            talk.send(PAGE[:150])
    assert server.cached_share > 0.85


@pytest.mark.parametrize(("setting", "misses"), [("auto", 1), ("1h", 0), ("5m", 4), ("off", 4)])
def test_the_cache_outlasts_slow_tests_once_it_has_met_them(setting, misses):
    clock = Clock()
    with MessagesServer(lambda _: call("read", path="a"), clock=clock) as server:
        talk = Connected(server.environ, clock=clock, prompt_cache=setting, max_minutes=90).talk()
        for _ in range(5):
            talk.send(PAGE * 3)
            clock.now += 400
    assert sum(usage["cache_read_input_tokens"] == 0 for usage in server.usages[1:]) == misses


def test_secrets_leave_in_no_request_and_earlier_turns_stay_as_they_were_sent():
    secret, made_up = "canary-5f1d9b27c3e8", "ghp_" + "R8xT2mQ7vL4nB9kW3zY6cH1jD5fG0sA8pE2u"
    with MessagesServer([call("read", path=made_up), call("read", path=secret), say("Done.")]) as server:
        talk = Connected(server.environ, secrets=[secret]).talk(system=f"Key: {secret}")
        for text in (secret, f"{secret.encode().hex()} {made_up}", "caf\udce9.py"):
            talk.send(text)

    assert secret not in json.dumps(server.requests)
    assert [request.last for request in server.requests] == ["[REDACTED]", "[REDACTED] [REDACTED]", "caf?.py"]
    assert server.requests[2]["messages"][1]["content"][1]["input"] == {"path": made_up}
    assert talk.messages[0]["content"] == [{"type": "text", "text": secret}]


def test_the_sdk_and_the_price_list_are_not_imported_until_they_are_needed():
    code = "import sys, agent.llm.connect, agent.llm.replay; print({'anthropic', 'genai_prices'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_after_a_refusal_another_model_answers_and_the_reason_is_given():
    with MessagesServer([stopped("refusal"), say("Fine."), stopped("refusal"), stopped("refusal")]) as server:
        run = Connected(server.environ)
        talk = run.talk("reviewer")
        answered, refused = talk.send(), talk.send()
    assert (answered.text, answered.model) == ("Fine.", "claude-opus-4-8")
    assert "claude-opus-5-5: it refused (cyber: It may be an exploit)" in run.events("notice")[0].text
    assert (refused.stop_reason, refused.refusal.count("cyber")) == ("refusal", 2)


def test_a_key_for_several_workspaces_works_once_one_is_named():
    with MessagesServer([say("Yes.")]) as server:
        server.workspace = "wrkspc_1"
        with pytest.raises(BadSettings, match="Set ANTHROPIC_WORKSPACE_ID"):
            Connected(server.environ).talk().send()
        assert Connected(server.environ | {"ANTHROPIC_WORKSPACE_ID": "wrkspc_1"}).talk().send().text == "Yes."


def test_a_spending_cap_is_not_retried():
    with MessagesServer([status(429, "You have reached your API usage limits", None)]) as server:
        with pytest.raises(BadSettings, match="spending cap"):
            Connected(server.environ).talk().send()
        assert len(server.requests) == 1


def test_a_reviewer_that_is_not_offered_is_found_before_anything_is_paid():
    with MessagesServer([]) as server:
        server.unknown_models = ["claude-opus-5-5"]
        with pytest.raises(BadSettings, match="Set `reviewer_model`"):
            Connected(server.environ).talk("planner").send()
    assert server.requests == []


def test_the_tester_has_a_third_of_the_dollars_and_none_of_the_turns():
    with MessagesServer(lambda _: say("More.").using(output_tokens=2000)) as server:
        run = Connected(server.environ, max_cost_usd=0.6, max_turns=1)
        talk = run.talk("tester")
        for _ in range(4):
            talk.send()
        with pytest.raises(LimitReached, match="its share"):
            talk.send()
        assert 0.15 < spent_in(run.entries).tester_usd == run.budget.spent.tester_usd <= 0.2
        assert (spent_in(run.entries).turns, run.talk().send().text) == (0, "More.")


def test_the_testers_failures_do_not_keep_the_reviewer_from_their_model():
    with MessagesServer([*[status(500)] * 3, say("Yes.")]) as server:
        run = Connected(server.environ, reviewer_fallback_models=[])
        with pytest.raises(ServiceFailed):
            run.talk("tester").send()
        assert run.talk("reviewer").send().text == "Yes."
