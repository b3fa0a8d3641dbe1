"""The caps, against a service that keeps its own bill."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agent.config.models import ModelKeys
from agent.errors import LimitReached, ServiceFailed
from agent.journal.log import Journal
from agent.llm.budget import Budget, Hold
from agent.llm.connect import assemble
from agent.llm.endpoint import RequestFailed
from tests.support.conversation import Connected, Conversation
from tests.support.messages import MessagesServer, call, say

# Input and output, in dollars for a million tokens. A model without a price may cost as much as any.
LIST_PRICES = {
    "claude-sonnet-5-6": (2, 10),
    "claude-sonnet-5-5": (2, 10),
    "claude-opus-5-5": (4, 20),
    "claude-opus-4-8": (5, 25),
    "claude-haiku-5-5": (0.1, 0.5),
    "unlisted": (15, 75),
}


class CostlyService:
    """Bills as dearly as it may: never a cache hit, up to a token for each byte, often the longest reply."""

    def __init__(self, seed):
        self.billed, self.replies = 0.0, 0
        self._random, self._lock = random.Random(seed), threading.Lock()

    def count_tokens(self, body):
        if self._random.random() < 0.3:
            raise RequestFailed("no counting here", "model")
        return sum(len(block["text"]) for message in body["messages"] for block in message["content"]) + 50

    def stream(self, body):
        fate = self._random.choices(["whole", "overloaded", "lost", "cut"], [7, 1, 1, 1])[0]
        if fate == "overloaded":
            raise RequestFailed("overloaded", "passing")
        prompt = sum(len(block["text"]) for message in body["messages"] for block in message["content"]) + 50
        # A stream that breaks at once has had no time for much.
        output = self._random.choice([300, body["max_tokens"]]) if fate == "whole" else 900
        self._bill(body, prompt, output, fate == "whole")
        threading.Event().wait(1e-5)  # Lets other workers in while this request is in flight.
        if fate == "lost":
            raise RequestFailed("hung up", "passing", billable=True)
        yield {"type": "message_start", "message": {"usage": {"cache_creation_input_tokens": prompt}}}
        if fate == "whole":
            yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": output}}

    def _bill(self, body, prompt, output, answered):
        input_price, output_price = LIST_PRICES[body["model"]]
        factor = 2 if "1h" in json.dumps(body["system"]) else 1.25
        with self._lock:
            self.billed += (prompt * input_price * factor + output * output_price) / 1e6
            self.replies += answered


def passes_a_cap(seed):
    choose = random.Random(seed)
    settings = ModelKeys(
        max_cost_usd=choose.uniform(0.02, 2),
        max_turns=choose.randint(1, 12),
        prompt_cache=choose.choice(["auto", "1h"]),
        escalation_model="unlisted",
        model_retries=choose.randint(0, 2),
        model_backoff_seconds=0,
    )
    service, budget = CostlyService(seed), Budget(settings)
    model = assemble(service, settings, budget, Journal())
    roles = choose.choices(["planner", "coder", "reviewer", "helper", "escalation"], k=choose.randint(1, 4))

    def work(number):
        talk = Conversation(model, roles[number], name=str(number))
        with suppress(LimitReached, ServiceFailed):
            for _ in range(14):
                talk.send("x" * choose.randint(1, 5000))

    with ThreadPoolExecutor(len(roles)) as pool:
        list(pool.map(work, range(len(roles))))
    assert service.billed <= budget.spent.cost_usd + 1e-9
    return budget.spent.cost_usd > settings.max_cost_usd or service.replies > settings.max_turns


def test_none_of_a_thousand_generated_runs_passes_its_dollar_or_turn_cap():
    assert [seed for seed in range(1000) if passes_a_cap(seed)] == []


def test_those_runs_do_pass_their_caps_when_nothing_is_held(monkeypatch):
    def check_only(self, _least, most, **_):
        self.check()
        self._holds.add(hold := Hold(most))
        return hold

    monkeypatch.setattr(Budget, "hold", check_only)
    assert any(passes_a_cap(seed) for seed in range(100))


def test_the_reply_shrinks_to_what_the_money_covers():
    with MessagesServer([say("Long.").using(output_tokens=10**6)]) as server:
        run = Connected(server.environ, max_cost_usd=0.1)
        assert run.talk().send().stop_reason == "max_tokens"
    assert 0.099 < run.budget.spent.cost_usd <= 0.1


def test_nothing_is_sent_when_no_useful_reply_is_affordable():
    with MessagesServer([]) as server, pytest.raises(LimitReached, match="max_cost_usd"):
        Connected(server.environ, max_cost_usd=0.01).talk().send()
    assert server.requests == []


def test_a_large_first_prompt_is_counted_before_it_is_given_up():
    with MessagesServer([say("Approved.")]) as server:
        assert Connected(server.environ, max_cost_usd=0.25).talk("reviewer").send("diff " * 20_000).text == "Approved."


def test_a_run_uses_most_of_its_money_before_it_stops():
    with MessagesServer(lambda _: call("read", path="a").using(output_tokens=4000)) as server:
        run = Connected(server.environ, max_cost_usd=0.5)
        talk = run.talk()
        with pytest.raises(LimitReached, match="max_cost_usd"):
            list(map(talk.send, ["x = 1\n" * 800] * 50))
    assert 0.42 < run.budget.spent.cost_usd <= 0.5


def test_a_server_that_reports_no_usage_is_not_free():
    with MessagesServer([say("Hello.").using(input_tokens=0, output_tokens=0)]) as server:
        run = Connected(server.environ, coder_model="local")
        assert run.talk().send().cost_usd > 0
    assert "No price is known for local" in run.events("notice")[0].text
