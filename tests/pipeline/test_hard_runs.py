"""Scripted models that go wrong. Each test runs twice: with its mechanism switched off, its check must fail."""

import json
from contextlib import nullcontext
from itertools import pairwise

import pytest

from agent.domain.result import Outcome
from agent.pipeline import attempts
from agent.pipeline.agent_loop import stuck
from agent.pipeline.agent_loop.agent import Agent
from tests.support.messages import call, calls, say, stopped
from tests.support.scripts import FINISH, GIVE_UP, Dial, edit
from tests.support.solving import solve_in

SUMMARY = call("submit_summary", goal="Fix it.", done=["Tried dial.dat."], decisions=[], todo=["Go on."], dropped=[])


@pytest.fixture
def dial(project):
    project.commit(Dial.FILES)
    return project


@pytest.fixture(params=["on", pytest.param("off", marks=pytest.mark.slow)])
def mechanism(request, monkeypatch):
    def switch(owner, name, switched_off):
        if request.param == "on":
            return nullcontext()
        monkeypatch.setattr(owner, name, switched_off)
        return pytest.raises(AssertionError)

    return switch


def without(rule):
    return stuck, "RULES", tuple(each for each in stuck.RULES if each is not rule)


def counting(turn_for):
    """A script whose turns differ across conversations too."""
    numbers = iter(range(1000))
    return lambda _: turn_for(next(numbers))


@pytest.mark.parametrize(
    ("rule", "turn_for", "symptom"),
    [
        (stuck.repeated_call, lambda _: call("list_files"), "the same call"),
        (stuck.same_error, lambda number: Dial.turn_to(f"ab{number}"), "the same error"),
    ],
    ids=["loops", "repeats an error"],
)
def test_a_stuck_coder_is_advised_then_replaced_then_stopped(dial, mechanism, rule, turn_for, symptom):
    with mechanism(*without(rule)):
        script = Dial.script(coder=counting(turn_for))
        solved = solve_in(dial, Dial.ISSUE, script, max_turns=15, escalation_model="claude-fable-5-2", max_cost_usd=50)
        assert solved.result.outcome is Outcome.STUCK
        assert symptom in solved.result.message
        coder = solved.asked("coder")
        assert any(symptom in request.last and request.turn for request in coder)
        assert [request.model for request in coder if request.turn == 0] == ["claude-sonnet-5-6", "claude-fable-5-2"]


@pytest.mark.parametrize("role", ["planner", "coder", "reviewer"])
def test_a_model_that_makes_no_valid_call_ends_the_run_within_ten_requests(dial, mechanism, role):
    useless = [say("Hmm."), call("no_such_tool"), call("read_file", wrong=1), stopped("max_tokens", say("Well"))]
    with mechanism(*without(stuck.no_valid_call)):
        script = Dial.script(**{role: counting(lambda number: useless[number % 4])})
        solved = solve_in(dial, Dial.ISSUE, script, max_turns=16)
        assert solved.result.outcome is Outcome.STUCK
        assert len(solved.asked(role)) <= 10


def test_changes_that_make_things_worse_are_rolled_back(dial, mechanism):
    with mechanism(attempts, "WORSE_RUNS_BEFORE_ROLLBACK", 99):
        coder = [Dial.turn_to("abc"), Dial.turn_to("axc"), Dial.turn_to("xxc"), FINISH]
        solved = solve_in(dial, Dial.ISSUE, Dial.script(coder=coder), max_rounds=1)
        assert solved.result.outcome is Outcome.PROVEN
        assert "+abc" in solved.patch
        assert "back as they were" in solved.asked("coder")[3].last


@pytest.mark.parametrize("last_turn", [GIVE_UP, FINISH], ids=["gives up", "hands in"])
def test_the_best_attempt_is_returned_and_not_the_last(dial, mechanism, last_turn):
    with mechanism(attempts, "is_worse", lambda *_: False):
        coder = [Dial.turn_to("abc"), Dial.turn_to("xxx"), last_turn]
        assert "+abc" in solve_in(dial, Dial.ISSUE, Dial.script(coder=coder), max_rounds=1).patch


def test_progress_clears_strikes(dial):
    lapse = [say("Hmm.")] * 3
    coder = [*lapse, Dial.turn_to("aby"), *lapse, Dial.turn_to("abc"), *lapse, FINISH]
    solved = solve_in(dial, Dial.ISSUE, Dial.script(coder=coder))
    assert solved.result.outcome is Outcome.PROVEN
    assert [request.turn for request in solved.asked("coder")] == list(range(12))


