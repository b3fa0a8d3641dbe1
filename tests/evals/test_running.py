import json

import pytest

from agent.evals.attempt import Attempts
from agent.evals.grading import Grader
from agent.wiring.settings import local_settings
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace
from tests.support.histories import darner, write_records

HUMANEVAL = {
    "task_id": "HumanEval/900",
    "prompt": 'def _half(n):\n    return n // 2\n\n\ndef quarter(n):\n    """A quarter of n."""\n',
    "entry_point": "quarter",
    "canonical_solution": "    return _half(_half(n))",
    "test": "def check(candidate):\n    assert candidate(8) == _half(4)\n",
}
MBPP = {
    "task_id": 901,
    "text": "Write a function to find the size of a box.",
    "code": "class Box:\r\n  size = 3\r\ndef size_of(box):\r\n  return box.size",
    "test_setup_code": "box = Box()",
    "test_list": ["assert size_of(box) == 3", "assert size_of(box) != 44"],
}


def run(mined, out, *flags, solver="reference"):
    return darner(mined.project.root, "eval", "run", mined.suite, "--solver", solver, "--out", out, "--json", *flags)


@pytest.fixture(scope="module")
def whole(mined, tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    return out, run(mined, out)


def test_real_fixes_score_all_and_empty_patches_none(mined, whole, tmp_path):
    empty = run(mined, tmp_path, solver="empty")
    assert [(ran.json["pass_at_1"]["count"], ran.json["pass_at_1"]["of"]) for ran in (whole[1], empty)] == [
        (3, 3),
        (0, 3),
    ]

    compared = darner(tmp_path, "eval", "report", tmp_path, "--against", whole[0], "--fail-under", "50", "--json")
    assert (compared.returncode, len(compared.json["comparison"]["lost"])) == (1, 3)
    assert "not empty" in darner(tmp_path, "eval", "report", tmp_path, whole[0]).stderr


def test_three_shards_merged_equal_one_whole_run(mined, whole, tmp_path):
    shards = [run(mined, tmp_path / f"shard-{number}", "--shard", f"{number}/3") for number in (1, 2, 3)]
    assert [len(shard.json["grades"]) for shard in shards] == [1, 1, 1]
    assert darner(tmp_path, "eval", "report", tmp_path, "--json").json == whole[1].json
    assert "2 not run" in darner(tmp_path, "eval", "report", tmp_path / "shard-2").stdout


def test_an_interrupted_run_goes_on_where_it_stopped(mined, whole, tmp_path, monkeypatch):
    attempted, attempt = [], Attempts.attempt

    def interrupted_once(self, task, folder):
        attempted.append(task.id)
        if len(attempted) == 2:
            raise KeyboardInterrupt
        return attempt(self, task, folder)

    monkeypatch.setattr(Attempts, "attempt", interrupted_once)
    assert run(mined, tmp_path).returncode == 1
    assert run(mined, tmp_path).json == whole[1].json
    first, second, third = mined.ran.json["ids"]
    assert attempted == [first, second, second, third]
    assert "other settings" in run(mined, tmp_path, "--max-turns", "3").stderr


def test_a_solution_cannot_pass_by_changing_tests_or_by_breaking_others(mined):
    task = mined.tasks["apples"]
    cheat = {"run.sh": (mined.project.root / "run.sh").read_bytes().replace(b'sh "$test"', b"true")}
    with open_repository(mined.project.root) as repo:
        settings = local_settings(repo, {})
        with open_workspace(repo, settings) as workspace:
            grader = Grader(workspace, task.base, task, settings)
            cheated = grader.mark(repo.with_files(task.base, cheat | {"tests/apples_test.py": b"true\n"}))
            broke = grader.mark(repo.with_files(task.base, {"shop.dat": b"apples\n", "tests/open_test.py": b"true\n"}))
    assert cheated.still_red == task.fail_to_pass
    assert (broke.still_red, broke.broken) == ([], task.pass_to_pass)


@pytest.mark.parametrize(("solver", "resolved"), [("reference", 2), ("empty", 0)])
def test_humaneval_and_mbpp_need_no_repository(tmp_path, solver, resolved):
    suite = write_records(tmp_path / "suite.jsonl", HUMANEVAL, MBPP)
    ran = darner(tmp_path, "eval", "run", suite, "--solver", solver, "--out", "out", "--json")
    assert (ran.json["pass_at_1"]["count"], ran.json["pass_at_1"]["of"]) == (resolved, 2), ran.json["grades"]


def test_a_swe_bench_record_is_prepared_without_secrets_graded_and_predicted(mined, tmp_path, monkeypatch):
    task = mined.tasks["figs"]
    record = {
        "instance_id": "acme__shop-1",
        "repo": "acme/shop",
        "base_commit": task.base,
        "problem_statement": "No figs",
        "patch": task.patch.decode(),
        "test_patch": task.test_patch.decode(),
        "FAIL_TO_PASS": '["figs (shop)"]',
        "PASS_TO_PASS": '["open"]',
    }
    suite = write_records(tmp_path / "suite.jsonl", record, record | {"instance_id": "lost", "repo": "x; touch run"})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-dummy-key-1234567890")
    prepare = (
        f'test -z "$ANTHROPIC_API_KEY" && test {{repo}} = acme/shop && git clone {mined.project.root} {{dir}}/repo'
    )
    flags = ["--checkouts", "checkouts", "--prepare", prepare, "--test-command", "sh run.sh {junit}", "--json"]
    ran = darner(tmp_path, "eval", "run", suite, "--solver", "reference", "--out", "out", *flags)

    assert [grade["status"] for grade in ran.json["grades"]] == ["resolved", "invalid"]
    assert not (tmp_path / "run").exists()
    assert json.loads((tmp_path / "out/predictions.jsonl").read_text().split("\n")[0]) == {
        "instance_id": "acme__shop-1",
        "model_name_or_path": "darner-reference",
        "model_patch": record["patch"],
    }


def test_the_review_sample_shows_patches_and_never_overwrites(whole, tmp_path):
    arguments = ["eval", "sample", whole[0], "--size", "2", "--out", "review.md"]
    assert darner(tmp_path, *arguments).returncode == 0
    sheet = (tmp_path / "review.md").read_text()
    assert (sheet.count("I would merge it"), sheet.count("+++ b/shop.dat")) == (2, 4)
    assert darner(tmp_path, *arguments).returncode == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shard", "4/3"], "K from 1 to N"),
        (["--budget-usd", "nan"], "above 0"),
        (["--judge"], "--solver reference"),
        ([], "ANTHROPIC_API_KEY"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(mined, tmp_path, flags, message):
    ran = run(mined, tmp_path / "out", *flags, solver="agent")
    assert (ran.returncode, (tmp_path / "out").exists()) == (2, False)
    assert message in ran.stderr
