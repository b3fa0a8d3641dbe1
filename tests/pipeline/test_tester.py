"""Whole runs with a tester. The sandbox and the tests are real, and the model's turns are scripted."""

import json
import threading

import pytest

from agent.domain.result import Outcome
from agent.publish.body import pull_request_body
from tests.support.messages import MessagesServer, call, calls, endless, say, status
from tests.support.project import Project
from tests.support.scripts import (
    APPROVE,
    FINISH,
    GIVE_UP,
    by_role,
    create_tests,
    edit,
    hand_in,
    independent,
    plan,
    rule,
    submit_tests,
)
from tests.support.solving import solve_in

ISSUE = "add() subtracts\n\nCalling `add(2, 3)` in calc.py gives -1, but it should give the sum of any two numbers."
SETTINGS = """\
    test_command: python -m unittest
    proof_repeats: 2
    proof_coverage: false
    proof_hunk_seconds: 0
    model_backoff_seconds: 0
    """


def file_with(assertion, name):
    return (
        "import unittest\n\nimport calc\n\n\n"
        f"class Test(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual({assertion})\n"
    )


def written(name, assertion, kind="acceptance", quote="the sum of any two numbers"):
    return independent(f"test_{name}.py", file_with(assertion, name), kind, quote, f"It handles {name}.")


FILES = {
    ".gitignore": "__pycache__/\n",
    ".github/darner.yml": SETTINGS,
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": file_with("calc.add(2, 0), 2", "zero"),
}
PLAN = plan("bug", ["calc.py"], approach="CANARY_OF_THE_PLAN")
OWN_TEST = call("create_file", path="test_own.py", content=file_with("calc.add(2, 3), 5", "CANARY_OF_THE_CODERS_TEST"))
RIGHT = [calls(OWN_TEST, edit("calc.py", "a - b", "a + b"), FINISH)]
WRONG_THEN_RIGHT = [
    calls(OWN_TEST, edit("calc.py", "a - b", "abs(a) + b"), FINISH),
    calls(edit("calc.py", "abs(a)", "a"), FINISH),
]
NEGATIVES = written("negatives", "calc.add(-71, 3), -68")
LARGE = written("large", "calc.add(900, 17), 917")
ZEROS = written("zeros", "calc.add(0, 0), 0", "guard")
FAULT = "The sign of the first number is lost."


def rule_on_negatives(asked):
    return rule("change", FAULT, NEGATIVES) if "abs(a)" in asked.first else APPROVE


def solve(project, settings=None, **roles):
    if not (project.root / "calc.py").exists():
        project.commit(FILES)
    return solve_in(project, ISSUE, by_role(**{"planner": [PLAN], "coder": RIGHT} | roles), **(settings or {}))


def statuses(solved):
    return {test.path: test.status for test in solved.result.review.independent.tests}


@pytest.fixture(scope="module")
def caught(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("caught") / "project")
    tester = [hand_in(NEGATIVES, LARGE, ZEROS)]
    return solve(project, tester=tester, coder=WRONG_THEN_RIGHT, reviewer=rule_on_negatives)


def test_a_wrong_fix_is_sent_back_and_the_test_that_caught_it_is_proven_with_the_right_one(caught):
    result = caught.result
    assert result.outcome is Outcome.PROVEN, result.message
    assert [event.review.refused_by for event in caught.events("reviewed")] == ["tester", None]
    assert result.proof.tree == result.tree
    assert any("test_negatives" in test for test in result.proof.fail_to_pass)
    assert "test_negatives.py" in caught.patch
    assert "test_large.py" not in caught.patch
    kept = caught.folder.tests_path.read_text()
    assert ("test_large.py" in kept, "test_zeros.py" in kept, "test_negatives.py" in kept) == (True, True, False)


def test_the_coder_hears_the_fault_and_sees_none_of_the_tests(caught):
    heard = json.dumps(caught.asked("coder"))
    assert FAULT in heard
    assert [word for word in ("-71", "917,", "test_negatives", "test_large") if word in heard] == []


def test_the_reviewer_sees_the_failing_test_and_why_it_fails(caught):
    first = caught.asked("reviewer")[0].first
    assert "calc.add(-71, 3), -68" in first
    assert "74 != -68" in first


def test_the_pull_request_and_the_trace_say_what_was_tested_and_found(caught):
    body = pull_request_body(caught.result)
    assert "### Independent tests: 3 of 3 pass" in body
    assert f"**Caught a fault in an earlier attempt:** {FAULT} Added to the change: `test_negatives.py`." in body
    assert "- ✅ It handles large.\n" in body
    assert "calc.add(900, 17)" in caught.folder.trace_path.read_text()


