import pytest

from agent.testing.runners.tap import read_tap
from tests.support.suites import open_bench, outcomes


def statuses(text):
    report = read_tap(text.splitlines())
    return {case.id: case.status for case in report.cases}, report.problems


def test_any_command_that_prints_tap_is_read(project):
    script = "echo 1..3; echo ok 1 - adds; echo not ok 2 - rounds; echo '# got 1.5'; echo 'ok 3 - later # SKIP'; exit 1"
    with open_bench(project, {"check.sh": script}, test_command="sh check.sh") as bench:
        run = bench.run()
    assert outcomes(run) == {"adds": "passed", "rounds": "failed", "later": "skipped"}
    assert run.report.by_id["rounds"].message == "got 1.5"


def test_assertions_are_grouped_under_the_comments_that_name_their_tests():
    text = "# adds\r\nok 1 equal\r\nok 2 equal\r\n# rounds\r\nnot ok 3 equal\r\n  ---\r\n  ok: no\r\n  ...\r\n1..3\r\n"
    assert statuses(text) == ({"adds": "passed", "rounds": "failed"}, [])


def test_subtests_are_cases_and_namesakes_are_numbered():
    text = "# Subtest: a\n        ok 1\n        1..1\n    ok 1 - b\n    1..1\nok 1 - a\nnot ok 2 - a # TODO\n1..2"
    assert statuses(text) == ({"a": "passed", "a > b": "passed", "a (2)": "skipped"}, [])


@pytest.mark.parametrize("text", ["1..2\nok 1 - a", "1..1\nok 1 - a\nBail out! No database"])
def test_a_run_that_stops_early_is_not_green(text):
    assert not read_tap(text.splitlines()).green


def test_other_output_is_not_taken_for_tap():
    assert read_tap(["ok  \texample.com/calc\t0.1s", "ok, done"]) is None
