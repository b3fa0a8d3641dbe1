"""What is gathered about a red run before anything is run."""

import pytest

from agent.config.settings import Settings
from agent.triggers.dispatch import find_task
from agent.triggers.event import Event, TriggerContext
from agent.triggers.red_ci.reports import log_on_disk
from agent.workspace.repository import open_repository
from tests.support.github.areas.actions import add_artifact, add_job, add_run
from tests.support.red_ci import RedCi, job_log


def report(name):
    return f'<testsuite><testcase classname="a" name="{name}"><failure message="no"/></testcase></testsuite>'.encode()


@pytest.fixture
def ci(server, project, tmp_path):
    return RedCi(server, project, tmp_path)


def red_run(ci, github, run):
    with open_repository(ci.project.root) as repo:
        event = Event("workflow_run", {"workflow_run": run})
        return find_task(TriggerContext(event, "", github, repo, Settings(), "main")).red_run


def test_reports_come_from_this_attempts_artifacts_however_they_were_packed(ci, github):
    ci.start("pytest", {})
    run = add_run(ci.hub, "main")
    add_artifact(ci.hub, run, "earlier-attempt", {"junit.xml": report("stale")})
    add_job(ci.hub, run, "test (one)", "Check")
    add_artifact(ci.hub, run, "zipped", {"a/junit.xml": report("both"), "b.xml": report("cut")[:-5], "c.xml": b"<a/>"})
    add_artifact(ci.hub, run, "bare", report("both").decode().encode("utf-16"))
    add_artifact(ci.hub, run, "wheel", b"\0\1\2")
    add_artifact(ci.hub, run, "darner", {"junit.xml": report("own")})
    damaged = add_artifact(ci.hub, run, "damaged", {"junit.xml": report("lost")})["id"]
    ci.state.files[damaged] = ci.state.files[damaged][:45] + b"\xff" * 9 + ci.state.files[damaged][54:]

    red = red_run(ci, github, run)
    assert sorted(failure.name for failure in red.failures) == ["both", "cut"]
    assert all(words in " ".join(red.notes) for words in ("damaged cannot be unpacked", "cut off", "the log of job"))


@pytest.mark.parametrize(("echoed", "command"), [("pytest tests/a", "pytest tests/a"), ("pytest --key ***", None)])
def test_an_expression_that_cannot_be_resolved_is_named_and_the_log_may_supply_it(ci, github, echoed, command):
    ci.start("pytest ${{ needs.plan.outputs.part }}", {})
    run = add_run(ci.hub, "main")
    add_job(ci.hub, run, "test (two)", "Check", job_log(echoed, "1 failed"))
    red = red_run(ci, github, run)
    (step,) = red.steps
    assert (step.check and step.check.command) == command
    assert "cannot resolve ${{ needs.plan.outputs.part }}" in " ".join([step.obstacle, *red.notes])


def test_a_log_file_is_not_followed_out_of_the_workspace(tmp_path):
    (tmp_path / "outside").write_text("error: canary")
    (workspace := tmp_path / "work").mkdir()
    (workspace / "test.log").symlink_to(tmp_path / "outside")
    notes = []
    assert [log_on_disk(path, workspace, {}, notes) for path in ("test.log", "../outside", "absent")] == [None] * 3
    assert len(notes) == 3
    assert "canary" in log_on_disk(str(tmp_path / "outside"), workspace, {"RUNNER_TEMP": str(tmp_path)}, notes).text
