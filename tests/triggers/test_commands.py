import pytest

from agent.domain.plan import FailedAttempt
from agent.errors import BadInput
from agent.publish.marker import Marker
from agent.triggers.commands import CommentCommand, read_command
from agent.triggers.event import Declined, Ignored
from tests.support.github import events
from tests.support.github.results import proven_result, reported, task_at

PLAN = proven_result().plan
FAILURE = FailedAttempt(change="Add one", error="Off by two", outcome="unproven")
SCHEDULE = ("schedule", {})


@pytest.mark.parametrize(
    ("body", "verb", "words"),
    [
        ("/darner", "do", ""),
        ("\ufeff  /Darner Stop.\r\n", "stop", ""),
        ("/darner stop using floats", "do", "stop using floats"),
        ("/darner approve only step 1", "do", "approve only step 1"),
        ("/darner approve\r\n\r\nThanks!", "approve", "Thanks!"),
        ("/darner: explain why?", "explain", "why?"),
        ("/darner plan-b is better", "do", "plan-b is better"),
        ("/darner\nuse cents\nthroughout", "do", "use cents\nthroughout"),
    ],
)
def test_commands_as_people_type_them(body, verb, words):
    assert read_command(body) == CommentCommand(verb, words)


@pytest.mark.parametrize(
    "body", [None, "", "> /darner approve", "Try\n/darner stop", "/darners", "/darner/x", "`/darner`"]
)
def test_a_mention_of_a_command_is_none(body):
    assert read_command(body) is None


@pytest.fixture
def say(hub, number, task_for):
    return lambda body, by="maintainer", **more: task_for(events.issue_commented(hub, number, body, by=by), **more)


def test_commands_on_an_issue(hub, say):
    assert [say(f"/darner {words}").rollout for words in ("", "explain", "plan")] == ["pr", "explain", "plan"]
    assert say("/darner look at rounding").comments[-1].text == "/darner look at rounding"
    for body, by, why in [
        ("stop", "maintainer", "by itself"),
        ("waive 0 x", "maintainer", "re-run"),
        ("", "triager", "access"),
    ]:
        with pytest.raises(Ignored, match=why):
            say(f"/darner {body}", by)
    hub.close(1)
    with pytest.raises(Declined, match="closed"):
        say("/darner retry")


def test_a_retry_knows_the_failures_and_plans_afresh(hub, say):
    reported(hub, "unproven", failures=[FAILURE])
    task = say("/darner retry")
    assert (task.failures, task.plan, task.rollout) == ([FAILURE], None, "pr")


def test_only_approval_carries_a_waiting_plan_out(hub, say):
    reported(hub, "planned", task_at(rollout="plan"))
    reported(hub, "explained")
    amended = say("/darner approve but keep the slice")
    assert (amended.plan, amended.rollout) == (None, "plan")
    assert say("/darner approve", rollout="shadow").model_dump(include={"plan", "rollout"}) == {
        "plan": PLAN.model_dump(),
        "rollout": "plan",
    }


def test_a_plan_counts_only_as_darner_wrote_it(hub, number, say, task_for):
    def refused():
        with pytest.raises(Declined, match="No plan"):
            say("/darner approve")

    reported(hub, "planned", author="maintainer")
    refused()
    comment = reported(hub, "planned")
    hub.edit_comment(comment, comment["body"] + " A note.", by="maintainer")
    assert say("/darner approve").plan == PLAN
    hub.edit_comment(comment, comment["body"].replace("Sum them all", "Delete them"), by="other-app[bot]")
    refused()
    later = reported(hub, "planned")
    later["body"] = later["body"].replace('"format":1', '"format":2')
    refused()
    reported(hub, "planned"), reported(hub, "unproven")
    refused()

    unfinished = reported(hub, "planned")
    early = events.issue_commented(hub, number, "/darner approve")
    hub.edit_comment(unfinished, unfinished["body"])
    with pytest.raises(Declined, match="No plan"):
        task_for(early)


def test_the_plan_of_a_task_input_is_approved_with_its_own_task(hub, say):
    reported(hub, "planned", task_at(key="task-x", origin="text", body="Round totals", rollout="plan"))
    task = say("/darner approve")
    assert (task.key, task.body, task.plan) == ("task-x", "Round totals", PLAN)


def test_an_answer_restarts_the_task_once(hub, number, say, task_for):
    with pytest.raises(Ignored, match="no open question"):
        say("Any news?")
    reported(hub, "needs_answers", task_at(rollout="explain"), plan=None)
    answers = [events.issue_commented(hub, number, body) for body in ("In euros.", "And cents.")]
    task = task_for(answers[0])
    assert ([each.text for each in task.comments[1:]], task.rollout) == (
        ["It ended as needs_answers.", "In euros."],
        "explain",
    )
    reported(hub, "unproven", run="5")
    assert task_for(answers[0], environ={"GITHUB_RUN_ID": "5"}) == task
    with pytest.raises(Ignored, match="earlier answer"):
        task_for(answers[1])


def test_the_author_may_answer_only_by_leave_and_up_to_a_plan(hub, say):
    reported(hub, "needs_answers")
    for by, allowed in [("reporter", False), ("stranger", True)]:
        with pytest.raises(Ignored, match="no write access"):
            say("In euros.", by, author_may_answer=allowed)
    assert say("In euros.", "reporter", author_may_answer=True).rollout == "plan"
    for _ in range(3):
        reported(hub, "needs_answers")
    with pytest.raises(Ignored, match="no write access"):
        say("Again.", "reporter", author_may_answer=True)


def test_darner_does_not_answer_itself(hub, say):
    reported(hub, "needs_answers")
    with pytest.raises(Ignored, match="asks nothing"):
        say(Marker(run="1", outcome="running").heading("Working"))


@pytest.mark.parametrize(
    ("label", "by", "default", "rollout"),
    [
        ("agent:plan", "triager", "pr", "plan"),
        ("Security", "triager", "pr", "explain"),
        ("agent:pr", "maintainer", "shadow", "pr"),
        ("agent:pr", "triager", "shadow", "shadow"),
    ],
)
def test_any_label_can_hold_back_and_only_a_writers_can_let_go(hub, number, task_for, label, by, default, rollout):
    hub.label(number, label, by=by)
    task = task_for(events.issue_labeled(hub, number), rollout=default, rollout_labels={"security": "explain"})
    assert task.rollout_for(["shop.py"]) == rollout


def test_the_backlog_takes_an_issue_as_it_was_labelled(hub, number, task_for):
    def refused(why):
        with pytest.raises(Ignored, match=why):
            task_for(SCHEDULE, issue="1")

    refused("does not have the label")
    hub.label(number, "agent", by="triager")
    refused("not applied by someone with write access")
    hub.label(number, "agent")
    hub.comment(number, "Later")
    reported(hub, "failed")
    assert task_for(SCHEDULE, issue="#1").comments == []
    reported(hub, "unproven")
    refused("has answered")
    hub.label(number, "agent"), hub.comment(number, "/darner stop", author="maintainer")
    refused("was stopped")
    hub.label(number, "agent"), hub.edit_comment(hub.issues[number], "Do something else.")
    refused("was edited")
    hub.label(number, "agent")
    hub.label_events.append((number, {"event": "renamed", "actor": hub.user("reporter"), "created_at": hub.now()}))
    refused("was edited")
    with pytest.raises(BadInput, match="number of an issue"):
        task_for(SCHEDULE, issue="all")