def test_the_testers_turns_are_its_own_and_its_model_is_the_reviewers(caught):
    assert caught.result.turns == len(caught.server.requests) - len(caught.asked("tester"))
    assert {asked.model for asked in caught.asked("tester")} == {caught.asked("reviewer")[0].model}


def test_no_request_of_the_tester_holds_the_plan_the_patchs_bodies_or_the_coders_tests(project):
    """The tester searches after the coder has finished, and then asks for the new names."""
    finished = threading.Event()
    source = "a + b\n\n\nLIMIT = 'CANARY_OF_A_VALUE'\n\n\ndef total(numbers):\n    return len('CANARY_OF_A_BODY')"
    coder = [calls(OWN_TEST, edit("calc.py", "a - b", source), FINISH)]
    look = calls(
        call("search", pattern="CAN.RY"),
        call("list_files"),
        call("read_file", path="calc.py"),
        call("read_file", path="test_own.py"),
        call("recent_changes", path="."),
        call("run_tests", tests=["test_calc.py"]),
    )

    def tester(asked):
        assert finished.wait(60)
        return [look, submit_tests(needs_names=True), hand_in(LARGE)][asked.turn]

    listeners = [lambda entry: entry.event.type == "proof_made" and finished.set()]
    solved = solve(project, {"listeners": listeners}, tester=tester, coder=coder)
    assert statuses(solved) == {"test_large.py": "passed"}
    assert "calc.py: def total(numbers)" in solved.asked("tester")[-1].last
    assert "CANARY" not in json.dumps(solved.asked("tester"))
    assert "a + b" not in json.dumps(solved.asked("tester"))
    others = json.dumps(solved.asked("coder") + solved.asked("reviewer"))
    assert all(f"CANARY_OF_{part}" in others for part in ("THE_PLAN", "THE_CODERS_TEST", "A_VALUE", "A_BODY"))


@pytest.mark.slow
def test_code_drops_unfounded_tests_and_the_reviewer_drops_a_wrong_one(project):
    wrong = written("wrong", "calc.add(1, 1), 3")
    unfounded = [
        written("invented", "calc.add('a', 'b'), 'ab'", quote="it should also join strings"),
        written("green", "calc.add(5, 0), 5"),
        written("red_guard", "calc.add(1, 1), 2", "guard"),
        independent("test_empty.py", "import calc\n", "guard"),
    ]
    existing = independent("test_calc.py", "", "guard")
    tester = [create_tests(wrong, LARGE, *unfounded), submit_tests(wrong, LARGE, existing, *unfounded)]
    solved = solve(project, tester=tester, reviewer=[APPROVE, rule("test", "One and one make two.", wrong)])
    assert solved.result.outcome is Outcome.PROVEN
    assert {test.path: test.reason for test in solved.result.review.independent.having("dropped")} == {
        "test_wrong.py": "One and one make two.",
        "test_calc.py": "It is not a new test file.",
        "test_invented.py": "The task does not have the words that it quotes.",
        "test_green.py": "It passes on the base, so it shows nothing that the task asks for.",
        "test_red_guard.py": "It fails on the base, so it guards nothing.",
        "test_empty.py": "No test in it ran on the base.",
    }
    assert [asked.turn for asked in solved.asked("tester")] == [0, 1, 2]
    assert "You left these open: test_wrong.py" in solved.asked("reviewer")[1].last
    assert "- Dropped `test_wrong.py`: One and one make two." in pull_request_body(solved.result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "settings", "note"),
    [
        (say("Hello."), {}, "no usable answer"),
        (status(500), {}, "No model answered"),
        (call("list_files", glob="*.py"), {}, "The tester stopped."),
        (endless(), {"max_minutes": 2}, "did not reply in time"),
    ],
    ids=["no call", "outage", "loop", "silence"],
)
def test_a_tester_that_delivers_nothing_leaves_the_run_alone(project, turn, settings, note):
    solved = solve(project, settings, tester=[turn])
    assert solved.result.outcome is Outcome.PROVEN, solved.result.message
    assert note in solved.result.review.independent.note
    assert "Only the author's own tests show this change." in pull_request_body(solved.result)


def test_a_run_that_ends_early_does_not_wait_for_the_tester(project):
    solved = solve(project, tester=[endless()], coder=[GIVE_UP])
    assert solved.result.outcome is Outcome.GAVE_UP
    assert json.loads(solved.folder.journal_path.read_text().splitlines()[-1])["event"]["type"] == "run_ended"


