"""A fix is offered to the pull request itself, and `/darner apply` takes it. GitHub is a fake."""

import pytest

from agent.domain.task import Offer
from agent.publish.marker import Marker
from tests.support.github import events
from tests.support.github.description import Description
from tests.support.github.hub import ACTIONS_BOT, READ_ONLY
from tests.support.github.workflow import Job
from tests.support.messages import MessagesServer
from tests.support.red_ci import RedCi, using
from tests.support.scripts import Dial


@pytest.fixture
def ci(server, project, tmp_path):
    red = RedCi(server, project, tmp_path)
    red.start("! grep -n TODO notes.txt", {"notes.txt": "one\n"})
    red.propose({"notes.txt": "one\nTODO\n"})
    return red


def command(ci, **more):
    return events.issue_commented(ci.hub, ci.number, "/darner apply", **more)


def offer(ci, *, author=ACTIONS_BOT, **changed):
    """Darner's comment, as a run that proved a fix leaves it."""
    parent = ci.hub.branches()["topic"]
    ci.hub.git("branch", "darner/red-ci-topic", parent)
    commit = ci.hub.commit_to("darner/red-ci-topic", {"notes.txt": "one\ndone\n"})
    made = Offer(parent=parent, commit=commit, tree=ci.hub.git("rev-parse", f"{commit}^{{tree}}"))
    marker = Marker(run="earlier", outcome="proven", offer=made.model_copy(update=changed))
    return ci.hub.comment(ci.number, marker.heading("A fix."), author=author)


@pytest.mark.slow
def test_a_fix_is_suggested_once_and_applied_on_command_by_the_job_that_may_write(ci):
    run = ci.go_red()
    job = ci.after(run)
    for _ in range(2):
        job.run(fix_command="sed -i s/TODO/done/ notes.txt")
    (suggestion,) = ci.hub.review_comments[ci.number]
    assert (suggestion["line"], suggestion["body"].partition("\n\n")[0]) == (2, "```suggestion\ndone\n```")
    assert "proven only as a whole" in suggestion["body"]
    assert "`/darner apply`" in ci.comment
    posted = [each for each in ci.server.writes() if each.path.endswith("/reviews")]
    assert [fault for request in posted for fault in Description().faults(request)] == []

    event, before = command(ci), ci.hub.branches()
    solving = Job(ci.server, ci.folder, event, permissions=READ_ONLY, run_id=2)
    assert solving.run(mode="route").outputs["ref"] == before["main"]
    solving.run(mode="solve")
    assert ci.hub.branches() == before
    step = Job(ci.server, ci.folder, event, run_id=2).run(mode="publish", result_folder=solving.result_folder)
    assert (step.exit_code, step.outputs["outcome"]) == (0, "applied"), step.log
    assert ci.hub.branches() == before | {"topic": before[ci.fixes[0]["head"]["ref"]]}


@pytest.mark.slow
def test_words_on_a_persons_pull_request_give_a_proven_change_that_is_offered_in_the_same_way(
    server, project, tmp_path
):
    ci = RedCi(server, project, tmp_path)
    ci.start("true", Dial.FILES)
    head = ci.propose({"notes.txt": "one\n"})
    asked = events.issue_commented(ci.hub, ci.number, "/darner make test_ends_with_c pass")
    with MessagesServer(Dial.script()) as model:
        step = Job(server, tmp_path, asked, ref="topic").run(**using(model), independent_tests="false")
    assert (step.outputs["outcome"], ci.hub.resolve("topic")) == ("proven", head), step.log
    assert "`/darner apply`" in ci.hub.comments_on(ci.number)[-1]["body"]
    step = Job(server, tmp_path, command(ci), run_id=2).run()
    assert (step.outputs["outcome"], ci.hub.resolve("topic^")) == ("applied", head), step.log
    assert ci.hub.git("show", "topic:dial.dat") == "abc"


def test_the_command_fast_forwards_the_branch_once(ci):
    offer(ci)
    outcomes = [Job(ci.server, ci.folder, command(ci), run_id=run).run().outputs["outcome"] for run in (1, 2)]
    assert (outcomes, ci.hub.git("show", "topic:notes.txt")) == (["applied", "skipped"], "one\ndone")
    assert "has this fix already" in ci.hub.comments_on(ci.number)[-1]["body"]


def by_a_reader(ci):
    offer(ci)
    return command(ci, by="reporter")


def posing_as_darner(ci):
    offer(ci, author="maintainer")


def edited(ci):
    comment = offer(ci)
    ci.hub.edit_comment(comment, comment["body"], by="maintainer")


def offered_later(ci):
    event = command(ci)
    offer(ci)
    return event


def moved_on(ci):
    offer(ci)
    ci.hub.commit_to("topic", {"more": ""})


def another_tree(ci):
    offer(ci, tree="0" * 40)


def closed(ci):
    offer(ci)
    ci.hub.close(ci.number)


def from_the_default_branch(ci):
    offer(ci)
    ci.hub.default_branch = "topic"


@pytest.mark.parametrize(
    ("situation", "words"),
    [
        (by_a_reader, "has no write access"),
        (posing_as_darner, "offered no fix"),
        (edited, "has been edited"),
        (offered_later, "newer than this command"),
        (moved_on, "no longer at that commit"),
        (another_tree, "not the tested change"),
        (closed, "is closed"),
        (from_the_default_branch, "never pushes"),
    ],
)
def test_anything_else_is_refused(ci, situation, words):
    event, before = situation(ci) or command(ci), ci.hub.branches()
    step = Job(ci.server, ci.folder, event).run()
    assert (step.outputs["outcome"], words in step.summary, ci.hub.branches()) == ("skipped", True, before)
