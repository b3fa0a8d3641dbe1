"""The fake is only worth as much as it resembles GitHub."""

import subprocess

import pytest

from agent.config.settings import Settings
from agent.hosts.github.checks import Annotation, CheckRun
from agent.hosts.github.client import dispatch_workflow
from agent.hosts.github.dependencies import reported_dependencies
from agent.hosts.github.issues import EDITS_QUERY
from agent.hosts.github.pulls import THREADS_QUERY
from agent.hosts.github.records import Account, Issue, IssueComment, Label, PullRequest, PullReview, ReviewComment
from agent.publish.publisher import publish
from agent.publish.spending import within_daily_cap
from agent.publish.status import RunLink, StatusComment
from agent.triggers.dispatch import find_task
from agent.triggers.event import Event, TriggerContext
from tests.support.github import events
from tests.support.github.areas.dependencies import added_package
from tests.support.github.description import Description, graphql_faults, paths_in, published
from tests.support.github.hub import READ_ONLY
from tests.support.github.results import FIX, save_proven
from tests.support.github.server import AREAS


def test_the_remote_checks_the_token(hub, project, repo):
    def git(token, command, *arguments):
        url = hub.web.replace("://", f"://x-access-token:{token}@") + ".git"
        options = ["-c", "credential.helper=", "-c", "core.askPass=true"]
        return subprocess.run(["git", *options, command, url, *arguments], cwd=project.root, capture_output=True)

    assert git("wrong", "fetch").returncode != 0
    assert git(hub.token(READ_ONLY), "fetch", "main").returncode == 0
    assert git(hub.token(READ_ONLY), "push", "main:other").returncode != 0
    assert git(hub.token(), "push", "main:other").returncode == 0
    assert set(hub.branches()) == {"main", "other"}


@pytest.mark.slow
def test_routes_requests_and_replies_fit_githubs_description(server, github, hub, repo, folder):
    description = Description()
    number = hub.open_issue("The total is too low")
    hub.label(number, "agent")
    result = save_proven(folder, repo, FIX | {"logo.png": b"\0\xff", "README.md": None})
    status = StatusComment(github, result.task, RunLink())
    status.start(2)
    for _ in range(2):
        publish(github, repo, folder, Settings(), status=status)
    within_daily_cap(github, Settings(max_daily_cost_usd=5), "run")
    github.issues.get(number), github.issues.labellings(number), github.accounts.can_write("maintainer")
    hub.edit_comment(hub.issues[number], "Edited"), github.issues.edits(github.issues.get(number))
    review = events.reviewed(hub, 2, body="No.", comments=[("shop.py", 2, "Round it.")])
    task = find_task(TriggerContext(Event(*review), "", github, repo, Settings(), "main"))
    save_proven(folder, repo, {"more.txt": b"1\n"}, task=task)
    assert publish(github, repo, folder, Settings()).warnings == []
    hub.merge(2), github.pulls.closed(1), github.pulls.files(2, 9), github.issues.renamings(number)
    hub.commit_to("main", {".github/workflows/ci.yml": "on: workflow_dispatch"})
    dispatch_workflow(github, "ci.yml", "main")
    github.git.head(github.git.default_branch())
    hub.dependency_changes = [added_package("left-pad", "1.0", "GHSA-1")]
    assert reported_dependencies(github, "main", "main")
    server.fail("lost", on="check-runs")
    annotation = Annotation("shop.py", 1, "failure", "tamper/x", "Weaker.")
    github.checks.create(CheckRun("Darner", result.task.start, "id", False, "No", "No.", [annotation]))

    rest = [request for request in server.requests if request.path != "/graphql"]
    assert [fault for request in rest for fault in description.faults(request)] == []
    routes = [route for area in AREAS for route in area.routes if route.template != "/graphql"]
    assert [route.template for route in routes if not description.operation(route)] == []


@pytest.mark.slow
def test_the_check_against_the_description_can_fail(server, github, hub):
    github.issues.add_comment(hub.open_issue("Typo"), "Hello")
    request = server.requests[-1]
    request.data, request.query, request.reply.body = b"{}", {"colour": "red"}, {"id": "1", "made_up": 1}
    faults = "\n".join(Description().faults(request))
    assert all(word in faults for word in ("'body' is a required", "colour", "made_up", "not of type 'integer'"))


@pytest.mark.slow
def test_payloads_have_only_what_githubs_examples_have(hub, repo):
    number = hub.open_issue("The total is too low", "By one item.")
    made = [
        events.issue_labeled(hub, number),
        events.issue_commented(hub, number, "Still so."),
        events.pull_request_opened(hub, hub.open_pull("main", body="Why")),
        events.workflow_dispatched(hub),
        events.reviewed(hub, 2, body=None),
    ]
    examples = {hook["name"]: hook["examples"] for hook in published("webhooks-examples/api.github.com/index.json")}
    for name, payload in made:
        assert payload.get("action") in {example.get("action") for example in examples[name]}
        assert paths_in(payload) - set().union(*map(paths_in, examples[name])) == set()


@pytest.mark.slow
def test_githubs_example_payloads_are_readable():
    examples = {hook["name"]: hook["examples"] for hook in published("webhooks-examples/api.github.com/index.json")}
    parts = [("issues", "issue", Issue), ("issues", "label", Label), ("issues", "sender", Account)]
    parts += [("issue_comment", "comment", IssueComment), ("pull_request_review", "review", PullReview)]
    parts += [("pull_request_review_comment", "comment", ReviewComment)]
    for name, key, record in [*parts, ("issue_comment", "issue", Issue), ("pull_request", "pull_request", PullRequest)]:
        assert [record.model_validate(example[key]) for example in examples[name] if key in example]


@pytest.mark.slow
def test_queries_fit_githubs_graphql_schema():
    assert graphql_faults(EDITS_QUERY, THREADS_QUERY, "query { viewer { login } }") == []
    assert "madeUp" in graphql_faults(EDITS_QUERY.replace("editedAt", "madeUp"))[0]
