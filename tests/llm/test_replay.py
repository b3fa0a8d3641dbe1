import pytest

from agent.config.models import ModelKeys
from agent.errors import BadInput, LimitReached
from agent.journal.log import Journal
from agent.llm.budget import Budget
from agent.llm.replay import recorded_replies, replay
from tests.support.conversation import Connected, Conversation
from tests.support.messages import MessagesServer, call, say, stopped

HELLO = [{"type": "text", "text": "Hello."}]


def test_a_recorded_run_repeats_with_its_stop_reasons_and_costs_nothing():
    with MessagesServer([call("read", path="a"), say("Lost."), stopped("max_tokens", say("Cut off"))]) as server:
        run = Connected(server.environ)
        talk = run.talk()
        first, checkpoint = talk.send(), (talk.messages, talk.calls)
        talk.send()
        talk.messages, talk.calls = checkpoint
        second = talk.send()

    budget, entries = Budget(ModelKeys()), []
    again = Conversation(replay(recorded_replies(run.entries), budget, Journal(listeners=[entries.append])))
    repeated = [again.send(), again.send()]
    assert [(r.content, r.stop_reason) for r in repeated] == [
        (first.content, "tool_use"),
        (second.content, "max_tokens"),
    ]
    assert (budget.spent.cost_usd, budget.spent.turns) == (0, 2)
    assert [entry.event.model for entry in entries] == ["replay", "replay"]


@pytest.mark.parametrize(
    ("turns", "error", "message"),
    [(1, LimitReached, "max_turns"), (9, BadInput, "no turn 2 of the conversation 'coder'")],
)
def test_a_replay_ends_at_the_turn_cap_or_where_the_recording_does(turns, error, message):
    talk = Conversation(replay({"coder": [HELLO]}, Budget(ModelKeys(max_turns=turns)), Journal()))
    assert talk.send().text == "Hello."
    with pytest.raises(error, match=message):
        talk.send()
