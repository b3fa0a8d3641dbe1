"""A pull request from its label to its merge, through the workflow that `init` writes. GitHub and the model are fakes.

`DARNER_LIFE_REPOSITORY=PATH` tells the same story on top of a clone of a pytest project, with its whole suite.
"""

import os
import subprocess

import pytest

from agent.publish.conventions.layout import part_of
from agent.publish.description import PullText
from agent.publish.marker import read_marker
from tests.support.github import events
from tests.support.github.areas.actions import add_job, add_run, ci_of
from tests.support.github.hub import ACTIONS_BOT
from tests.support.messages import call, calls
from tests.support.played_workflow import PlayedWorkflow
from tests.support.red_ci import SETTINGS, job_log
from tests.support.scripts import Calc, by_role, edit, plan

pytestmark = pytest.mark.slow

BRANCH = "darner/issue-1"
STEPS = {"test": "python -m pytest", "news": "sh news.sh"}
FILES = {
    "calc.py": Calc.FILES["calc.py"],
    "tests/test_calc.py": Calc.FILES["tests/test_calc.py"],
    "NEWS": "Nothing yet.\n",
    "news.sh": "grep -q 'a - b' calc.py || grep -q 'add()' NEWS || { echo 'error: NEWS is silent'; exit 1; }\n",
    ".github/workflows/ci.yml": "name: CI\non: [pull_request, workflow_dispatch]\njobs:\n"
    + "".join(
        f"  {name}: {{runs-on: ubuntu-latest, steps: [uses: actions/checkout@v7, {{name: Check, run: {command}}}]}}\n"
        for name, command in STEPS.items()
    ),
    # The check of the news is left to CI, so that it can go red there.
    ".github/darner.yml": SETTINGS + f"test_command: {STEPS['test']}\nproof_checks: warn\nindependent_tests: false\n",
}


def finish(title, change, **more):
    return call("finish", title=title, cause="It subtracted.", change=change, **more)


@pytest.fixture
def play(server, project, tmp_path):
    if real := os.environ.get("DARNER_LIFE_REPOSITORY"):
        project.git("pull", "--quiet", real, "HEAD")
        project.git("rm", "-rq", "--ignore-unmatch", ".github")
    else:
        project.write({".gitignore": "__pycache__/\n"})
    project.commit(FILES)
    assert project.darner("init").returncode == 0
    project.commit()
    server.push(project)
    return PlayedWorkflow(server, tmp_path, (project.root / ".github/workflows/darner.yml").read_bytes())


def run_ci(hub, project):
    """Really run CI's steps on the branch. GitHub would send no event, so return Darner's dispatch of itself."""
    inputs = {"ci_commit": hub.resolve(BRANCH)}
    assert hub.dispatches[-2:] == [("ci.yml", BRANCH), ("darner.yml", "main", inputs)]
    project.git("fetch", "--quiet", hub.git_dir, BRANCH)
    project.git("checkout", "--quiet", "FETCH_HEAD")
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = {
        name: subprocess.run(command, shell=True, cwd=project.root, env=env, capture_output=True, text=True)
        for name, command in STEPS.items()
    }
    ending = "failure" if any(each.returncode for each in done.values()) else "success"
    run = add_run(hub, BRANCH, event="workflow_dispatch", conclusion=ending, by=ACTIONS_BOT)
    for name, each in done.items():
        failed = ("Check", job_log(STEPS[name], each.stdout)) if each.returncode else (None,)
        add_job(hub, run, name, *failed, conclusion="failure" if each.returncode else "success")
    return events.workflow_dispatched(hub, by=ACTIONS_BOT, **inputs)


def assert_true_of_the_head(hub, base, title, change):
    pull, tree = hub.pulls[2], hub.resolve(BRANCH + "^{tree}")
    said = PullText(pull["title"], pull["body"]).statements
    assert (said["title"], said["change"], read_marker(pull["body"]).tree) == (title, f"**Change.** {change}", tree)
    assert f"the tree `{tree[:12]}`, against `{base[:12]}`" in pull["body"]
    assert all(words in part_of(pull["body"], "proof") for words in ("Proof (bug): holds", "test_sum` | ❌"))


