"""Each example's jobs run against the fake GitHub, with tokens that have only the permissions which the file gives."""

import shutil
from types import SimpleNamespace

import pytest

from agent.ci.workflow.expressions import render
from agent.config.yamlfile import plain, read_yaml
from tests.support.github import events
from tests.support.github.workflow import Job
from tests.support.jira import document
from tests.support.messages import KEY, MessagesServer, call, calls
from tests.support.parts import Shelf
from tests.support.red_ci import RedCi
from tests.support.scripts import FINISH, Dial, by_role, edit
from tests.support.shared import ROOT

EXAMPLES = {path.name: plain(read_yaml(path.read_bytes(), path.name)) for path in ROOT.glob("examples/*.yml")}
slow = pytest.mark.slow


def permissions_of(example, job):
    """A job's own permissions replace the workflow's."""
    return EXAMPLES[example]["jobs"][job].get("permissions", EXAMPLES[example].get("permissions"))


def inputs_of(example, job, **contexts):
    (step,) = [step for step in EXAMPLES[example]["jobs"][job]["steps"] if "/darner@" in step.get("uses", "")]
    contexts = {"matrix": {"number": 0}, "secrets": {"ANTHROPIC_API_KEY": KEY}} | contexts
    return {name: render(str(value), contexts).text for name, value in step["with"].items()}


def forbidden(server):
    return [f"{each.method} {each.path}" for each in server.requests if each.reply and each.reply.status == 403]


@pytest.fixture
def play(server, tmp_path):
    """Runs Darner's step of an example's job, which GitHub must forbid nothing. `start` makes the job's runner."""

    def run(example, name, event=None, script=None, *, start=None, downloads=(), env=None, ref="main", **contexts):
        permissions = permissions_of(example, name)
        job = start(permissions) if start else Job(server, tmp_path, event, permissions=permissions, ref=ref)
        for folder, artifact in downloads:
            shutil.copytree(artifact, job.result_folder / folder, dirs_exist_ok=True)
        with MessagesServer(script or Dial.script()) as model:
            step = job.run({"ANTHROPIC_BASE_URL": model.url} | (env or {}), **inputs_of(example, name, **contexts))
        assert forbidden(server) == []
        return SimpleNamespace(outcome=step.outputs.get("outcome"), artifact=job.result_folder, log=step.log)

    return run


@pytest.fixture
def issue(server, hub, project):
    """An open issue. A merged pull request closed one like it, so a run reads both of those too."""
    project.commit(Dial.FILES | {".github/CODEOWNERS": "dial.dat @maintainer\n"})
    server.push(project)
    title, body = Dial.ISSUE.split("\n\n")
    hub.git("branch", "earlier", "main")
    hub.commit_to("earlier", {"notes.txt": "The dial has three letters.\n"})
    hub.merge(hub.open_pull("earlier", title=title, body=f"Fixes #{hub.open_issue(title, body)}."))
    return hub.open_issue(title, body)


def test_every_example_is_played_here():
    source = (ROOT / "tests/shipping/test_examples.py").read_text()
    assert [name for name in EXAMPLES if f'"{name}"' not in source] == []


def test_no_page_or_example_names_a_release_before_there_is_one():
    texts = [path.read_text() for path in (ROOT / "README.md", ROOT / "docs/action.md", *ROOT.glob("examples/*.yml"))]
    assert {part.split()[0].strip('"`,.') for text in texts for part in text.split("OWNER/darner@")[1:]} == {"main"}


@pytest.mark.parametrize("example", ["eval-quick.yml", "eval-nightly.yml"])
def test_an_evaluation_is_given_no_token_and_may_check_out(example):
    assert "github.token" not in str(EXAMPLES[example])
    for name, job in EXAMPLES[example]["jobs"].items():
        assert ("actions/checkout" in str(job)) == (permissions_of(example, name) == {"contents": "read"})


def test_a_missing_permission_is_noticed(server, hub, issue, tmp_path):
    permissions = permissions_of("issue.yml", "darner") | {"issues": "read"}
    Job(server, tmp_path, events.issue_labeled(hub, issue), permissions=permissions).run(mode="publish")
    assert f"POST /repos/{hub.repository}/issues/{issue}/comments" in forbidden(server)


def test_the_doctor_accepts_the_first_workflows_permissions(server, hub, issue, tmp_path):
    job = Job(server, tmp_path, events.workflow_dispatched(hub), permissions=permissions_of("issue.yml", "darner"))
    assert "✅ **permissions.**" in job.run(mode="doctor").summary
    assert (list(hub.issues)[-1], len(hub.pulls)) == (issue, 1)


@slow
@pytest.mark.parametrize("example", ["issue.yml", "resumable.yml"])
def test_a_labelled_issue(play, hub, issue, example):
    assert play(example, "darner", events.issue_labeled(hub, issue)).outcome == "proven"


