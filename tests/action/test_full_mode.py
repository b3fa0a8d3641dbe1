"""From the event to the pull request. Only GitHub and the model are stand-ins."""

import shutil
import signal
import subprocess
import threading

import pytest

from tests.support.github import events
from tests.support.github.hub import READ_ONLY
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer, endless
from tests.support.scripts import FINISH, Calc, Dial, edit, plan, role_of


@pytest.fixture
def issue_about(server, hub, project):
    def open_issue(sample):
        project.commit(sample.FILES)
        server.push(project)
        return hub.open_issue(*sample.ISSUE.split("\n\n", 1))

    return open_issue


@pytest.fixture
def labelled(server, hub, tmp_path):
    return lambda number, **more: Job(server, tmp_path, events.issue_labeled(hub, number), **more)


def using(model):
    return {"env": {"ANTHROPIC_BASE_URL": model.url}, "anthropic_api_key": KEY}


def test_a_label_ends_in_a_draft_pull_request_with_proof(server, hub, issue_about, labelled):
    job = labelled(issue_about(Calc))
    with MessagesServer(Calc.script()) as model:
        step = job.wait(job.start(**using(model)))

    assert (step.exit_code, step.outputs["outcome"]) == (0, "proven"), step.log
    pull = hub.pulls[2]
    assert (pull["draft"], pull["html_url"]) == (True, step.outputs["pull_request"])
    assert "a + b" in hub.git("show", step.outputs["branch"] + ":calc.py")
    assert "test_sum` | ❌ fails" in pull["body"]
    assert [pull["html_url"] in comment["body"] for comment in hub.comments] == [True]
    assert float(step.outputs["cost_usd"]) > 0
    assert {"::group::plan", "::group::prove", "::group::publish"} <= set(step.commands)
    assert subprocess.check_output(["git", "status", "--porcelain", "--ignored"], cwd=job.workspace) == b""
    left = [path.read_bytes() for path in job.result_folder.iterdir()] + [each.data for each in server.requests]
    assert not any(secret.encode() in data for secret in (KEY, job.token) for data in left)


@pytest.mark.slow
def test_labelling_twice_opens_one_pull_request_and_pays_once(hub, issue_about, labelled):
    number = issue_about(Dial)
    with MessagesServer(Dial.script()) as model:
        first = labelled(number).run(**using(model))
        paid = len(model.requests)
        second = labelled(number, run_id=2).run(**using(model))
    assert (first.outputs["outcome"], second.outputs["outcome"]) == ("proven", "skipped"), first.log
    assert (second.exit_code, second.outputs["pull_request"]) == (0, first.outputs["pull_request"])
    assert (len(hub.pulls), len(model.requests)) == (1, paid)


@pytest.mark.slow
def test_without_proof_the_comment_keeps_the_best_patch(hub, issue_about, labelled):
    job = labelled(issue_about(Dial))
    with MessagesServer(Dial.script(coder=[Dial.turn_to("aby"), FINISH])) as model:
        step = job.run(**using(model))
    assert (step.exit_code, hub.pulls, list(hub.branches())) == (1, {}, ["main"])
    assert all(part in hub.comments[0]["body"] for part in ("does not hold", "+aby"))


@pytest.mark.slow
def test_a_label_allows_an_untested_change_and_its_pull_request_says_so_first(hub, project, issue_about, labelled):
    project.commit({"deploy.sh": "echo finsihed\n"})
    hub.label(number := issue_about(Calc), "agent:untested")
    script = Calc.script(planner=[plan("untested", ["deploy.sh"])], coder=[edit("deploy.sh", "sih", "ish"), FINISH])
    with MessagesServer(script) as model:
        step = labelled(number).run(**using(model))
    assert (step.exit_code, step.outputs["outcome"]) == (0, "untested"), step.log
    body = hub.pulls[2]["body"]
    assert body.index("This change is untested") < body.index("Fixes #1") < body.index("only that nothing breaks")


@pytest.mark.slow
def test_the_task_input_needs_no_issue(server, hub, issue_about, tmp_path):
    issue_about(Dial)
    with MessagesServer(Dial.script()) as model:
        step = Job(server, tmp_path, events.workflow_dispatched(hub)).run(task=Dial.ISSUE, **using(model))
    assert step.outputs["branch"].startswith("darner/task-the-dial-shows-")
    assert (hub.comments, "Fixes" in hub.pulls[2]["body"]) == ([], False)


@pytest.mark.slow
def test_split_jobs_share_only_the_artifact(server, hub, issue_about, tmp_path):
    event = events.issue_labeled(hub, issue_about(Dial))
    solving, publishing = Job(server, tmp_path, event, permissions=READ_ONLY), Job(server, tmp_path, event)
    with MessagesServer(Dial.script()) as model:
        assert solving.run(mode="solve", **using(model)).outputs["outcome"] == "proven"
    assert server.writes() == []
    shutil.copytree(solving.result_folder, publishing.result_folder)
    assert publishing.run(mode="publish").outputs["pull_request"] == hub.pulls[2]["html_url"]


@pytest.mark.slow
def test_a_cancelled_job_says_so_and_its_rerun_resumes(server, hub, issue_about, tmp_path):
    event = events.issue_labeled(hub, issue_about(Dial))
    first, second = Job(server, tmp_path, event), Job(server, tmp_path, event)
    waiting = threading.Event()

    def hanging_coder(asked):
        if asked.turn == 0:
            return Dial.turn_to("abc")
        waiting.set()
        return endless()

    with MessagesServer(Dial.script(coder=hanging_coder)) as model:
        process = first.start(**using(model))
        assert waiting.wait(120), process.kill()
        process.send_signal(signal.SIGINT)
        step = first.wait(process)
    assert (step.exit_code, step.outputs["outcome"]) == (1, "cancelled")
    assert all(part in hub.comments[0]["body"] for part in ("was cancelled", "+abc"))

    shutil.copytree(first.result_folder, second.result_folder)
    with MessagesServer(Dial.script()) as model:
        resumed = second.run(**using(model))
    assert "planner" not in map(role_of, model.requests)
    assert float(resumed.outputs["cost_usd"]) > float(step.outputs["cost_usd"]) > 0
    assert [resumed.outputs["pull_request"] in comment["body"] for comment in hub.comments] == [True]


@pytest.mark.slow
def test_the_command_line_publishes_an_issue_too(server, hub, project, issue_about):
    number = issue_about(Dial)
    with MessagesServer(Dial.script()) as model:
        ran = project.darner("run", "--issue", number, "--publish", "--json", env=server.environ() | model.environ)
    assert (ran.returncode, ran.json["pull_request"]) == (0, hub.pulls[2]["html_url"])
