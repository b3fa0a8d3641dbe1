"""What commit 646a322 wrote still opens whole, and what it printed is still printed."""

import json
import shutil

import pytest

from agent.domain.result import Outcome
from agent.evals.suite import read_suite
from agent.journal.folder import ResultFolder
from agent.journal.log import read_journal
from agent.pipeline.checkpoint import load_checkpoint
from agent.publish.marker import read_marker
from tests.compat.outputs import COMMANDS, RELEASED, printed_fields, sample_project
from tests.support.messages import MessagesServer
from tests.support.scripts import FINISH, Calc, by_role, role_of


@pytest.fixture
def project(tmp_path):
    for name in ("finished", "stopped", "evaluation"):
        shutil.copytree(RELEASED / name, tmp_path / name)
    return sample_project(tmp_path)


def assert_holds(record, stored):
    """Every stored value is in the record, which may have more fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(record[key], value)
    elif isinstance(stored, list):
        for own, value in zip(record, stored, strict=True):
            assert_holds(own, value)
    else:
        assert record == stored


@pytest.mark.parametrize("name", ["finished", "stopped"])
def test_a_result_folder_opens_whole(name):
    folder = ResultFolder(RELEASED / name)
    assert_holds(folder.load().model_dump(mode="json"), json.loads(folder.result_path.read_text()))
    assert_holds(load_checkpoint(folder).model_dump(mode="json"), json.loads(folder.checkpoint_path.read_text()))
    entries = [entry.model_dump(mode="json") for entry in read_journal(folder.journal_path)]
    assert_holds(entries, [json.loads(line) for line in folder.journal_path.read_text().splitlines()])


def test_a_run_that_was_killed_half_way_resumes_to_the_same_patch(project, tmp_path):
    with MessagesServer(by_role(coder=[None, Calc.FIX, FINISH])) as server:
        resumed = project.darner("resume", tmp_path / "stopped", "--json", env=server.environ).json
    assert (resumed["outcome"], resumed["patch"]) == ("proven", (RELEASED / "finished/change.patch").read_text())
    assert [role_of(request) for request in server.requests] == ["coder", "reviewer"]


@pytest.mark.slow
def test_a_finished_run_replays_to_the_same_tree(project, tmp_path):
    replayed = project.darner("replay", tmp_path / "finished", "--out", tmp_path / "again", "--json").json
    assert (replayed["outcome"], replayed["tree"]) == ("proven", ResultFolder(RELEASED / "finished").load().tree)


def test_a_suite_opens_whole_and_its_evaluation_resumes(project, tmp_path):
    [task] = read_suite(RELEASED / "suite.jsonl")
    assert_holds(task.model_dump(mode="json"), json.loads((RELEASED / "suite.jsonl").read_text()))
    [grade] = (tmp_path / "evaluation").glob("tasks/*/grade.json")
    written = grade.stat().st_mtime_ns
    ran = project.darner("eval", "run", RELEASED / "suite.jsonl", "--solver=reference", "--out=../evaluation")
    assert ran.returncode == 0, ran.stderr
    assert grade.stat().st_mtime_ns == written


def test_a_comments_marker_opens_whole():
    body = (RELEASED / "comment.md").read_text()
    marker = read_marker(body)
    assert marker.outcome is Outcome.PROVEN
    assert_holds(marker.model_dump(mode="json"), json.loads(body[body.index("{") : body.index(" -->")]))


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_the_fields_that_it_did(project, command):
    released = json.loads((RELEASED / "outputs.json").read_text())[command]
    assert sorted(set(released) - set(printed_fields(project, command))) == []
