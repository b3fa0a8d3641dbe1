"""Whole conversations, each event on a fresh runner. Only GitHub, Jira and the model are fakes."""

import threading

import pytest

from agent.action import stopping
from agent.publish.marker import read_marker, without_marker
from tests.support.github import events
from tests.support.github.workflow import Job
from tests.support.jira import document
from tests.support.messages import KEY, MessagesServer, call, calls, endless
from tests.support.scripts import FINISH, Calc, Dial, by_role, edit, plan, role_of

pytestmark = pytest.mark.slow

BRANCH = "darner/issue-1"
CONVENTIONS = {
    ".github/CODEOWNERS": "calc.py @maintainer\n",
    ".github/pull_request_template.md": "## Summary\n\n## Checklist\n\n- [ ] I read the diff\n",
    ".github/workflows/ci.yml": "on: [pull_request, workflow_dispatch]\njobs: {}\n",
}


@pytest.fixture
def play(server, tmp_path):
    """Runs the step for an event. Returns it, and what the model was asked by role."""
    runs = iter(range(1, 100))

    def run(event, script=None, *, ref="main", env=None, **inputs):
        job = Job(server, tmp_path, event, run_id=next(runs), ref=ref)
        with MessagesServer(script or by_role()) as model:
            step = job.run({"ANTHROPIC_BASE_URL": model.url} | (env or {}), anthropic_api_key=KEY, **inputs)
        return step, {role_of(asked): asked.first for asked in model.requests}

    return run


@pytest.fixture
def dial(server, project):
    project.commit(Dial.FILES)
    server.push(project)


def last_word(hub, number):
    return without_marker(hub.comments_on(number)[-1]["body"])


def test_from_a_vague_issue_to_a_second_proof(server, hub, project, play):
    base = project.commit(Calc.FILES | CONVENTIONS | {".github/darner.yml": "rollout: plan\nproof_repeats: 2\n"})
    server.push(project)

    # A vague issue gets a question.
    issue = hub.open_issue("Sums are off")
    step, asked = play(events.issue_labeled(hub, issue), by_role(screen=[call("screen", questions=["Which call?"])]))
    assert (step.outputs["outcome"], list(asked)) == ("needs_answers", ["screen"]), step.log
    assert "1. Which call?" in last_word(hub, issue)

    # The answer gets a plan, and nothing is edited.
    step, asked = play(events.issue_commented(hub, issue, "`add(2, 3)` gives -1."), Calc.script())
    assert (step.outputs["outcome"], list(asked), hub.pulls) == ("planned", ["planner"], {}), step.log
    assert all(words in asked["planner"] for words in ("Which call?", "gives -1"))
    assert all(words in last_word(hub, issue) for words in ("`calc.py`", "/darner approve"))

    # Only someone with write access can approve it. Then that very plan is carried out.
    step, asked = play(events.issue_commented(hub, issue, "/darner approve", by="reporter"))
    assert (step.outputs["outcome"], asked) == ("skipped", {})
    step, asked = play(events.issue_commented(hub, issue, "/darner approve"), Calc.script())
    assert (step.outputs["outcome"], list(asked)) == ("proven", ["coder", "reviewer"]), step.log
    pull, first = hub.pulls[2], hub.branches()[BRANCH]
    assert pull["body"].index("## Summary") < pull["body"].index("**Cause.**") < pull["body"].index("## Checklist")
    assert (pull["draft"], hub.reviewers[2], hub.dispatches) == (True, ["maintainer"], [("ci.yml", BRANCH)])

    # A reviewer ticks a box, requests changes, and pushes a commit of their own.
    hub.edit_comment(pull, pull["body"].replace("[ ]", "[x]"), by="maintainer")
    threads = [("calc.py", 2, "Say what it returns."), ("tests/test_calc.py", 9, "Try negative numbers too.")]
    review = events.reviewed(hub, 2, comments=threads)
    theirs = hub.commit_to(BRANCH, {"CHANGES.md": "- add() adds.\n"}, "Note the fix")
    routed, _ = play(review, mode="route")
    assert routed.outputs["ref"] == theirs

    revise = calls(
        edit("calc.py", "    return", '    """The sum."""\n    return'),
        edit("tests/test_calc.py", "== 5\n", "== 5\n\n\ndef test_negative():\n    assert add(-2, -3) == -5\n"),
    )
    answers = ["It has a docstring now.", "See test_negative."]
    finish = call("finish", title="Test negative sums", cause="Untested.", change="One more test.", answers=answers)
    step, asked = play(review, by_role(coder=[revise, finish]), ref=BRANCH)
    assert (step.outputs["outcome"], list(asked)) == ("proven", ["coder", "reviewer"]), step.log
    assert all(words in asked["coder"] for words in ("Correct it.", "Request 2.", "negative numbers", "Note the fix"))

    # One pull request, with all three commits, a proof of the whole, and an answer on each thread.
    head, tree = hub.branches()[BRANCH], hub.resolve(BRANCH + "^{tree}")
    assert (list(hub.pulls), hub.git("rev-list", BRANCH).split()) == ([2], [head, theirs, first, base])
    assert f"the tree `{tree[:12]}`, against `{base[:12]}`" in pull["body"]
    assert all(words in pull["body"] for words in ("test_sum` | ❌", "test_negative` | ❌", "- [x]", "Fixes #1."))
    assert (read_marker(pull["body"]).tree, head in hub.signed) == (tree, True)
    opening, replies = hub.review_comments[2][:2], hub.review_comments[2][2:]
    assert [(each["in_reply_to_id"], without_marker(each["body"]).strip()) for each in replies] == [
        (thread["id"], answer) for thread, answer in zip(opening, answers, strict=True)
    ]

    # What was answered is not asked again.
    step, asked = play(events.issue_commented(hub, 2, "/darner retry"))
    assert (step.outputs["outcome"], asked) == ("skipped", {})
    assert "is still open" in last_word(hub, 2)