def test_a_candidate_that_went_straight_to_finish_beats_a_red_attempt(dial):
    silenced = call("create_file", path=".github/workflows/ci.yml", content="on: push")
    no_proof = edit("test_dial.py", 'WORD[0] == "a"', "True")
    coder = [Dial.turn_to("xbx"), calls(edit("dial.dat", "xbx", "abc"), silenced, no_proof, FINISH), GIVE_UP]
    solved = solve_in(dial, Dial.ISSUE, Dial.script(coder=coder))
    assert solved.result.outcome is Outcome.GAVE_UP
    assert "+abc" in solved.patch


@pytest.mark.parametrize(("dollars", "effort"), [(2, "xhigh"), (0.15, "high")])
def test_a_coder_that_is_sent_back_twice_gets_more_effort_if_the_money_allows(dial, dollars, effort):
    coder = [calls(Dial.turn_to("aby"), FINISH), FINISH, GIVE_UP]
    asked = solve_in(dial, Dial.ISSUE, Dial.script(coder=coder), max_cost_usd=dollars).asked("coder")
    assert [(each.turn, each["output_config"]["effort"]) for each in asked] == [(0, "high"), (1, "high"), (2, effort)]


def long_run(filled):
    """Fail once, learn why, tick a step, then fill the context. The next conversation gives up."""
    turns = [
        Dial.turn_to("aby"),
        calls(edit("dial.dat", "aby", "abz", root_cause="y is not c"), call("update_plan", done=[1])),
        call("search", pattern="needle-in-a-late-turn"),
        filled,
    ]
    return counting(lambda number: turns[number] if number < len(turns) else GIVE_UP)


@pytest.mark.parametrize(
    "filled",
    [call("list_files").using(input_tokens=130_000), stopped("model_context_window_exceeded", say("And"))],
    ids=["at three quarters", "overflowed"],
)
def test_a_full_context_starts_a_new_conversation_that_has_lost_nothing_vital(dial, mechanism, filled):
    with mechanism(Agent, "_is_full", lambda _: False):
        solved = solve_in(dial, Dial.ISSUE, Dial.script(coder=long_run(filled), summary=[SUMMARY]))
        fresh = solved.asked("coder")[-1]
        assert fresh.turn == 0
        vital = ('source="task"', "1. [x] Test it", "third letter is wrong", "y is not c", "+abz", "Tried dial.dat.")
        assert all(part in fresh.first for part in vital)
        assert solved.asked("summary")[0].model == "claude-haiku-5-5"


@pytest.mark.parametrize(
    "summary",
    [say("Fine."), call("submit_summary", goal="Bake.", done=["A cake."], decisions=[], todo=["Eat."], dropped=[])],
    ids=["missing", "about something else"],
)
def test_a_bad_summary_gives_way_to_the_latest_turns(dial, summary):
    filled = call("list_files").using(input_tokens=130_000)
    solved = solve_in(dial, Dial.ISSUE, Dial.script(coder=long_run(filled), summary=[summary]))
    fresh = solved.asked("coder")[-1]
    assert "needle-in-a-late-turn" in fresh.first
    assert "cake" not in fresh.first


@pytest.mark.slow
def test_two_hundred_turns_only_ever_append_and_stay_cacheable(dial):
    def turn_for(number):
        return call("create_file", path=f"notes/{number}.txt", content="word " * 300) if number < 200 else GIVE_UP

    summary = call("submit_summary", goal="g", done=["0.txt"], decisions=[], todo=["more"], dropped=[])
    script = Dial.script(coder=counting(turn_for), summary=[summary])
    solved = solve_in(dial, Dial.ISSUE, script, max_turns=250, max_cost_usd=50, context_tokens=80_000)
    coder = solved.asked("coder")
    assert len(coder) == 201
    assert solved.notices("compaction")
    for before, after in pairwise(coder):
        assert after.turn == 0 or without_cache_marks(after)[: len(before["messages"])] == without_cache_marks(before)
    assert solved.server.cached_share >= 0.85


def without_cache_marks(request):
    def drop(block):
        return {key: value for key, value in block.items() if key != "cache_control"}

    return json.loads(json.dumps(request["messages"]), object_hook=drop)
