"""The job that may write trusts nothing in the folder that it is given."""

import pytest

from agent.domain.result import Outcome
from agent.journal.folder import ResultFolder
from tests.support.github import events
from tests.support.github.results import save_proven, task_at
from tests.support.github.workflow import Job

# No code, so that the gates are quick.
CHANGE = {"rates.txt": b"7\n"}


@pytest.fixture
def job(server, hub, repo, tmp_path):
    return Job(server, tmp_path, events.issue_labeled(hub, hub.open_issue("The total is too low")))


@pytest.fixture
def artifact(job):
    return ResultFolder(job.result_folder)


def test_a_sound_folder_is_published(job, artifact, hub, repo):
    save_proven(
        artifact, repo, CHANGE, task=task_at(repo.resolve("HEAD"), url="https://example.invalid", rollout="plan")
    )
    step = job.run(mode="publish")
    assert (step.exit_code, step.outputs["pull_request"]) == (0, hub.pulls[2]["html_url"])
    assert (step.outputs["branch"], step.outputs["cost_usd"]) == ("darner/issue-1", "0.42")


def test_a_rerun_publishes_a_proven_folder_without_a_model(job, artifact, repo):
    save_proven(artifact, repo, CHANGE)
    assert job.run().outputs["branch"] == "darner/issue-1"


def test_a_refused_pull_request_fails_the_job_and_names_the_branch(job, artifact, hub, repo):
    hub.actions_may_open_pulls = False
    save_proven(artifact, repo, CHANGE)
    step = job.run(mode="publish")
    assert (step.exit_code, step.outputs["outcome"], step.outputs["branch"]) == (3, "failed", "darner/issue-1")
    assert "Open a pull request from it" in step.summary


def test_the_gates_run_again(job, artifact, hub, repo):
    save_proven(artifact, repo, {".github/darner.yml": b"max_turns: 999\n"})
    step = job.run(mode="publish")
    assert (step.exit_code, step.outputs["outcome"], list(hub.branches())) == (1, "blocked", ["main"])
    assert "`.github/darner.yml" in hub.comments[0]["body"]


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("task", {"number": 2, "key": "issue-2"}, "key, number differ"),
        ("task", {"target": "release"}, "target differ"),
        ("task", {"title": "Do something else"}, "title differ"),
        ("proof", {"tree": "c" * 40}, "but the proof is for cccc"),
        ("proof", {"base": "c" * 40}, "on cccc"),
        ("proof", {"proven": False}, "holds no proof"),
        ("review", {"objections": ["No."]}, "reviewer objects"),
    ],
)
def test_a_folder_that_was_tampered_with_is_refused(server, job, artifact, hub, repo, part, change, message):
    hub.open_issue("Another")
    result = save_proven(artifact, repo, CHANGE)
    artifact.save(result.model_copy(update={part: getattr(result, part).model_copy(update=change)}))
    assert job.run(mode="publish").exit_code == 2
    assert [request.path for request in server.writes()] == ["/repos/acme/shop/issues/1/comments"]
    assert message in hub.comments[0]["body"]
    assert "holds\n" not in hub.comments[0]["body"]


def test_links_in_the_folder_are_not_passed_on(job, artifact, hub, repo):
    save_proven(artifact, repo, outcome=Outcome.UNPROVEN, pull_request="https://example.invalid/bait", cost_usd=-5)
    assert job.run(mode="publish").outputs["pull_request"] == ""
    assert "bait" not in hub.comments[0]["body"]


@pytest.mark.parametrize(
    ("state", "message"), [("missing", "no result"), ("torn", "not valid"), ("running", "stopped")]
)
def test_a_lost_solve_job_is_reported(job, artifact, hub, repo, state, message):
    if state != "missing":
        save_proven(artifact, repo, outcome=Outcome.RUNNING)
    if state == "torn":
        artifact.result_path.write_text("{")
    assert job.run(mode="publish").outputs["outcome"] == "failed"
    assert message in hub.comments[0]["body"]
