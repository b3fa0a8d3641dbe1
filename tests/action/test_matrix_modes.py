"""Each job is a process of its own in a folder of its own. Only artifacts pass between them."""

import json
import shutil

import pytest

from agent.journal.folder import ResultFolder
from tests.support.github import events
from tests.support.github.hub import READ_ONLY, WRITE_ALL
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer, call, calls
from tests.support.parts import Shelf, part_of
from tests.support.scripts import FINISH, by_role

pytestmark = pytest.mark.slow


@pytest.fixture
def run_job(server, hub, project, tmp_path):
    project.commit(Shelf.FILES)
    server.push(project)
    event = events.issue_labeled(hub, hub.open_issue(*Shelf.ISSUE.split("\n\n", 1)))

    def run(model, downloads, **inputs):
        job = Job(server, tmp_path, event, permissions=WRITE_ALL if inputs["mode"] == "combine" else READ_ONLY)
        for name, artifact in downloads.items():
            shutil.copytree(artifact, job.result_folder / name, dirs_exist_ok=True)
        step = job.wait(job.start(env={"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY, **inputs))
        return step, job.result_folder

    return run


def test_a_lost_subtask_is_done_by_the_last_job(run_job, hub):
    scripts = {"subtask-1": [calls(Shelf.LEFT, FINISH)], "main": [calls(Shelf.RIGHT, FINISH)]}
    with MessagesServer(Shelf.divided(scripts)) as model:
        planning, planned = run_job(model, {}, mode="plan", workers=2)
        assert json.loads(planning.outputs["parts"]) == ["subtask-1", "subtask-2"]
        step, done = run_job(model, {".": planned}, mode="part", part="subtask-1", workers=2)
        assert (step.exit_code, step.outputs["outcome"], hub.comments) == (0, "handed_in", [])
        last, combined = run_job(model, {".": planned, "parts/part-subtask-1": done}, mode="combine", workers=2)

    assert last.outputs["outcome"] == "proven", last.log
    assert [hub.git("show", f"{last.outputs['branch']}:{side}.dat").strip() for side in ("left", "right")] == [
        "new"
    ] * 2
    assert "subtask-2 is missing" in hub.pulls[2]["body"]
    assert [part_of(asked) for asked in model.requests if "finish" in asked.tools] == ["subtask-1", "main"]
    assert ResultFolder(combined).load().turns == len(model.requests)


def test_the_last_job_reports_a_plan_that_ended_in_questions(run_job, hub):
    asking = by_role(planner=[call("ask", reason="It is unclear.", questions=["Which word?"])])
    with MessagesServer(asking) as model:
        planning, planned = run_job(model, {}, mode="plan", attempts=2)
        last, _ = run_job(model, {".": planned}, mode="combine", attempts=2)
    assert (planning.outputs["parts"], last.outputs["outcome"]) == ("[]", "needs_answers")
    assert "Which word?" in hub.comments[0]["body"]
