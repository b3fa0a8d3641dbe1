import pytest

from agent.domain.result import Outcome
from agent.errors import BadInput
from agent.hosts.jira.client import connect_jira
from agent.publish.status import RunLink
from agent.publish.ticket import Unpublished, comment_on_ticket
from agent.triggers.event import Ignored
from tests.support.github import events
from tests.support.github.results import proven_result
from tests.support.jira import document, person


@pytest.fixture
def send(hub, jira, task_for):
    jira.file("SHOP-7", "The total is too low", document("By one item."))

    def dispatch(ticket="SHOP-7", *, by="maintainer", approve=False, **settings):
        event = events.repository_dispatched(hub, by=by, ticket=ticket, approve=approve)
        return task_for(event, environ=jira.environ, **settings)

    return dispatch


def answer(jira, task, outcome, run="1", **changes):
    result = proven_result(task, outcome=outcome, **changes)
    comment_on_ticket(connect_jira(jira.environ), "SHOP-7", result, b"", RunLink(run), Unpublished())
    return result


def test_a_ticket_becomes_a_task_with_its_open_comments(jira, send):
    jira.moved["OLD-1"] = "SHOP-7"
    answer(jira, send(), Outcome.UNPROVEN)
    answer(jira, send(), Outcome.NEEDS_ANSWERS, run="2", questions=["Which currency?"])
    jira.comment("SHOP-7", document("A customer's address."), visibility={"type": "role", "value": "Staff"})
    jira.comment("SHOP-7", document("Euros."))
    task = send(f"{jira.url}/browse/old-1?x=1")
    assert (task.key, task.ticket, task.body, task.number) == ("jira-SHOP-7", "SHOP-7", "By one item.", None)
    assert [each.author for each in task.comments] == ["Darner", "Reporter"]
    assert "Which currency?" in task.comments[0].text


def test_what_may_not_be_read_is_not_asked_for(jira, send):
    with pytest.raises(Ignored, match="no write access"):
        send(by="triager")
    for ticket in ("../myself", "SHOP-7/comment", "", None, {"key": "SHOP-7"}):
        with pytest.raises(BadInput, match="not the key"):
            send(ticket)
    with pytest.raises(BadInput, match="none of the `jira_projects`"):
        send(jira_projects=["WEB"])
    assert jira.requests == []
    jira.tickets["SHOP-7"]["status"] = "Done"
    with pytest.raises(Ignored, match="is Done"):
        send(jira_projects=["shop"])


def test_labels_only_hold_back_and_only_darners_own_plan_is_approved(jira, send):
    jira.tickets["SHOP-7"]["labels"] = ["agent:pr"]
    task = send(rollout="plan")
    assert task.rollout == "plan"
    planned = answer(jira, task, Outcome.PLANNED)
    assert (send().plan, send(approve=True).plan) == (None, planned.plan)
    jira.comments["SHOP-7"][0]["updateAuthor"] = person("Admin")
    with pytest.raises(BadInput, match="No plan"):
        send(approve=True)
