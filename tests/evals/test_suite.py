import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import BadInput
from agent.evals.grading import not_passing
from agent.evals.suite import Shard, choose, read_suite, write_mined, write_suite
from agent.evals.task import EvalTask, slug_of
from agent.testing.report import Case
from tests.support.histories import write_records

TASKS = [EvalTask(id=f"task-{number}", statement="Fix café") for number in range(20)]
LINES = '{"id": "a", "statement": "Fix café\u2028now"}\n{"id": "b", "statement": "Too"}\n'


@pytest.mark.parametrize("name", ["suite.jsonl", "suite.json"])
def test_a_patch_of_any_bytes_survives_the_file(tmp_path, name):
    task = EvalTask(id="a", statement="Mend", patch=b"+caf\xe9\r\n", test_patch="+café\r\n".encode())
    write_suite(tmp_path / name, [task])
    assert read_suite(tmp_path / name) == [task]


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        gzip.compress(LINES.encode()),
        json.dumps([json.loads(line) for line in LINES.split("\n")[:2]], indent=2).encode(),
    ],
    ids=["BOM", "UTF-16 with CRLF", "gzip", "array"],
)
def test_a_suite_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "suite").write_bytes(data)
    assert [task.statement for task in read_suite(tmp_path / "suite")] == ["Fix café\u2028now", "Too"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "has no tasks"),
        (LINES.encode() + b'{"id": ', "line 3 is not valid JSON"),
        (LINES.encode() * 2, "line 3 repeats the id 'a'"),
        (b"[1]", "record 1 is not a JSON object"),
        (b'{"name": "x"}', "neither a mined task nor"),
        (b'{"format": 2}', "Upgrade Darner"),
        (b'{"id": "a", "statement": "x", "base": "--upload-pack"}', "`base`"),
        (b'{"instance_id": "a", "problem_statement": "x", "FAIL_TO_PASS": "["}', "`FAIL_TO_PASS`"),
        (b"PAR1\0\0", "Parquet"),
        (gzip.compress(LINES.encode(), mtime=0)[:-9], "Cannot read"),
    ],
)
def test_a_bad_suite_is_refused_with_its_cause(tmp_path, data, message):
    (tmp_path / "suite").write_bytes(data)
    with pytest.raises(BadInput, match=message):
        read_suite(tmp_path / "suite")


def test_a_swe_bench_record_hides_its_hints_and_runs_the_files_of_its_tests(tmp_path):
    record = {
        "instance_id": "acme__shop-1",
        "repo": "acme/shop",
        "base_commit": "a" * 40,
        "problem_statement": "It is wrong.",
        "hints_text": "Change line 3.",
        "test_patch": "--- a/tests/test_a.py\n+++ b/tests/test_a.py\n--- /dev/null\n+++ b/tests/data.txt\n",
        "FAIL_TO_PASS": '["tests/test_a.py::test_new"]',
        "PASS_TO_PASS": ["tests/test_b.py::test_old"],
    }
    [task] = read_suite(write_records(tmp_path / "suite", record))
    assert (task.statement, task.fail_to_pass) == ("It is wrong.", ["tests/test_a.py::test_new"])
    assert task.test_files == ["tests/test_a.py", "tests/test_b.py"]


def test_mining_again_keeps_the_tasks_made_of_real_runs(tmp_path):
    added = EvalTask(id="issue-7", source="run", statement="Mend", commit="a" * 40)
    write_suite(tmp_path / "suite", [added, TASKS[0]])
    write_mined(tmp_path / "suite", [TASKS[1], TASKS[2].model_copy(update={"commit": added.commit})])
    assert read_suite(tmp_path / "suite") == [added, TASKS[1]]


@given(st.integers(1, 30))
def test_shards_cover_a_suite_once_and_evenly(total):
    shards = [Shard(number, total).of(TASKS) for number in range(1, total + 1)]
    assert sorted(task.id for shard in shards for task in shard) == sorted(task.id for task in TASKS)
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_a_sample_hardly_changes_when_the_suite_grows():
    before, after = ({task.id for task in choose(tasks, sample=5)} for tasks in (TASKS[1:], TASKS))
    assert len(before) == 5
    assert len(before & after) >= 4
    with pytest.raises(BadInput, match="Did you mean 'task-7'"):
        choose(TASKS, only=["tsk-7"])


def test_ids_get_folders_of_their_own():
    slugs = {slug_of(name) for name in ("a/1", "a-1", "../a/1", "..")}
    assert len(slugs) == 4
    assert not any("/" in slug or "." in slug for slug in slugs)


def test_names_are_matched_in_each_harness_s_spelling():
    cases = [
        Case("t/test_a.py::Cart::test_sum", "test_sum", "t.test_a.Cart"),
        Case("t/test_a.py::test_words[a b]", "test_words[a b]", "t.test_a"),
        Case("t/test_b.py::test_sum", "test_sum", "t.test_b", "failed"),
        Case("t/test_b.py::test_idle", "test_idle", "t.test_b", "skipped"),
    ]
    good = [cases[0].id, "t.test_a.Cart::test_sum", "test_sum (t.test_a.Cart)", "t/test_a.py::test_words[a"]
    bad = ["test_sum", "test_idle", "test_gone"]
    assert not_passing(good + bad, cases) == bad
