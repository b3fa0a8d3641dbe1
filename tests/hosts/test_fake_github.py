"""The fake is only worth as much as it resembles GitHub."""

import ast
import inspect
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agent.config.settings import Settings
from agent.hosts.github.actions import Actions
from agent.hosts.github.attachments import Attachments
from agent.hosts.github.checks import Annotation, CheckRun
from agent.hosts.github.client import (
    WRITES,
    commit_of_action,
    connect_github,
    dispatch_workflow,
    may_open_pull_requests,
    may_write,
)
from agent.hosts.github.connection import Action
from agent.hosts.github.dependencies import reported_dependencies
from agent.hosts.github.history import HistoryApi
from agent.hosts.github.issues import EDITS_QUERY
from agent.hosts.github.pulls import THREADS_QUERY
from agent.hosts.github.records import (
    Account,
    DiffComment,
    Issue,
    IssueComment,
    Label,
    PullRequest,
    PullReview,
    ReviewComment,
)
from agent.publish.publisher import publish
from agent.publish.spending import within_daily_cap
from agent.publish.status import RunLink, StatusComment
from agent.triggers.dispatch import find_task
from agent.triggers.event import Event, TriggerContext
from tests.support.github import events
from tests.support.github.areas.actions import add_artifact, add_job, add_run
from tests.support.github.areas.dependencies import added_package
from tests.support.github.areas.uploads import attach
from tests.support.github.description import Description, graphql_faults, paths_in, published
from tests.support.github.hub import READ_ONLY
from tests.support.github.results import FIX, save_proven
from tests.support.github.server import AREAS
from tests.support.shared import ROOT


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
def test_every_call_and_its_reply_fit_githubs_description(server, github, hub, repo, folder, made):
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

    call_for_ci_and_history(github, hub)
    call_for_links_and_set_up(server, github, hub)

    # The check of the token's permissions sends empty bodies on purpose.
    rest = [request for request in server.requests if request.path != "/graphql" and request.data != b"{}"]
    assert [fault for request in rest for fault in description.faults(request)] == []
    routes = {route for area in AREAS for route in area.routes}
    assert [
        route.template for route in routes if route.template != "/graphql" and not description.operation(route)
    ] == []
    assert {route.template for route in routes - {request.route for request in server.requests}} == set()
    assert sorted(call_sites() - made) == [], "Make these calls in this test, so that they are checked."


def call_sites():
    """Each call to GitHub builds an `Action`, so those are the places to cover."""
    files = [path for path in (ROOT / "agent").rglob("*.py") if "hosts.github.connection import" in path.read_text()]
    calls = ((path, node) for path in files for node in ast.walk(ast.parse(path.read_text())))
    return {
        (path.name, node.lineno)
        for path, node in calls
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Action"
    }


@pytest.fixture
def made(monkeypatch):
    """The call sites that have been reached."""
    sites, build = set(), Action.__init__

    def noting(self, *arguments):
        caller = inspect.currentframe().f_back
        sites.add((Path(caller.f_code.co_filename).name, caller.f_lineno))
        build(self, *arguments)

    monkeypatch.setattr(Action, "__init__", noting)
    return sites


def call_for_ci_and_history(github, hub):
    actions, history, head = Actions(github), HistoryApi(github.connection), hub.resolve("main")
    run, long_ago = add_run(hub, "main"), datetime(2000, 1, 1, tzinfo=UTC)
    add_job(hub, run, "test", "Check", "It failed.")
    add_run(hub, "main", conclusion="success")
    artifact = add_artifact(hub, run, "darner", b"1")
    (job,) = actions.jobs(run["id"], 1)
    with actions.log(job.id) as log, actions.artifact(artifact["id"]) as packed:
        assert (log.read(), packed.read()) == (b"It failed.", b"1")
    assert len(actions.artifacts(run["id"])) == len(history.artifacts("darner", long_ago, 9)) == 1
    assert (actions.green_commits("ci.yml", "main", 1), len(actions.runs_of_commit(head))) == ([head], 2)
    hub.commit_to("main", {".github/workflows/own.yml": "on: workflow_dispatch\n"})
    dispatch_workflow(github, "own.yml", "main", ci_commit=head)
    assert actions.runs_on("ci.yml", "main", head)
    actions.rerun_failed_jobs(run["id"])
    actions.comment_on_commit(head, "Red.")
    actions.comment_on_commit(head, "Still red.", replacing=actions.commit_comments(head)[0].id)
    assert [comment.body for comment in actions.commit_comments_since(long_ago)] == ["Still red."]
    assert (actions.open_pull_at("acme", "main", head), github.pulls.open_into("main")) == (None, [])
    assert len(actions.pulls_since(long_ago)) == len(history.pulls_since(long_ago)) == 1
    assert all([history.commits_of(2), history.commits_on("main", long_ago), history.files_of_commit(head)])


def call_for_links_and_set_up(server, github, hub):
    head, url = hub.resolve("main"), attach(hub, b"Bytes.", private=True)
    hub.comment(1, f"![]({url})")
    assert Attachments(github, issue=1, pull=2).download(url, 99) == b"Bytes."
    assert (github.git.file(head, "more.txt"), len(github.issues.first_comments(1, 1))) == (b"1\n", 1)
    merge = github.git.create_commit("Merge", hub.resolve("main^{tree}"), head, merged=hub.resolve("main~2"))
    assert len(github.git.commit(merge).parents) == 2
    suggestion = DiffComment(path="shop.py", first=1, last=2, body="Like this.")
    github.reviews.comment_on_diff(2, hub.pulls[2]["head"]["sha"], "A suggestion.", [suggestion])
    assert commit_of_action(github.connection, "acme/shop@main") == head
    admin = connect_github(server.environ({"administration": "read"})).connection
    assert (may_open_pull_requests(admin), may_open_pull_requests(github.connection)) == (True, None)
    assert [(may_write(github.connection, each), may_write(admin, each)) for each in WRITES] == [(True, False)] * 3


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
