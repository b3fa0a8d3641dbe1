import os

import pytest

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.client import connect_github
from agent.hosts.github.connection import RetryPolicy
from agent.hosts.github.pulls import PullRequestsOff
from agent.publish.publisher import publish
from agent.publish.status import RunLink, StatusComment
from agent.workspace.repository import open_repository
from tests.support.github.faults import PASSING
from tests.support.github.hub import READ_ONLY
from tests.support.github.results import FIX, save_proven, task_at

SETTINGS = Settings()
BRANCH = "darner/issue-1"


@pytest.fixture(autouse=True)
def issue(hub):
    return hub.open_issue("The total is too low")


def test_a_proven_change_becomes_a_draft_pull_request(github, hub, repo, folder):
    proven = save_proven(folder, repo)
    result = publish(github, repo, folder, SETTINGS)

    (pull,) = hub.pulls.values()
    assert (pull["draft"], pull["title"], pull["base"]["ref"]) == (True, "Count the first price", "main")
    assert (result.branch, result.pull_request) == (BRANCH, pull["html_url"])
    assert hub.git("show", "-s", "--format=%T %P", BRANCH) == f"{proven.tree} {proven.task.start}"
    assert hub.branches()[BRANCH] in hub.signed
    assert [pull["html_url"] in comment["body"] for comment in hub.comments] == [True]
    assert folder.load() == result


def test_every_kind_of_file_arrives_intact(server, github, hub, project, folder):
    text = "".join(f"line {number}\n" for number in range(40))
    before = {"moved.txt": text, "edited.txt": text.upper(), "gone": "x", "run.sh": "true", "file": "f", "dir/a": "a"}
    start = project.commit(before)
    server.push(project)
    project.write({"moved.txt": None, "edited.txt": None, "gone": None, "file": None, "dir/a": None})
    (project.root / "dir").rmdir()
    project.write({"new/moved.txt": text, "renamed.txt": text.upper() + "!", "file/inner": "i", "dir": "now a file"})
    project.write(
        {"logo.png": bytes(range(256)), "latin.txt": b"caf\xe9\r\n", "empty": b"", "naïve 名 #?.md": "\ufeffé"}
    )
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("new/moved.txt")
    tree = project.git("rev-parse", project.commit() + "^{tree}")
    with open_repository(project.root) as repo:
        save_proven(folder, repo, tree=tree, task=task_at(start))
        publish(github, repo, folder, SETTINGS)
    assert hub.resolve(BRANCH + "^{tree}") == tree


@pytest.mark.slow
def test_a_wide_change_takes_few_requests(server, github, hub, repo, folder):
    proven = save_proven(folder, repo, {f"many/{number}.txt": b"%d\n" % number for number in range(120)})
    publish(github, repo, folder, SETTINGS)
    assert hub.resolve(BRANCH + "^{tree}") == proven.tree
    assert len(server.writes()) == 6


def test_publishing_again_adds_nothing(github, hub, repo, folder):
    task = save_proven(folder, repo).task
    results = [
        publish(github, repo, folder, SETTINGS, status=StatusComment(github, task, RunLink("7"))) for _ in range(2)
    ]
    assert results[0] == results[1]
    assert (len(hub.pulls), len(hub.comments), len(hub.branches())) == (1, 1, 2)


def test_another_change_for_a_task_with_an_open_pull_request_is_skipped(github, hub, repo, folder):
    save_proven(folder, repo)
    first = publish(github, repo, folder, SETTINGS)
    save_proven(folder, repo, FIX | {"other.py": b""})
    second = publish(github, repo, folder, SETTINGS)
    assert (second.outcome, second.pull_request, len(hub.pulls)) == (Outcome.SKIPPED, first.pull_request, 1)


def test_after_a_closed_pull_request_the_old_branch_is_left_alone(github, hub, repo, folder):
    hub.git("branch", "darner/issue-12", "main")
    hub.open_pull("darner/issue-12")
    save_proven(folder, repo)
    publish(github, repo, folder, SETTINGS)
    hub.close(3)
    before = hub.branches()
    save_proven(folder, repo, FIX | {"other.py": b""})
    assert publish(github, repo, folder, SETTINGS).branch == "darner/issue-1.2"
    assert before.items() < hub.branches().items()


def test_a_key_cannot_lead_outside_darners_branches(github, hub, repo, folder):
    save_proven(folder, repo, task=task_at(repo.resolve("HEAD"), key="../main"))
    assert publish(github, repo, folder, Settings(branch_prefix="bots/fix/")).branch == "bots/fix/-main"


def test_with_the_setting_off_the_branch_is_linked_and_a_retry_finishes(github, hub, repo, folder):
    hub.actions_may_open_pulls = False
    save_proven(folder, repo)
    with pytest.raises(PullRequestsOff):
        publish(github, repo, folder, SETTINGS)
    comment = hub.comments[0]["body"]
    assert "Allow GitHub Actions to create and approve pull requests" in comment
    assert f"{hub.web}/compare/main...{BRANCH}?expand=1" in comment

    hub.actions_may_open_pulls = True
    assert publish(github, repo, folder, SETTINGS).branch == BRANCH


