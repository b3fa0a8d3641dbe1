import socket
import time

import pytest

from agent.errors import BadSettings
from agent.hosts.github.checks import CheckRun
from agent.hosts.github.client import connect_github, repository_of
from agent.hosts.github.connection import RetryPolicy
from agent.hosts.github.errors import BadToken, NotPermitted, RateLimited, Unreachable
from tests.support.github.faults import AFTER_SUCCESS, PASSING, REFUSALS
from tests.support.github.fixtures import NO_WAITING
from tests.support.github.hub import READ_ONLY
from tests.support.github.routing import Reply

NAMED = {"GH_TOKEN": "a-token", "GITHUB_REPOSITORY": "acme/shop"}


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("https://github.com/acme/shop", "acme/shop"),
        ("https://user:secret@git.example.com:8443/acme/shop.js.git/\n", "acme/shop.js"),
        ("git@github.com:acme/shop.git", "acme/shop"),
        ("ssh://git@github.com:22/acme/shop.git", "acme/shop"),
        ("/srv/acme/shop.git", None),
        ("file:///acme/shop", None),
    ],
)
def test_repository_of_a_remote(remote, name):
    assert repository_of(remote) == name


@pytest.mark.parametrize(
    ("server_url", "api_url"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://git.example.com", "https://git.example.com/api/v3"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
    ],
)
def test_either_address_gives_the_other(server_url, api_url):
    assert connect_github(NAMED | {"GITHUB_SERVER_URL": server_url + "/"}).connection.api_url == api_url
    assert connect_github(NAMED | {"GITHUB_API_URL": api_url}).url == f"{server_url}/acme/shop"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"GH_TOKEN": " "}, "no GitHub token"),
        ({"GH_TOKEN": "two\nlines"}, "not a token"),
        ({"GITHUB_REPOSITORY": "shop"}, "owner/name"),
        ({"GITHUB_API_URL": "git.example.com"}, "GITHUB_API_URL"),
        ({"GITHUB_API_URL": "https://git.example.com:port"}, "GITHUB_API_URL"),
    ],
)
def test_a_wrong_environment_is_named(change, message):
    with pytest.raises(BadSettings, match=message):
        connect_github(NAMED | change)


def test_lists_are_read_to_their_last_page(github, hub):
    number = hub.open_issue("Busy")
    for index in range(230):
        hub.comment(number, str(index))
    assert [comment.body for comment in github.issues.comments(number)] == [str(index) for index in range(230)]


@pytest.mark.parametrize("fault", PASSING)
def test_a_comment_is_posted_once_whatever_goes_wrong(server, hub, fault):
    github = connect_github(server.environ(), patience=RetryPolicy(timeout=1, pauses=(0,) * 5))
    number = hub.open_issue("Flaky")
    server.fail(fault, on="POST")
    comment = github.issues.add_comment(number, "Hello\n")
    assert [each["id"] for each in hub.comments] == [comment.id]


def test_a_failing_search_for_the_lost_comment_does_not_post_it_again(server, github, hub):
    number = hub.open_issue("Flaky")
    server.fail("lost", on="POST")
    server.fail("5xx", on="GET", times=2)
    github.issues.add_comment(number, "Hello")
    assert len(hub.comments) == 1


def test_a_strangers_copy_is_not_taken_for_the_lost_comment(server, github, hub):
    number = hub.open_issue("Flaky")
    hub.comment(number, "Hello", author="stranger")
    server.fail("5xx", on="/comments")
    assert github.issues.add_comment(number, "Hello").author == "github-actions[bot]"


@pytest.mark.parametrize("fault", AFTER_SUCCESS)
def test_a_check_is_made_once_when_its_answer_is_lost(server, github, hub, repo, fault):
    github.checks.create(CheckRun("Darner", repo.resolve("HEAD"), "earlier", False, "No", "No.", []))
    server.fail(fault, on="POST")
    url = github.checks.create(CheckRun("Darner", repo.resolve("HEAD"), "now", True, "Yes", "Yes.", []))
    assert [check["conclusion"] for check in hub.checks] == ["failure", "success"]
    assert url == hub.checks[1]["html_url"]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [({"Retry-After": "17"}, 17), ({}, 60), ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, 0)],
)
def test_a_rate_limit_is_waited_out(server, github, monkeypatch, headers, wait):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setitem(REFUSALS, "429", Reply(429, {"message": "Slow down"}, headers))
    server.fail("429")
    assert github.git.default_branch() == "main"
    assert waits == [wait]


def test_a_long_rate_limit_is_not_waited_for(server, github):
    server.fail("primary_limit")
    with pytest.raises(RateLimited, match="Try again after 00:00 UTC"):
        github.git.default_branch()
    assert len(server.requests) == 1


def test_a_lasting_outage_names_what_could_not_be_done(server, github):
    server.fail("5xx", times=99)
    with pytest.raises(Unreachable, match=r"Could not read issue 1: .* answered 502"):
        github.issues.get(1)
    assert len(server.requests) == 4


def test_a_closed_port_is_unreachable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environ = NAMED | {"GITHUB_API_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        with pytest.raises(Unreachable, match="could not be reached"):
            connect_github(environ, patience=NO_WAITING).git.default_branch()


def test_a_proxys_page_is_not_taken_for_an_answer(server, github, monkeypatch):
    monkeypatch.setitem(REFUSALS, "5xx", Reply(200, b"<html>Please sign in</html>"))
    server.fail("5xx", times=99)
    for read in (github.git.default_branch, lambda: github.issues.get(1), lambda: github.issues.comments(1)):
        with pytest.raises(Unreachable, match="unreadable"):
            read()


def test_a_wrong_token_is_bad_input(server):
    with pytest.raises(BadToken, match="wrong or has expired"):
        connect_github(server.environ() | {"GITHUB_TOKEN": "stale"}).git.default_branch()


def test_a_missing_permission_is_named(server, hub):
    with pytest.raises(NotPermitted, match="`issues: write`"):
        connect_github(server.environ(READ_ONLY)).issues.add_comment(hub.open_issue("Quiet"), "Hello")


def test_sent_text_is_redacted(github, hub):
    github.issues.add_comment(hub.open_issue("Leak"), f"It is {github.connection.token}.")
    assert hub.comments[0]["body"] == "It is [REDACTED]."


@pytest.mark.parametrize(
    ("login", "may"), [("maintainer", True), ("triager", False), ("stranger", False), ("some-app[bot]", False)]
)
def test_write_access(github, login, may):
    assert github.accounts.can_write(login) is may
