import threading

import pytest

from agent.domain.result import Outcome
from tests.support.messages import call, calls
from tests.support.parts import Shelf, part_of
from tests.support.scripts import APPROVE, FINISH, GIVE_UP, edit, reject
from tests.support.solving import solve_in


@pytest.fixture
def shelf(project):
    project.commit(Shelf.FILES)
    return project


def test_subtasks_are_done_at_once_then_merged_and_proven_as_a_whole(shelf):
    script = Shelf.divided(
        {
            "subtask-1": [calls(Shelf.LEFT, edit("list.dat", "first", "top"), FINISH)],
            "subtask-2": [calls(Shelf.RIGHT, edit("list.dat", "last", "end"), FINISH)],
        }
    )
    together = threading.Barrier(2, timeout=60)

    def meeting(asked):
        if part_of(asked) != "main":
            together.wait()
        return script(asked)

    solved = solve_in(shelf, Shelf.ISSUE, meeting, workers=2)
    assert solved.result.outcome is Outcome.PROVEN
    assert len(solved.result.proof.fail_to_pass) == 2
    assert all(line in solved.patch for line in ("+top", "+end"))
    assert sorted(map(part_of, solved.asked("coder"))) == ["subtask-1", "subtask-2"]


def test_a_conflict_is_left_to_the_main_coder(shelf):
    script = Shelf.divided(
        {
            "subtask-1": [calls(Shelf.LEFT, edit("list.dat", "first", "mine"), FINISH)],
            "subtask-2": [calls(Shelf.RIGHT, edit("list.dat", "first", "yours"), FINISH)],
            "main": [calls(Shelf.RIGHT, FINISH)],
        }
    )
    solved = solve_in(shelf, Shelf.ISSUE, script, workers=2)
    assert solved.notices("conflict") == ["subtask-2 conflicts with an earlier subtask."]
    assert "+yours" in solved.asked("coder")[-1].first
    assert solved.result.outcome is Outcome.PROVEN
    assert "+mine" in solved.patch
    assert "<<<" not in solved.patch


def test_by_default_the_planner_is_not_offered_subtasks(shelf):
    solved = solve_in(shelf, Shelf.ISSUE, Shelf.contested({"main": [GIVE_UP]}))
    assert "subtasks" not in str(solved.asked("planner")[0]["tools"])
    assert [part_of(asked) for asked in solved.asked("coder")] == ["main"]


def own_test(assertion):
    text = f"import unittest\n\n\nclass OwnTest(unittest.TestCase):\n    def test_word(self):\n        {assertion}\n"
    return call("create_file", path="test_own.py", content=text)


@pytest.mark.slow
def test_attempts_face_each_others_tests_and_the_reviewer_weighs_the_survivors(shelf):
    scripts = {
        "attempt-1": Shelf.attempt("newer", own_test('self.assertIn("new", open("left.dat").read())')),
        "attempt-2": Shelf.attempt("new", own_test('self.assertEqual(open("left.dat").read().strip(), "new")')),
        "attempt-3": [calls(edit("list.dat", "first", "wrong"), FINISH)],
    }
    solved = solve_in(shelf, Shelf.ISSUE, Shelf.contested(scripts, kind="bug"), attempts=3, max_rounds=1)
    (weighing,) = solved.asked("referee")
    first, second = weighing.first.split("# attempt-2")
    assert "attempt-2's" in first
    assert "test_word" in first.split("It fails")[1]
    assert "passes the other attempts' tests" in second
    assert "attempt-3" not in weighing.first
    assert weighing.model != solved.asked("coder")[0].model
    assert solved.result.outcome is Outcome.PROVEN
    assert "+newer" not in solved.patch


def test_the_winner_goes_to_the_main_coder_if_the_reviewer_objects(shelf):
    scripts = {
        "attempt-1": [GIVE_UP],
        "attempt-2": Shelf.attempt("newer"),
        "main": [calls(edit("left.dat", "newer", "new"), FINISH)],
    }
    script = Shelf.contested(scripts)

    def picky(asked):
        return (reject("Say new.") if "+newer" in asked.first else APPROVE) if "submit_review" in asked.tools else None

    solved = solve_in(shelf, Shelf.ISSUE, lambda asked: picky(asked) or script(asked), attempts=2)
    assert (solved.result.outcome, solved.asked("referee")) == (Outcome.PROVEN, [])
    assert "+newer" not in solved.patch


def test_an_attempt_that_never_ends_leaves_enough_for_the_review(shelf):
    endless = [call("create_file", path=f"{number}.dat", content="x") for number in range(20)]
    script = Shelf.contested({"attempt-1": endless, "attempt-2": Shelf.attempt("new")})
    handed_in = threading.Event()

    def in_order(asked):
        if part_of(asked) == "attempt-2":
            handed_in.set()
        elif part_of(asked) == "attempt-1":
            handed_in.wait(60)
        return script(asked)

    solved = solve_in(shelf, Shelf.ISSUE, in_order, attempts=2, max_turns=10)
    assert solved.result.outcome is Outcome.PROVEN
    assert solved.result.turns <= 10


def test_if_every_attempt_gives_up_the_run_does(shelf):
    solved = solve_in(shelf, Shelf.ISSUE, Shelf.contested({"attempt-1": [GIVE_UP], "attempt-2": [GIVE_UP]}), attempts=2)
    assert solved.result.outcome is Outcome.GAVE_UP
    assert "None of the 2 attempts" in solved.result.message
