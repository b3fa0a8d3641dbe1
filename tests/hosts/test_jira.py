import re
from dataclasses import replace

import pytest

from agent.domain.plan import FailedAttempt
from agent.domain.result import Outcome
from agent.errors import BadInput, BadSettings, ServiceFailed
from agent.hosts.jira.client import Jira, connect_jira
from agent.hosts.jira.formats import Block, as_text, as_wiki
from agent.publish.status import RunLink
from agent.publish.ticket import Unpublished, comment_on_ticket
from tests.support.github.results import proven_result
from tests.support.jira import document, paragraph

CLOUD, DATA_CENTER = {}, {"JIRA_USER_EMAIL": ""}


@pytest.fixture(autouse=True)
def key(jira):
    return jira.file("SHOP-7", "The total is too low")


def client(jira, **environ):
    return Jira(replace(connect_jira(jira.environ | environ).connection, pauses=(0, 0)))


def node(kind, *content, **attrs):
    return {"type": kind, "attrs": attrs, "content": list(content)}


def text(words, *marks):
    return {"type": "text", "text": words, "marks": list(marks)}


def test_a_document_reads_as_markdown():
    inline = [
        node("mention", text="@Ada"),
        text(" see "),
        text("this", node("link", href="https://example.invalid")),
        node("hardBreak"),
        text("total()", node("code")),
        text(" not that", node("strike")),
        node("date", timestamp="86400000"),
    ]
    inner = node("orderedList", node("listItem", paragraph("inner")))
    body = document(
        node("paragraph", *inline),
        node("bulletList", node("listItem", paragraph("outer"), inner)),
        node("codeBlock", text("a = 1\nb = 2"), language="python"),
        node("table", node("tableRow", node("tableHeader", paragraph("in")), node("tableCell", paragraph("out")))),
        node("taskList", node("taskItem", text("tested"), state="DONE")),
        node("mediaSingle", node("media", alt="screen.png")),
        node("somethingNew", paragraph("kept"), title="More"),
        {"type": "paragraph"},
    )
    assert as_text(body).split("\n\n") == [
        "@Ada see [this](https://example.invalid)\n`total()`~~ not that~~1970-01-02",
        "- outer\n  1. inner",
        "```python\na = 1\nb = 2\n```",
        "| in | out |",
        "- [x] tested",
        "(An attachment that Darner cannot read: screen.png)",
        "More",
        "kept",
    ]


def test_text_stays_text_in_wiki_markup():
    blocks = [Block("paragraph", "h1. [~admin] !x.png! {html}\n* y"), Block("code", "a{NoFormat}[~admin]")]
    first, code = as_wiki(blocks).split("\n\n")
    assert not re.search(r"[][!{}*~]|h1\.", first)
    assert code.lower().count("{noformat}") == 2


@pytest.mark.parametrize("edition", [CLOUD, DATA_CENTER])
def test_a_run_has_one_comment_that_fits_and_holds_no_secret(jira, key, edition):
    for number in range(7):
        jira.comment(key, f"Remark {number}")
    noise = f'{jira.token} "*-' * 500
    failures = [FailedAttempt(change=noise, error=noise, outcome="unproven")] * 12
    result = proven_result(outcome=Outcome.UNPROVEN, message="No proof.", failures=failures, questions=[noise] * 12)
    jira.fail("lost", on="POST")
    for _ in range(2):
        comment_on_ticket(client(jira, **edition), key, result, b'"\n' * 50_000, RunLink("1"), Unpublished())
    assert ["could not prove" in each for each in jira.said(key)] == [True]
    assert jira.token[:20] not in str(jira.requests)


def test_a_ticket_is_moved_once_by_either_name(jira, key):
    with pytest.raises(BadSettings, match="are: Ask for review, Finish"):
        client(jira).move(key, "Review")
    jira.fail("lost", on="POST")
    for name in ("ask for review", "In Review"):
        client(jira).move(key, name)
    assert (jira.tickets[key]["status"], [each.method for each in jira.requests].count("POST")) == ("In Review", 1)


@pytest.mark.parametrize("fault", ["5xx", "429", "html", "lost"])
def test_faults_pass_or_are_named(jira, key, fault):
    jira.fail(fault, times=5)
    with pytest.raises(ServiceFailed, match="Could not read the ticket SHOP-7: Jira at"):
        client(jira).ticket(key)
    assert client(jira).ticket(key).summary == "The total is too low"


def test_behind_the_gateway_links_lead_to_the_site(jira, key):
    assert client(jira, JIRA_BASE_URL=f"{jira.url}/ex/jira/1234/").ticket(key).url == f"{jira.url}/browse/SHOP-7"


@pytest.mark.parametrize(
    ("environ", "ticket", "message"),
    [
        ({"JIRA_API_TOKEN": ""}, "SHOP-7", "set JIRA_BASE_URL and JIRA_API_TOKEN"),
        ({"JIRA_API_TOKEN": "wrong"}, "SHOP-7", "wrong or has expired"),
        ({"JIRA_API_TOKEN": "two words"}, "SHOP-7", "is not a token"),
        ({"JIRA_BASE_URL": "shop"}, "SHOP-7", "must be an address"),
        ({}, "SHOP-8", "Issue does not exist"),
    ],
)
def test_mistakes_are_named(jira, environ, ticket, message):
    with pytest.raises(BadInput, match=message):
        client(jira, **environ).ticket(ticket)


@pytest.mark.parametrize("expands", [True, False])
def test_the_state_of_a_comment_is_read_whether_or_not_the_list_has_it(jira, key, expands):
    jira.expands = expands
    client(jira).write_comment(key, [Block("paragraph", "A plan")], {"step": 1})
    assert [comment.state for comment in client(jira).comments(key)] == [{"step": 1}]
    assert {"key": "sd.public.comment", "value": {"internal": True}} in jira.comments[key][0]["properties"]