def test_a_pull_requests_whole_life(server, hub, project, play):
    # It is opened.
    base, issue = hub.resolve("main"), hub.open_issue(*Calc.ISSUE.split("\n\n"))
    coder = [calls(Calc.ADD_TEST, Calc.FIX), finish("Make add() add", "It adds.")]
    played = play(events.issue_labeled(hub, issue), Calc.script(coder=coder))
    assert played.outcomes == ["proven"], played.log
    assert_true_of_the_head(hub, base, "Make add() add", "It adds.")
    pull, opened = hub.pulls[2], hub.resolve(BRANCH)

    # CI goes red. The job installs from main, and the fix is a commit on the same pull request.
    red = run_ci(hub, project)
    fix = finish("Make add() add", "It adds, and NEWS says so.", commit="Note the fix in NEWS")
    script = by_role(planner=[plan("bug", ["NEWS"])], coder=[edit("NEWS", "Nothing yet.", "add() adds."), fix])
    played = play(red, script)
    assert (played.outcomes, played.installed_from) == (["proven"], base), played.log
    assert "NEWS is silent" in played.asked["coder"]
    assert hub.git("show", "-s", "--format=%P %s", BRANCH) == f"{opened} Note the fix in NEWS"
    assert_true_of_the_head(hub, base, "Make add() add", "It adds, and NEWS says so.")
    assert "failed" not in part_of(pull["body"], "ci")
    assert play(red).outcomes == []

    # A maintainer edits the title and the body, pushes a commit, and requests changes.
    hub.rename(2, "Add, at last")
    hub.edit_comment(pull, pull["body"] + "\nMy own note.\n", by="maintainer")
    theirs = hub.commit_to(BRANCH, {"THANKS": "The reporter.\n"}, "Thank the reporter")
    review = events.reviewed(hub, 2, comments=[("calc.py", 2, "Use sum().")])
    answer = finish("Add with sum()", "It calls sum().", commit="Use sum()", answers=["Done."], risks=["Not for text."])
    played = play(review, by_role(coder=[edit("calc.py", "a + b", "sum((a, b))"), answer]))
    assert (played.outcomes, list(played.asked)) == (["proven"], ["coder", "reviewer"]), played.log
    assert_true_of_the_head(hub, base, "Add, at last", "It calls sum().")
    assert "Not for text." in part_of(pull["body"], "risks")

    # Main moves without a conflict, which starts nothing. On request it is merged, with no model.
    assert play(events.pushed(hub, "main", {"AUTHORS": "Us.\n"})).outcomes == []
    played = play(events.issue_commented(hub, 2, "/darner update"))
    assert (played.outcomes, played.asked) == (["proven"], {}), played.log
    assert_true_of_the_head(hub, hub.resolve("main"), "Add, at last", "It calls sum().")

    # Main conflicts. Keeping only the pull request's side breaks main's new test, and is sent back.
    rounding = {
        "calc.py": "def add(a, b):\n    return round(a - b, 2)\n",
        "tests/test_cents.py": "from calc import add\n\n\ndef test_cents():\n    assert add(0.111, 0) == 0.11\n",
    }
    before, push = hub.resolve(BRANCH), events.pushed(hub, "main", rounding, "Round to cents, for the invoices")
    merged = finish("Add with sum()", "It rounds what sum() gives.", commit="Keep the rounding")
    ours = call("run_command", command="printf 'def add(a, b):\\n    return sum((a, b))\\n' > calc.py")
    coder = [merged, calls(ours, merged), calls(edit("calc.py", "sum((a, b))", "round(sum((a, b)), 2)"), merged)]
    played = play(push, by_role(coder=coder))
    main = hub.resolve("main")
    assert (played.outcomes, played.installed_from) == (["proven"], main), played.log
    seen = ("for the invoices", "return round(a - b, 2)", "return sum((a, b))", "<<<<<<<", "Use sum().")
    assert [words for words in seen if words not in played.asked["coder"]] == []
    assert hub.git("show", "-s", "--format=%P", BRANCH) == f"{before} {main}"
    assert hub.git("show", f"{BRANCH}:calc.py") == "def add(a, b):\n    return round(sum((a, b)), 2)"
    assert_true_of_the_head(hub, main, "Add, at last", "It rounds what sum() gives.")
    assert play(push).outcomes == []

    # CI is green, and the description says so once, however often the event comes.
    green = run_ci(hub, project)
    assert play(green).outcomes == []
    writes = len(server.writes())
    ended = events.run_ended(list(ci_of(hub).runs.values())[-1])
    assert (play(ended).route.exit_code, len(server.writes())) == (0, writes)
    assert all(words in part_of(pull["body"], "ci") for words in (f"`{hub.resolve(BRANCH)[:12]}`: passed", "2 passed"))
    assert_true_of_the_head(hub, main, "Add, at last", "It rounds what sum() gives.")

    # What people made is still there, and each run has spoken once.
    hub.merge(2)
    assert (theirs in hub.git("rev-list", "main"), "My own note." in pull["body"], list(hub.pulls)) == (True, True, [2])
    runs = [read_marker(each["body"]).run for each in hub.comments if each["user"]["login"] == ACTIONS_BOT]
    assert (len(runs), len(set(runs)), len(hub.review_comments[2])) == (5, 5, 2)
    assert not [each.path for each in server.requests if each.reply.status == 403]
