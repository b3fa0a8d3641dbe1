"""The ways in which a run can end, with real runners."""

import pytest

from agent.testing.describe import describe_run
from agent.testing.result import RunState
from tests.support.suites import open_bench

UNITTEST = "python3 -m unittest"


def suite_of(**bodies):
    methods = "".join(f"    def test_{name}(self): {body}\n" for name, body in bodies.items())
    return f"import os, time, unittest\nclass T(unittest.TestCase):\n{methods}"


FILES = {
    "test_a.py": suite_of(a="pass"),
    "test_b.py": suite_of(b="pass"),
    "test_red.py": suite_of(red="self.fail()"),
    "test_dies.py": suite_of(a="pass", b="os._exit(3)", c="pass"),
    "test_zone.py": suite_of(zone="self.assertEqual(os.environ['ZONE'], 'east')"),
    "test_slow.py": suite_of(a="pass", b="time.sleep(600)", c="self.fail()"),
}


@pytest.mark.parametrize(
    ("command", "state", "ran"),
    [
        ("{u} test_a && {u} test_b", RunState.PASSED, ["test_a", "test_b"]),
        ("{u} test_red && {u} test_b", RunState.FAILED, ["test_b", "test_red"]),
        ("{u} test_a || {u} test_red", RunState.PASSED, ["test_a"]),
        ("if true; then {u} test_a; else {u} test_b; fi", RunState.PASSED, ["test_a"]),
        ("if true; then {u} test_red; else {u} test_b; fi", RunState.FAILED, ["test_red"]),
        ("{u} test_a && false && {u} test_b", RunState.STOPPED, ["test_a"]),
        ("{u} test_red && false && {u} test_b", RunState.STOPPED, ["test_red"]),
        ("{u} test_red; /nowhere/pytest", RunState.STOPPED, ["test_red"]),
        ("{u} test_dies", RunState.STOPPED, ["test_a", "test_b"]),
        ("false && {u} test_a", RunState.NOT_STARTED, []),
        ("ZONE=east {u} test_zone && ZONE=west {u} test_zone", RunState.FAILED, ["test_zone"]),
        ("ZONE=west {u} test_zone && ZONE=east {u} test_zone", RunState.FAILED, ["test_zone"]),
    ],
)
def test_how_a_run_ended(project, command, state, ran):
    with open_bench(project, FILES, test_command=command.format(u=UNITTEST)) as bench:
        run = bench.run()
    assert (run.state, sorted(case.name for case in run.report.cases)) == (state, ran)
    assert run.report.green is (state is RunState.PASSED)
    assert bool(run.completed.exit_code) is (state is not RunState.PASSED)


@pytest.mark.parametrize(
    ("west", "state"),
    [("./test_a.py", RunState.PASSED), ("./test_[ab].py", RunState.FAILED), ("./test_zone.py", RunState.FAILED)],
    ids=["another file", "a pattern that may hold it", "the same file"],
)
def test_a_narrow_run_leaves_out_the_calls_for_other_files(project, west, state):
    command = f"ZONE=west {UNITTEST} {west} && ZONE=east {UNITTEST} ./test_zone.py"
    with open_bench(project, FILES, test_command=command) as bench:
        run = bench.run("test_zone.py")
    assert (run.state, [case.name for case in run.report.cases]) == (state, ["test_zone"])


def test_the_runner_that_never_started_is_named(project):
    with open_bench(project, FILES, test_command=f"{UNITTEST} test_a && false && {UNITTEST} test_b") as bench:
        said = describe_run(bench.run())
    assert said.startswith("The run stopped half way")
    assert f"`{UNITTEST} test_b` never started" in said


def test_the_test_that_was_interrupted_is_not_called_failed(project):
    with open_bench(project, FILES, test_command=f"{UNITTEST} test_slow") as bench:
        run = next(run for seconds in (1, 4, 30) if (run := bench.run(timeout=seconds)).report.cases)
    assert (run.state, run.report.failures, run.report.green) == (RunState.CUT_OFF, [], False)
    assert [case.name for case in run.interrupted] == ["test_b"]
    assert "cut off during test_slow.T.test_b, which neither passed nor failed" in describe_run(run)
