from datetime import UTC, datetime, timedelta

import pytest

from agent.evals.stats.pull_outcomes import Landing, fate_of
from agent.hosts.github.history import DatedPull, ListedCommit
from agent.publish.marker import Marker
from tests.support.github.areas.actions import add_artifact, add_run
from tests.support.github.description import Description
from tests.support.github.hub import ACTIONS_BOT, WRITE_ALL
from tests.support.github.results import proven_result, task_at
from tests.support.histories import darner

SHADOW_PATCH = b"""\
diff --git a/shop.py b/shop.py
--- a/shop.py
+++ b/shop.py
@@ -1 +1,2 @@
-RATE = 1
+RATE  =  2
+EXTRA = 3
diff --git a/tests/test_shop.py b/tests/test_shop.py
--- /dev/null
+++ b/tests/test_shop.py
@@ -0,0 +1 @@
+assert RATE == 2
"""


def marker(run, cost, outcome="proven"):
    return Marker(run=run, outcome=outcome, cost_usd=cost).heading("Words")


def commit(project, name, author, message="Change"):
    project.write({name: f"{author} {message}\n"})
    project.git("add", "--all")
    project.git("commit", "--quiet", "--author", f"{author} <a@example.invalid>", "--message", message)
    return project.git("rev-parse", "HEAD")


def propose(server, project, branch, *authors, body=None, **more):
    project.git("switch", "--quiet", "--create", branch)
    for number, author in enumerate(authors):
        commit(project, f"{branch}.{number}", author)
    server.push(project, branch)
    project.git("switch", "--quiet", "main")
    return server.hub.open_pull(branch, title="Ping @team", body=body, author=authors[0], **more)


def merge(server, project, number):
    server.hub.merge(number)
    project.git("merge", "--quiet", server.hub.pulls[number]["head"]["ref"])


def stats(server, project, monkeypatch, *flags, permissions=WRITE_ALL):
    for name, value in server.environ(permissions).items():
        monkeypatch.setenv(name, value)
    return darner(project.root, "stats", *flags)


@pytest.fixture
def busy(server, hub, project):
    """Darner has been at work, and so have people and strangers."""
    project.commit({"shop.py": "RATE = 1\n"})
    server.push(project)
    issue = hub.open_issue("The rate is wrong")
    merge(server, project, propose(server, project, "darner/a", ACTIONS_BOT, body=marker("a", 1)))
    reverted = project.git("rev-parse", "HEAD")
    merge(server, project, propose(server, project, "darner/b", ACTIONS_BOT, "maintainer", body=marker("b", 2)))
    hub.close(propose(server, project, "darner/c", ACTIONS_BOT, body=marker("c", 3)))
    propose(server, project, "darner/forged", "stranger", body=marker("forged", 500), fork=True)
    hub.comment(issue, marker("a", 1), author=ACTIONS_BOT)
    hub.comment(issue, marker("d", 4, "gave_up"), author=ACTIONS_BOT)
    hub.comment(issue, marker("forged too", 500), author="stranger")
    commit(project, "undo", "maintainer", f"Revert\n\nThis reverts commit {reverted}.")
    project.commit({"shop.py": "RATE = 2\n"}, f"Double the rate\n\nFixes #{issue}")
    server.push(project)

    result = proven_result(task_at(rollout="shadow", number=issue))
    files = {"result.json": result.model_dump_json(), "change.patch": SHADOW_PATCH}
    add_artifact(hub, add_run(hub, "main"), "darner", files)
    add_artifact(hub, add_run(hub, "main", fork=True), "darner", files)
    add_artifact(hub, add_run(hub, "main"), "darner", {"result.json": proven_result().model_dump_json()})
    add_artifact(hub, add_run(hub, "main"), "darner-shadow", b"no archive")
    return issue


def test_the_fates_and_costs_of_pull_requests_are_added_up_and_posted(busy, server, project, monkeypatch):
    figures = stats(server, project, monkeypatch, "--json", "--post", busy).json

    assert figures["fates"] == {"merged_as_it_was": 1, "merged_with_edits": 1, "closed": 1, "open": 0}
    assert [pull["reverted"] for pull in figures["pulls"]] == [True, False, False]
    assert (figures["cost_usd"], figures["cost_per_merged_usd"]) == (10, 5)
    assert figures["runs"] == {"proven": 3, "gave_up": 1}
    [shadow] = figures["shadows"]
    assert (shadow["files"], shadow["fix_files"], shadow["likeness"]) == (["shop.py"], ["shop.py"], 2 / 3)
    assert figures["warnings"] == ["Artifacts that hold no readable result: 1."]
    posted = server.hub.comments[-1]["body"]
    assert "| Cost for each merged pull request | $5.00 |" in posted
    assert "@team" not in posted


def test_a_token_that_cannot_read_artifacts_still_gets_a_report(server, project, monkeypatch):
    ran = stats(server, project, monkeypatch, permissions={"pull-requests": "read", "issues": "read"})
    assert ran.returncode == 0
    assert "No run was published" in ran.stdout
    assert "`actions: read`" in ran.stdout


@pytest.mark.slow
def test_the_requests_and_answers_fit_github_s_description(busy, server, project, monkeypatch):
    stats(server, project, monkeypatch)
    description = Description()
    requests = [request for request in server.requests if request.path != "/graphql"]
    assert [fault for request in requests for fault in description.faults(request)] == []


MERGED = datetime(2026, 1, 2, tzinfo=UTC)
SIDE = {"ref": "main", "sha": "0", "repo": None}
PULL = DatedPull(
    number=5,
    html_url="",
    user={"login": "ann", "type": "User"},
    head=SIDE,
    base=SIDE,
    created_at=MERGED - timedelta(hours=6),
    merged_at=MERGED,
    merge_commit_sha="abcdef1234",
)


@pytest.mark.parametrize(
    ("text", "days", "reverted"),
    [
        ("This reverts commit abcdef1.", 29, True),
        ("This reverts commit abcdef1.", 31, False),
        ("Reverts acme/shop#5", 1, True),
        ("Reverts acme/shop#55", 1, False),
        ("Reverts other/shop#5", 1, False),
        ('Revert "Fix it (#5)" (#6)', 1, True),
        ('Revert "Revert "Fix it (#5)""', 1, False),
    ],
)
def test_what_counts_as_a_revert(text, days, reverted):
    fate = fate_of(PULL, [], set(), [Landing(text=text, at=MERGED + timedelta(days=days))], "acme/shop")
    assert (fate.reverted, fate.hours_to_merge) == (reverted, 6)


@pytest.mark.parametrize(
    ("tree", "is_merge", "fate"),
    [("proven", False, "merged_as_it_was"), ("other", True, "merged_as_it_was"), ("other", False, "merged_with_edits")],
)
def test_under_a_person_s_token_the_tree_tells_whose_a_commit_is(tree, is_merge, fate):
    commits = [ListedCommit(sha="1", tree=tree, message="", author="ann", at=MERGED, is_merge=is_merge)]
    assert fate_of(PULL, commits, {"proven"}, [], "acme/shop").fate == fate
