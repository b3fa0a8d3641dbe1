"""The benchmark is only as good as its played runner and its judgement."""

import pytest

from benchmarks.setting_up.machine import Machine
from benchmarks.setting_up.native import Reference, counts_in
from benchmarks.setting_up.runner import PlayedRunner, StepFailed
from benchmarks.setting_up.stages import StageFailed, judge_doctor
from benchmarks.setting_up.steps import StepPlayer

NATIVE = Reference("tip", "fix", "Fix it", [], passed=100, failed=1)


@pytest.fixture
def runner(tmp_path):
    return PlayedRunner(tmp_path / "job", Machine((), tmp_path / "caches"), tmp_path / "origin")


def test_later_steps_get_the_path_variables_and_outputs_of_earlier_ones(runner):
    first = """\
        echo /first >> "$GITHUB_PATH"; echo /second >> "$GITHUB_PATH"
        printf 'ONE=a=b\\nTWO<<END\\nx\\ny\\nEND\\n' >> "$GITHUB_ENV"
        echo word=out >> "$GITHUB_OUTPUT"
        """
    second = 'echo "$ONE $TWO ${{ steps.first.outputs.word }} ${PATH:0:14}" > seen'
    skipped = {"if": "runner.os == 'Windows'", "run": "exit 1"}
    StepPlayer(runner).play([{"id": "first", "run": first}, skipped, {"run": second}])
    assert (runner.workspace / "seen").read_text() == "a=b x\ny out /second:/first\n"


def test_what_the_machine_cannot_do_is_noted_and_any_other_failure_ends_the_job(runner):
    offline = {"run": "echo 'curl: (6) Could not resolve host'; exit 6"}
    with pytest.raises(StepFailed, match="`exit 3`: exit code 3"):
        StepPlayer(runner).play([offline, {"uses": "actions/setup-go@v6"}, {"run": "exit 3"}])
    assert [note.rpartition("` ")[2] for note in runner.notes] == [
        "could not download",
        "was not played: no go was found",
    ]


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("=== 2 failed, 40 passed, 1 skipped in 0.31s ===", (40, 2)),
        ("Test Suites: 3 passed, 3 total\nTests:       1 failed, 9 passed, 10 total", (9, 1)),
        ("  \x1b[32m12 passing\x1b[0m (7s)\n  1 failing", (12, 1)),
        ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\n--- FAIL: TestC (0.00s)", (2, 1)),
        ("test result: ok. 4 passed; 0 failed\ntest result: ok. 2 passed; 0 failed", (6, 0)),
    ],
)
def test_native_summaries_are_counted(output, counts):
    assert counts_in(output) == counts


@pytest.mark.parametrize(
    ("status", "passed", "failed", "silent"),
    [("ok", 60, 0, True), ("unknown", 60, 0, False), ("unknown", 99, 2, False)],
)
def test_a_doctor_that_differs_from_the_native_run_fails_silently_if_it_ticks(status, passed, failed, silent):
    with pytest.raises(StageFailed) as failure:
        judge_doctor([{"name": "tests", "status": status, "message": ""}], passed, failed, NATIVE)
    assert failure.value.silent == silent


def test_a_test_that_is_red_natively_may_be_red_for_the_doctor():
    assert judge_doctor([{"name": "tests", "status": "unknown", "message": ""}], 100, 1, NATIVE) is None