def test_without_drafts_the_title_says_draft(github, hub, repo, folder):
    hub.has_drafts = False
    save_proven(folder, repo)
    publish(github, repo, folder, SETTINGS)
    assert [(pull["draft"], pull["title"]) for pull in hub.pulls.values()] == [(False, "Draft: Count the first price")]


def test_a_token_that_cannot_push_leaves_the_patch_in_the_comment(server, hub, repo, folder):
    save_proven(folder, repo)
    with pytest.raises(ServiceFailed, match="contents: write"):
        publish(connect_github(server.environ(READ_ONLY | {"issues": "write"})), repo, folder, SETTINGS)
    assert "+    return sum(prices)" in hub.comments[0]["body"]


def test_a_comment_that_fails_does_not_undo_the_pull_request(server, github, repo, folder):
    save_proven(folder, repo)
    server.fail("5xx", on="/comments", times=99)
    result = publish(github, repo, folder, SETTINGS)
    assert result.pull_request
    assert "comments on issue 1" in result.warnings[0]


@pytest.mark.parametrize("outcome", [Outcome.UNPROVEN, Outcome.BLOCKED, Outcome.REJECTED, Outcome.CANCELLED])
def test_without_proof_there_is_only_a_comment(server, github, repo, folder, outcome):
    save_proven(folder, repo, outcome=outcome)
    publish(github, repo, folder, SETTINGS)
    assert [request.path for request in server.writes()] == ["/repos/acme/shop/issues/1/comments"]


def test_a_shadow_run_publishes_nothing(server, github, repo, folder):
    save_proven(folder, repo, task=task_at(repo.resolve("HEAD"), rollout="shadow"))
    publish(github, repo, folder, SETTINGS)
    assert server.writes() == []


def test_a_patch_that_is_not_the_proven_one_is_refused(github, hub, repo, folder):
    proven = save_proven(folder, repo)
    folder.save(proven, repo.patch(proven.task.start, repo.with_files(proven.tree, {"extra.py": b"1\n"})))
    with pytest.raises(BadInput, match="but the proof is for"):
        publish(github, repo, folder, SETTINGS)
    assert list(hub.branches()) == ["main"]


def test_a_tree_that_github_built_differently_is_not_pushed(github, hub, repo, folder, monkeypatch):
    git = hub.git
    monkeypatch.setattr(
        hub, "git", lambda *args, stdin=b"", **more: git(*args, stdin=stdin.replace(b"\r", b""), **more)
    )
    save_proven(folder, repo, {"dos.txt": b"a\r\n"})
    with pytest.raises(ServiceFailed, match="GitHub built the tree"):
        publish(github, repo, folder, SETTINGS)
    assert list(hub.branches()) == ["main"]


def test_work_on_an_unpushed_commit_is_refused(github, project, folder, repo):
    project.commit({"local.txt": "Only here."})
    with open_repository(project.root) as ahead:
        save_proven(folder, ahead)
        with pytest.raises(BadInput, match="not on the branch main"):
            publish(github, ahead, folder, SETTINGS)


def test_a_secret_never_reaches_github(server, github, repo, folder):
    token = github.connection.token
    save_proven(folder, repo, {"leak.txt": token.encode()})
    with pytest.raises(BadInput, match=r"puts a secret into leak\.txt"):
        publish(github, repo, folder, SETTINGS)
    assert not any(token.encode() in request.data for request in server.requests)


def test_a_file_name_that_json_cannot_carry_is_named(github, repo, folder):
    save_proven(folder, repo, {os.fsdecode(b"caf\xe9.txt"): b"x\n"})
    with pytest.raises(BadInput, match="not UTF-8"):
        publish(github, repo, folder, SETTINGS)


@pytest.mark.slow
@pytest.mark.parametrize("fault", PASSING)
def test_whichever_call_fails_there_is_one_pull_request_and_one_comment(server, hub, repo, folder, fault):
    github = connect_github(
        server.environ(), patience=RetryPolicy(timeout=1 if fault == "timeout" else 30, pauses=(0,) * 5)
    )
    for call in range(1, 100):
        number = hub.open_issue("Again")
        task = task_at(repo.resolve("HEAD"), key=f"issue-{number}", number=number)
        save_proven(folder, repo, FIX | {"logo.png": b"\0"}, task=task)
        server.faults.clear()
        server.fail(fault, call=call)
        result = publish(github, repo, folder, SETTINGS)
        assert (len(hub.pulls), len(hub.comments), len(hub.branches())) == (call, call, call + 1)
        assert result.pull_request in hub.comments[-1]["body"]
        if server.faults[0].skip >= 0:
            break
    assert call > 9
