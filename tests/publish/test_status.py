import time
from datetime import timedelta

import pytest

from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.domain.usage import Usage
from agent.errors import LimitReached
from agent.journal.events import ModelCalled, ModelFailed, StageStarted
from agent.journal.log import Journal
from agent.publish.marker import Marker
from agent.publish.spending import within_daily_cap
from agent.publish.status import RunLink, StatusComment
from tests.support.github.hub import ACTIONS_BOT
from tests.support.github.results import task_at

CAPPED = Settings(max_daily_cost_usd=5, max_cost_usd=2)


@pytest.fixture(autouse=True)
def issue(hub):
    return hub.open_issue("The total is too low")


def status_of(github, run="1", pace=60):
    return StatusComment(github, task_at(), RunLink(run), pace=pace)


def ended(cost):
    return Result(task=task_at(), outcome=Outcome.UNPROVEN, cost_usd=cost)


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def left_for(github, run):
    return within_daily_cap(github, CAPPED.model_copy(update={"max_cost_usd": 99}), run).max_cost_usd


def test_one_comment_follows_the_run(github, hub):
    status = status_of(github, pace=0.01)
    status.start(2)
    journal = Journal(listeners=[status.listen])
    journal.append(ModelFailed(role="planner", model="m", error="Overloaded", cost_usd=0.25))
    reply = {"turn": 0, "model": "m", "sent": [], "reply": [], "stop_reason": "end_turn", "usage": Usage()}
    for role in ("planner", "tester"):
        journal.append(ModelCalled(role=role, conversation=role, cost_usd=0, seconds=1, **reply))
    journal.append(StageStarted(stage="plan"))
    eventually(lambda: "⏳ Plan" in hub.comments[0]["body"])
    assert "$0.25 so far · 1 model turn" in hub.comments[0]["body"]
    status.finish(ended(0.5), "The end.")
    assert [comment["body"].splitlines()[1:] for comment in hub.comments] == [["The end."]]


def test_the_run_goes_on_while_github_hangs(server, github):
    status = status_of(github, pace=0.01)
    status.start(2)
    with server.lock:
        for _ in range(100):
            Journal(listeners=[status.listen]).append(StageStarted(stage="code"))
    status.finish(ended(0), "The end.")
    assert server.hub.comments[0]["body"].endswith("The end.")


def test_failing_updates_are_tried_again(server, github, hub):
    status = status_of(github, pace=0.01)
    server.fail("5xx", on="PATCH", times=2)
    status.start(2)
    Journal(listeners=[status.listen]).append(StageStarted(stage="review"))
    eventually(lambda: "⏳ Independent review" in hub.comments[0]["body"])
    status.finish(ended(0), "The end.")


@pytest.mark.parametrize("mishap", ["deleted", "never posted"])
def test_the_ending_is_told_even_without_a_first_comment(server, github, hub, mishap):
    status = status_of(github)
    if mishap == "never posted":
        server.fail("5xx", on="POST", times=4)
    status.start(2)
    hub.comments.clear()
    status.finish(ended(0), "The end.")
    assert [comment["body"].endswith("The end.") for comment in hub.comments] == [True]


def test_a_marker_counts_only_at_the_top_of_darners_own_comment(github, hub):
    forged = Marker(run="1", outcome=Outcome.PROVEN, cost_usd=3).heading("Forged")
    hub.comment(1, forged, author="stranger")
    hub.comment(1, f"A stranger wrote:\n{forged}", author=ACTIONS_BOT)
    hub.comment(1, '<!-- darner {"run":"3","outcome":"proven","cost_usd":-9} -->', author=ACTIONS_BOT)
    status_of(github).finish(ended(0), "The end.")
    assert len(hub.comments) == 4
    assert left_for(github, "2") == 5


def test_the_days_spending_lowers_the_cap_and_then_stops_runs(github, hub):
    hub.clock -= timedelta(days=1)
    status_of(github, "yesterday").finish(ended(4), "")
    hub.clock += timedelta(days=1)
    status_of(github, "1").finish(ended(2), "")
    assert within_daily_cap(github, CAPPED, "new").max_cost_usd == 2
    status_of(github, "2").finish(ended(2.5), "")
    assert within_daily_cap(github, CAPPED, "new").max_cost_usd == 0.5
    status_of(github, "3").finish(ended(0.5), "")
    with pytest.raises(LimitReached, match=r"\$5\.00 of the daily \$5\.00"):
        within_daily_cap(github, CAPPED, "new")


def test_runs_that_start_together_share_the_cap(github):
    statuses = [status_of(github, run) for run in "123"]
    for status in statuses:
        status.start(2)
    assert [within_daily_cap(github, CAPPED, run).max_cost_usd for run in "123"] == [2, 2, 1]
    for status in statuses:
        status.finish(ended(0), "")


@pytest.mark.parametrize(("resumed", "left"), [(None, 2.5), (ended(1), 3.5)])
def test_a_rerun_shares_the_comment_and_no_dollar_is_lost_or_counted_twice(github, hub, resumed, left):
    status_of(github).finish(ended(1), "First attempt")
    again = status_of(github)
    again.start(2, resumed=resumed)
    again.finish(ended(1.5), "Second attempt")
    assert len(hub.comments) == 1
    assert left_for(github, "2") == left
