import socket
import threading

import pytest

from agent.errors import BadSettings, Cancelled, LimitReached, ServiceFailed
from agent.llm.budget import spent_in
from agent.llm.retry import REST_SECONDS, wait_seconds
from tests.support.conversation import Clock, Connected
from tests.support.messages import FAULTS, MessagesServer, call, endless, overloaded, rate_limited, say, silence, status

SONNET, OLDER, OPUS = "claude-sonnet-5-6", "claude-sonnet-5-5", "claude-opus-5-5"


def thinking_in(request):
    return sum(block["type"] == "thinking" for message in request["messages"] for block in message["content"])


@pytest.mark.parametrize("name", FAULTS)
def test_a_passing_fault_is_retried_and_charged_if_the_model_may_have_run(name):
    fault = silence(0) if name == "time-out" else FAULTS[name]
    with MessagesServer([say("Done.")], faults={1: fault}) as server:
        run = Connected(server.environ)
        reply = run.talk().send()

    (failed,) = run.events("model_failed")
    assert (reply.text, reply.model, run.budget.spent.turns) == ("Done.", SONNET, 1)
    assert (failed.cost_usd > 0) == (fault.kind != "status")
    assert run.budget.spent.cost_usd == spent_in(run.entries).cost_usd == failed.cost_usd + reply.cost_usd


def test_silence_is_a_time_out():
    with MessagesServer(lambda _: silence(60)) as server:
        run = Connected(server.environ, model_timeout_seconds=0.05, model_retries=0)
        with pytest.raises(ServiceFailed, match="stayed silent for `model_timeout_seconds`"):
            run.talk().send()


def test_waits_double_and_follow_retry_after_up_to_a_minute():
    assert [wait_seconds(0, 1, asked) for asked in (0, 7, 86_400)] == [0, 7, 60]
    assert 6 <= wait_seconds(3, 1, None) <= 10
    assert wait_seconds(20, 1, None) == 60


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("soon", 0), (None, 0)])
def test_the_wait_comes_from_the_response(header, wait):
    waits = []
    with MessagesServer([rate_limited(header), say("Done.")]) as server:
        run = Connected(server.environ)
        run.budget.sleep = waits.append
        run.talk().send()
    assert waits == [wait]


def test_a_conversation_moves_to_the_fallback_without_the_first_models_thinking_and_stays():
    with MessagesServer(lambda r: overloaded() if r.turn and r.model == SONNET else call("read", path="a")) as server:
        run = Connected(server.environ, model_retries=1)
        talk = run.talk()
        assert [talk.send().model for _ in range(3)] == [SONNET, OLDER, OLDER]

    sent = [(request.model, thinking_in(request)) for request in server.requests]
    assert sent == [(SONNET, 0), (SONNET, 1), (SONNET, 1), (OLDER, 0), (OLDER, 1)]
    assert [notice.topic for notice in run.events("notice")] == ["fallback"]


def test_a_resumed_conversation_does_not_send_thinking_of_unknown_origin():
    with MessagesServer(lambda _: call("read", path="a")) as server:
        talk = Connected(server.environ, coder_model=OLDER).talk()
        talk.send()
        talk.model = Connected(server.environ).model
        talk.send()
        talk.send()
    assert [thinking_in(request) for request in server.requests] == [0, 0, 1]


def test_the_breaker_spares_a_failing_model_for_a_while():
    clock = Clock()
    with MessagesServer(lambda r: overloaded() if r.model == SONNET and not clock.now else say("Yes.")) as server:
        run = Connected(server.environ, model_retries=1, clock=clock)
        run.talk(name="first").send()
        run.talk(name="second").send()
        clock.now += REST_SECONDS
        run.talk(name="third").send()
    assert [request.model for request in server.requests] == [SONNET, SONNET, OLDER, OLDER, SONNET]


def test_the_reviewer_never_falls_back_to_a_model_that_may_have_coded():
    with MessagesServer(lambda _: overloaded()) as server:
        run = Connected(server.environ, model_retries=0, reviewer_fallback_models=[SONNET, OLDER, "claude-opus-5"])
        with pytest.raises(ServiceFailed, match=f"No model answered for the reviewer.*{OPUS}: HTTP 529: Overloaded"):
            run.talk("reviewer").send()
    assert [request.model for request in server.requests] == [OPUS, "claude-opus-5"]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (status(401, "invalid key canary-5f1d9b27"), BadSettings, r"refused ANTHROPIC_API_KEY .*key \[REDACTED\]"),
        (status(400, "Your credit balance is too low"), BadSettings, "credit balance is too low"),
        (status(404, f"model: {SONNET}"), BadSettings, f"does not offer the model {SONNET}.*`coder_model`"),
        (status(400, "tools.0: bad"), ServiceFailed, "rejected the coder's request.*tools.0: bad"),
    ],
)
def test_a_lasting_fault_is_one_request_and_one_message(fault, error, message):
    with MessagesServer([fault]) as server:
        run = Connected(server.environ, secrets=["canary-5f1d9b27"])
        with pytest.raises(error, match=message):
            run.talk().send()
    assert (len(server.requests), run.budget.spent.cost_usd) == (1, 0)


def test_a_missing_fallback_does_not_hide_why_the_first_model_failed():
    with (
        MessagesServer(lambda r: overloaded() if r.model == SONNET else status(404)) as server,
        pytest.raises(ServiceFailed, match=f"{SONNET}: HTTP 529"),
    ):
        Connected(server.environ).talk().send()


def test_an_unreachable_service_is_tried_twice_and_named_without_its_password():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        run = Connected({"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": f"http://me:pw@{address}"})
        with pytest.raises(ServiceFailed, match=f"at http://{address} cannot be reached.*ANTHROPIC_BASE_URL"):
            run.talk().send()
    assert (len(run.events("model_failed")), run.budget.spent.cost_usd) == (2, 0)


def test_a_stream_that_keeps_pinging_cannot_outlive_the_minutes():
    clock = Clock()
    with MessagesServer([endless()]) as server:
        run = Connected(server.environ, clock=clock, on_text=lambda _: setattr(clock, "now", 30 * 60))
        with pytest.raises(LimitReached, match="max_minutes"):
            run.talk().send()
    assert run.events("model_failed")[0].usage.output == run.settings.max_reply_tokens


def test_cancelling_ends_a_stream_in_another_thread():
    with MessagesServer([endless()]) as server:
        run = Connected(server.environ, on_text=lambda _: threading.Thread(target=run.budget.cancel).start())
        with pytest.raises(Cancelled):
            run.talk().send()
    assert run.budget.spent.cost_usd > 0
