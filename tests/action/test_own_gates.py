"""Own gates in the modes that have no model."""

import pytest

from agent.journal.folder import ResultFolder
from agent.workspace.repository import open_repository
from tests.support.github import events
from tests.support.github.results import save_proven
from tests.support.github.workflow import Job

pytestmark = pytest.mark.slow

GATE = {
    ".github/darner.yml": "own_gates: [{name: todo, command: 'sh ci/todo.sh {files}', paths: '*.md'}]\n",
    "ci/todo.sh": '! grep -Hn TODO "$@"\n',
}


def test_verify_takes_the_gate_from_the_default_branch_even_if_the_pull_request_is_older(
    server, hub, project, repo, tmp_path
):
    project.git("switch", "--create", "topic")
    project.commit({"README.md": "TODO\n"})
    project.git("switch", "main")
    project.commit(GATE)
    server.push(project, "main", "topic")
    event = events.pull_request_opened(hub, hub.open_pull("topic"), by="reporter")
    assert Job(server, tmp_path, event).run(mode="verify").outputs["outcome"] == "blocked"
    assert [each["title"] for each in hub.checks[0]["output"]["annotations"]] == ["own/todo"]


def test_the_publish_job_runs_the_gate_that_the_change_switched_off(server, hub, project, repo, tmp_path):
    project.commit(GATE)
    server.push(project, "main")
    job = Job(server, tmp_path, events.issue_labeled(hub, hub.open_issue("The total is too low")))
    with open_repository(project.root) as now:
        save_proven(ResultFolder(job.result_folder), now, {"README.md": b"TODO\n", "ci/todo.sh": b"true\n"})
    assert (job.run(mode="publish").outputs["outcome"], list(hub.branches())) == ("blocked", ["main"])
    assert "own/todo`" in hub.comments[0]["body"]