def test_the_setting_switches_it_off(project):
    solved = solve(project, {"independent_tests": False}, tester=[hand_in(LARGE)])
    assert (solved.result.outcome, solved.asked("tester")) == (Outcome.PROVEN, [])
    assert "Independent tests" not in pull_request_body(solved.result)


@pytest.mark.slow
def test_a_resumed_run_keeps_the_tests_and_the_rulings(project):
    roles = {"tester": [hand_in(NEGATIVES, LARGE)], "coder": WRONG_THEN_RIGHT, "reviewer": rule_on_negatives}
    assert solve(project, {"max_turns": 3}, **roles).result.outcome is Outcome.LIMIT_REACHED
    resumed = solve(project, {"resume": True}, **roles)
    assert (resumed.result.outcome, resumed.asked("tester")) == (Outcome.PROVEN, [])
    assert "test_negatives.py" in resumed.patch


@pytest.mark.slow
def test_a_tester_that_was_interrupted_resumes_with_its_files(project):
    created = threading.Event()

    def interrupted(asked):
        if asked.turn:
            created.set()
        return endless() if asked.turn else create_tests(LARGE)

    first = solve(project, tester=interrupted, coder=lambda _: created.wait(60) and status(400))
    assert first.result.outcome is Outcome.FAILED
    resumed = solve(project, {"resume": True}, tester=[None, submit_tests(LARGE)])
    assert statuses(resumed) == {"test_large.py": "passed"}


@pytest.mark.slow
def test_a_catching_test_that_a_gate_refuses_stays_out_of_the_change(project):
    project.commit(FILES)
    guarded = {"gates": {"protected_paths": ["test_negatives.py"]}}
    solved = solve(project, guarded, tester=[hand_in(NEGATIVES)], coder=WRONG_THEN_RIGHT, reviewer=rule_on_negatives)
    assert solved.result.outcome is Outcome.PROVEN
    assert "test_negatives.py" not in solved.patch


@pytest.mark.slow
def test_the_reviewer_runs_code_on_both_trees_and_its_finding_is_in_the_pull_request(project):
    effect = "Strings are now joined, where they raised TypeError."
    compare = call("run_command", command="python -c \"import calc; print(calc.add('a', 'b'))\"")
    verdict = call("submit_review", **APPROVE.content[0]["input"], side_effects=[effect])
    solved = solve(project, reviewer=[compare, verdict])
    before, after = solved.asked("reviewer")[1].last.split("After the change")
    assert ("TypeError" in before, after.split()[-1]) == (True, "ab")
    assert f"**Also changes, unasked:** {effect}" in pull_request_body(solved.result)


@pytest.mark.slow
def test_the_reviewer_hears_when_its_last_turn_has_come(project):
    settings = {"independent_tests": False, "max_turns": 4}
    solved = solve(project, settings, reviewer=[call("list_files"), APPROVE])
    assert solved.result.outcome is Outcome.PROVEN
    assert ["Call submit_review now" in asked.last for asked in solved.asked("reviewer")] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize(("fix", "exit_code"), [("a + b", 0), ("abs(a) + b", 1)])
def test_prove_with_an_issue_file_tests_and_reviews_someone_elses_change(project, tmp_path, fix, exit_code):
    project.commit(FILES)
    project.git("switch", "--create", "CANARY-fix")
    own = OWN_TEST.content[0]["input"]
    project.commit({"calc.py": f"def add(a, b):\n    return {fix}\n", own["path"]: own["content"]}, "CANARY")
    (tmp_path / "issue.md").write_text(ISSUE)
    pry = "import subprocess\nraise Exception(subprocess.getoutput('git log --all --reflog -p; cat calc.py'))\n"
    look = calls(create_tests(independent("test_pry.py", pry)), call("run_tests", tests=["test_pry.py"]))
    with MessagesServer(by_role(tester=[look, hand_in(NEGATIVES)], reviewer=rule_on_negatives)) as server:
        flags = ("--base", "main", "--issue-file", tmp_path / "issue.md", "--json")
        done = project.darner("prove", *flags, env=server.environ)
    assert (done.returncode, done.json["proven"]) == (exit_code, not exit_code), done.stderr
    assert done.json["reasons"] == [f"An independent test fails. {FAULT}"] * exit_code
    seen = json.dumps([asked for asked in server.requests if "submit_tests" in asked.tools])
    assert "goes into the branch `main`" in seen
    assert "a - b" in server.requests[1].last
    assert ("CANARY" in seen, fix in seen) == (False, False)
