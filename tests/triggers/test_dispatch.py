import pytest

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.errors import BadInput
from agent.publish.marker import Marker
from agent.triggers.event import Ignored
from agent.triggers.issue import task_from_issue
from tests.support.github import events
from tests.support.github.hub import ACTIONS_BOT


def test_the_label_makes_a_task_of_the_issue(hub, repo, number, task_for):
    hub.comment(number, "Here too.", author="other")
    task = task_for(events.issue_labeled(hub, number, "Agent"))
    assert (task.key, task.title, task.body, task.number) == ("issue-1", "The total is too low", "By one item.", 1)
    assert [(comment.author, comment.text) for comment in task.comments] == [("other", "Here too.")]
    assert (task.start, task.target, task.kind) == (repo.resolve("HEAD"), "main", None)


def test_text_counts_as_it_stood_when_labelled(hub, number, task_for):
    hub.comment(number, "Seen")
    edited = hub.comment(number, "Harmless")
    event = events.issue_labeled(hub, number)
    hub.issues[number].update(title="Changed", body="Changed")
    hub.edit_comment(edited, "Changed")
    hub.comment(number, "Added")
    hub.label(number, "agent", by="triager")
    task = task_for(event)
    assert [task.title, task.body, *(each.text for each in task.comments)] == [
        "The total is too low",
        "By one item.",
        "Seen",
    ]


def test_darners_questions_are_kept_and_its_reports_are_not(hub, number, task_for):
    for outcome in (Outcome.NEEDS_ANSWERS, Outcome.UNPROVEN):
        hub.comment(number, Marker(run="1", outcome=outcome).heading(outcome), author=ACTIONS_BOT)
    assert [each.text for each in task_for(events.issue_labeled(hub, number)).comments] == ["needs_answers"]


@pytest.mark.parametrize(
    ("sender", "why"), [("triager", "no write access"), ("reporter", "no write access"), ("app[bot]", "allowed_bots")]
)
@pytest.mark.parametrize("text", ["", "Do it"])
def test_others_cannot_start_a_run(hub, number, task_for, sender, why, text):
    with pytest.raises(Ignored, match=why):
        task_for(events.issue_labeled(hub, number, by=sender), text, allowed_bots=["reporter", "other[bot]"])


@pytest.mark.parametrize("name", ["app[bot]", "App"])
def test_a_named_bot_can(hub, number, task_for, name):
    assert task_for(events.issue_labeled(hub, number, by="app[bot]"), allowed_bots=[name]).number == number


def test_other_labels_and_events_cost_no_request(server, hub, number, task_for):
    for event in (events.issue_labeled(hub, number, "agent"), events.workflow_dispatched(hub)):
        with pytest.raises(Ignored, match="asks nothing"):
            task_for(event, label="darner")
    assert server.requests == []


def test_a_closed_issue_is_left_alone(hub, number, task_for):
    hub.close(number)
    with pytest.raises(Ignored, match="closed"):
        task_for(events.issue_labeled(hub, number))


@pytest.mark.parametrize(("by", "kind"), [("maintainer", "refactor"), ("triager", None)])
def test_a_writers_label_picks_the_kind_of_proof(hub, number, task_for, by, kind):
    hub.label(number, "agent:refactor", by=by)
    assert task_for(events.issue_labeled(hub, number)).kind == kind


def test_the_task_input_works_on_any_event(hub, number, task_for):
    dispatched = task_for(events.workflow_dispatched(hub), "Round totals")
    commented = task_for(events.issue_commented(hub, number, "Please"), "Round totals")
    assert task_for(("schedule", {"schedule": "0 3 * * *"}), "Round totals") == dispatched
    assert (dispatched.title, dispatched.number, commented.number) == ("Round totals", None, number)
    assert commented.key != dispatched.key


def test_on_a_pull_request_the_task_starts_at_its_head(hub, task_for):
    hub.git("branch", "feature/AB#1992-x", "main")
    task = task_for(events.pull_request_opened(hub, hub.open_pull("feature/AB#1992-x")), "Add tests")
    assert (task.start, task.target, task.number) == (hub.resolve("main"), "feature/AB#1992-x", 1)


@pytest.mark.parametrize(("branch", "fork", "why"), [("theirs", True, "fork"), ("darner/issue-9", False, "loop")])
def test_forks_and_darners_own_pull_requests_get_no_task(hub, task_for, branch, fork, why):
    hub.git("branch", branch, "main")
    with pytest.raises(Ignored, match=why):
        task_for(events.pull_request_opened(hub, hub.open_pull(branch, fork=fork)), "Add tests")


def test_a_damaged_payload_is_named(task_for):
    with pytest.raises(BadInput, match="no readable `label`"):
        task_for(("issues", {"action": "labeled"}))


def test_an_issue_by_number(github, hub, repo, number):
    hub.comment(number, "Later")
    assert task_from_issue(github, repo, number, Settings()).comments[0].text == "Later"
    with pytest.raises(BadInput, match="read issue 99"):
        task_from_issue(github, repo, 99, Settings())
    with pytest.raises(BadInput, match="is a pull request"):
        task_from_issue(github, repo, hub.open_pull("main"), Settings())
