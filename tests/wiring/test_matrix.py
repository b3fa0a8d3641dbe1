import os
import shutil

import pytest

from agent.domain.result import Outcome
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.pipeline.checkpoint import load_checkpoint
from agent.wiring.matrix import gather, result_folders, start_part
from agent.wiring.settings import settings_at
from agent.wiring.solve import solve
from agent.workspace.repository import open_repository
from tests.support.messages import MessagesServer
from tests.support.parts import Shelf
from tests.support.project import Project
from tests.support.scripts import role_of
from tests.support.solving import solve_in

SCRIPT = Shelf.contested({"attempt-1": Shelf.attempt("newer"), "attempt-2": Shelf.attempt("new")})


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    """A plan of three attempts, of which the first has been made."""
    root = tmp_path_factory.mktemp("matrix")
    project = Project(root / "project")
    project.commit(Shelf.FILES)
    planned = solve_in(project, Shelf.ISSUE, SCRIPT, task={"rollout": "plan"}, attempts=3).folder
    task, part = planned.load().task, ResultFolder(root / "parts" / "one")
    with MessagesServer(SCRIPT) as server, open_repository(project.root) as repo:
        settings = settings_at(repo, task.start, {"attempts": 3})
        own, options = start_part(planned, "attempt-1", part, settings)
        result = solve(task, own, repo, part, environ=os.environ | server.environ, resume=True, options=options)
    assert result.outcome is Outcome.HANDED_IN
    return project, planned, part, settings, own


def gathered(matrix, folders, out):
    project, planned, _, settings, _ = matrix
    with open_repository(project.root) as repo:
        left = gather(planned, folders, ResultFolder(out), settings, repo)
    return left, load_checkpoint(ResultFolder(out))


def test_the_shares_and_what_lost_jobs_leave_add_up_to_the_caps(matrix, tmp_path):
    _, planned, part, settings, own = matrix
    plan = planned.load()
    share_usd, share_turns = own.max_cost_usd - plan.cost_usd, own.max_turns - plan.turns
    assert plan.cost_usd + 3 * share_usd < settings.max_cost_usd
    assert plan.turns + 3 * share_turns < settings.max_turns
    left, checkpoint = gathered(matrix, [part, part], tmp_path)
    assert left.max_cost_usd == pytest.approx(settings.max_cost_usd - 2 * share_usd)
    assert left.max_turns == settings.max_turns - 2 * share_turns
    assert [name for name, report in checkpoint.parts.items() if report.description] == ["attempt-1"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("checkpoint.json", '"patches": {', '"patches": {}, "ignored": {'),
        ("checkpoint.json", '"handed_in"', '"running"'),
        ("checkpoint.json", "{", "["),
        ("journal.jsonl", "Rename the old word", "Another task"),
    ],
    ids=["no patch", "cut off", "damaged", "of another plan"],
)
def test_a_folder_that_cannot_be_used_counts_as_lost(matrix, tmp_path, name, old, new):
    copy = shutil.copytree(matrix[2].path, tmp_path / "copy")
    (copy / name).write_text((copy / name).read_text().replace(old, new))
    _, checkpoint = gathered(matrix, [ResultFolder(copy)], tmp_path / "out")
    assert len(checkpoint.result.warnings) == 3
    assert "Left out copy" in (tmp_path / "out" / "journal.jsonl").read_text()


def test_an_unknown_part_is_answered_with_the_known_ones(matrix, tmp_path):
    with pytest.raises(BadInput, match="attempt-1, attempt-2, attempt-3"):
        start_part(matrix[1], "attempt-4", ResultFolder(tmp_path), matrix[3])


def test_folders_are_found_in_a_download_or_given_one_by_one(matrix, tmp_path):
    part = matrix[2].path
    assert [each.path for each in result_folders([part.parent, tmp_path / "absent"])] == [part]
    assert [each.path for each in result_folders([part])] == [part]


@pytest.mark.slow
def test_on_the_command_line_the_attempts_that_arrived_compete(matrix, tmp_path):
    project, planned, part, _, _ = matrix
    with MessagesServer(SCRIPT) as server:
        second = project.darner(
            "matrix", planned.path, "--part", "attempt-2", "--out", tmp_path / "two", env=server.environ
        )
        assert second.returncode == 0, second.stderr
        arguments = ["--combine", part.path, tmp_path / "two", "--out", tmp_path / "all", "--json"]
        last = project.darner("matrix", planned.path, *arguments, env=server.environ)
    assert last.json["outcome"] == "proven"
    assert list(map(role_of, server.requests)) == ["coder", "referee", "reviewer"]
    assert "+newer" not in ResultFolder(tmp_path / "all").patch().decode()