@slow
def test_the_backlog(play, hub, issue):
    hub.label(issue, "agent")
    assert permissions_of("backlog.yml", "list") == {"issues": "read"}
    event = "schedule", {"schedule": "17 2 * * *", "repository": hub.repository_object()}
    assert play("backlog.yml", "solve", event, matrix={"issue": issue}).outcome == "proven"


@slow
def test_a_typed_task(play, hub, issue):
    assert play("task.yml", "darner", events.workflow_dispatched(hub), inputs={"task": Dial.ISSUE}).outcome == "proven"


@slow
def test_a_ticket(play, hub, jira, issue):
    title, description = Dial.ISSUE.split("\n\n")
    event = events.repository_dispatched(hub, ticket=jira.file("SHOP-7", title, document(description)))
    assert play("jira.yml", "darner", event, env=jira.environ).outcome == "proven"


@slow
def test_split_jobs(play, hub, issue):
    event = events.issue_labeled(hub, issue)
    solved = play("split-jobs.yml", "solve", event)
    assert play("split-jobs.yml", "publish", event, downloads=[(".", solved.artifact)]).outcome == "proven"


@slow
def test_a_matrix(play, server, hub, project):
    project.commit(Shelf.FILES | {".github/darner.yml": Shelf.FILES[".github/darner.yml"] + "workers: 2\n"})
    server.push(project)
    event = events.issue_labeled(hub, hub.open_issue(*Shelf.ISSUE.split("\n\n")))
    script = Shelf.divided({"subtask-1": [calls(Shelf.LEFT, FINISH)], "main": [calls(Shelf.RIGHT, FINISH)]})
    downloads = [(".", play("matrix.yml", "plan", event, script).artifact)]
    part = play("matrix.yml", "part", event, script, downloads=downloads, matrix={"part": "subtask-1"})
    downloads.append(("parts/part-subtask-1", part.artifact))
    assert play("matrix.yml", "combine", event, script, downloads=downloads).outcome == "proven"


@slow
def test_a_team_from_a_command_to_a_review_round(play, hub, issue):
    hub.commit_to("main", {".github/workflows/ci.yml": "on: [pull_request, workflow_dispatch]\njobs: {}\n"})
    unknown = events.issue_commented(hub, issue, "/darner nonsense")
    play("team.yml", "route", unknown)
    assert play("team.yml", "darner", events.issue_labeled(hub, issue)).outcome == "proven"
    assert hub.dispatches == [("ci.yml", f"darner/issue-{issue}")]
    review = events.reviewed(hub, max(hub.pulls), comments=[("dial.dat", 1, "End it with a full stop.")])
    play("team.yml", "route", review)
    finish = call("finish", title="Add a stop", cause="None.", change="A stop.", answers=["Done."])
    script = by_role(coder=[edit("dial.dat", "abc", "abc."), finish])
    assert play("team.yml", "darner", review, script, ref=f"darner/issue-{issue}").outcome == "proven"


@slow
@pytest.mark.parametrize("on_a_pull_request", [False, True])
@pytest.mark.parametrize(
    ("example", "job"),
    [("red-ci-job.yml", "darner"), ("red-ci-step.yml", "test"), ("red-ci-workflow-run.yml", "darner")],
)
def test_red_ci(play, server, project, tmp_path, example, job, on_a_pull_request):
    ci = RedCi(server, project, tmp_path)
    ci.start("python -m unittest", Dial.FILES | {"dial.dat": "abc\n", "test.log": "FAILED (failures=1)\n"})
    (ci.propose if on_a_pull_request else ci.push)({"dial.dat": "abx\n"})
    run = ci.go_red()

    def start(permissions):
        if "workflow_run" in EXAMPLES[example]["on"]:
            return ci.after(run, permissions=permissions)
        return ci.within(run, job, permissions=permissions)

    played = play(example, job, start=start)
    assert played.outcome == "proven", played.log


def test_verify(play, server, hub, project, issue):
    hub.git("branch", "topic", "main")
    hub.commit_to("topic", {"README.md": "# The dial\n"})
    assert play("verify.yml", "verify", events.pull_request_opened(hub, hub.open_pull("topic"))).outcome == "proven"


@slow
def test_stats(server, project, issue):
    ran = project.darner("stats", "--post", str(issue), env=server.environ(permissions_of("stats.yml", "stats")))
    assert (ran.returncode, forbidden(server)) == (0, []), ran.stderr


def test_no_red_ci_example_gives_the_key_to_a_job_on_darners_branch():
    step = next(step for step in EXAMPLES["red-ci-step.yml"]["jobs"]["test"]["steps"] if "/darner@" in str(step))
    for guarded in (step, EXAMPLES["red-ci-job.yml"]["jobs"]["darner"]):
        assert "!startsWith(github.head_ref || github.ref_name, 'darner/')" in guarded["if"]
    assert EXAMPLES["red-ci-workflow-run.yml"]["on"]["workflow_run"]["branches-ignore"] == ["darner/**"]