def test_from_a_jira_ticket_to_a_pull_request_and_back(hub, jira, dial, play):
    title, description = Dial.ISSUE.split("\n\n")
    key = jira.file("SHOP-7", title, document(description), labels=["agent:plan"])
    jira.comment(key, document("It has been so since Monday."))
    settings = {"env": jira.environ, "jira_transition": "In Review"}

    step, asked = play(events.repository_dispatched(hub, ticket=key), Dial.script(), **settings)
    assert (step.outputs["outcome"], jira.tickets[key]["status"]) == ("planned", "To Do"), step.log
    assert all(words in asked["planner"] for words in (title, description, "since Monday"))
    assert "dial.dat: It is involved." in jira.said(key)[0]

    step, asked = play(events.repository_dispatched(hub, ticket=key, approve="true"), Dial.script(), **settings)
    assert (step.outputs["outcome"], "planner" in asked) == ("proven", False), step.log
    pull = hub.pulls[1]
    assert (pull["head"]["ref"], pull["title"], pull["draft"]) == ("darner/jira-SHOP-7", "Fix it (SHOP-7)", True)
    assert f"[SHOP-7]({jira.url}/browse/SHOP-7)" in pull["body"]
    assert description not in pull["body"]
    assert (pull["html_url"] in jira.said(key)[1], jira.tickets[key]["status"]) == (True, "In Review")


def test_a_ticket_at_the_command_line(server, hub, jira, dial, project):
    title, description = Dial.ISSUE.split("\n\n")
    key = jira.file("SHOP-7", title, document(description))
    with MessagesServer(Dial.script()) as model:
        env = server.environ() | model.environ | jira.environ
        ran = project.darner("run", "--ticket", "shop-7", "--publish", "--json", env=env)
    assert (ran.returncode, ran.json["pull_request"]) == (0, hub.pulls[1]["html_url"]), ran.stderr
    assert hub.pulls[1]["html_url"] in jira.said(key)[0]


def test_a_path_stops_the_run_at_its_plan_and_again_at_its_change(hub, dial, play):
    issue = hub.open_issue(*Dial.ISSUE.split("\n\n"))
    step, asked = play(events.issue_labeled(hub, issue), Dial.script(), rollout_paths="{'*.dat': plan}")
    assert (step.outputs["outcome"], list(asked)) == ("planned", ["planner"]), step.log

    silent_about_it = Dial.script(planner=[plan("red_test", ["test_dial.py"])])
    step, asked = play(events.issue_labeled(hub, issue), silent_about_it, rollout_paths="{'*.dat': plan}")
    assert (step.outputs["outcome"], "reviewer" in asked, list(hub.branches())) == ("planned", True, ["main"])
    assert "needs to change `dial.dat`" in last_word(hub, issue)


def test_a_shadow_run_does_all_the_work_and_writes_nothing(server, hub, dial, play):
    step, _ = play(
        events.issue_labeled(hub, hub.open_issue(*Dial.ISSUE.split("\n\n"))), Dial.script(), rollout="shadow"
    )
    assert (step.outputs["outcome"], server.writes()) == ("proven", []), step.log
    assert "+abc" in step.summary


def test_stop_ends_the_run_and_keeps_its_patch(hub, dial, play, monkeypatch):
    monkeypatch.setattr(stopping, "SECONDS_BETWEEN_LOOKS", 0.2)
    issue, stopped = hub.open_issue(*Dial.ISSUE.split("\n\n")), threading.Event()

    def coder(asked):
        if asked.turn == 0:
            hub.comment(issue, "/darner stop", author="reporter")
            return Dial.turn_to("abc")
        hub.comment(issue, "/darner stop", author="maintainer")
        stopped.set()
        return endless()

    step, _ = play(events.issue_labeled(hub, issue), Dial.script(coder=coder))
    assert (step.outputs["outcome"], stopped.is_set(), hub.pulls) == ("cancelled", True, {}), step.log
    assert all(words in hub.comments[0]["body"] for words in ("maintainer stopped the run", "+abc"))


def test_a_rejected_pull_request_teaches_the_next_planner(hub, dial, play):
    issue = hub.open_issue(*Dial.ISSUE.split("\n\n"))
    play(events.issue_labeled(hub, issue), Dial.script(coder=[Dial.FIX, FINISH]))
    hub.comment(2, "That file is generated. Fix its source.", author="maintainer")
    hub.close(2)
    step, asked = play(events.issue_commented(hub, issue, "/darner explain"), Dial.script())
    assert (step.outputs["outcome"], list(asked)) == ("explained", ["planner"]), step.log
    assert all(words in asked["planner"] for words in ("REJECTED", "That file is generated."))
