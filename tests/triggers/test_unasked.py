"""Merges and CI reports on Darner's own pull request, with a change that the test makes in place of the pipeline."""

import pytest

from agent.config.settings import Settings
from agent.domain.diagnosis import Diagnosis
from agent.domain.plan import PlannedFile
from agent.domain.proof import Extent, ProofKind
from agent.domain.result import Outcome
from agent.errors import BadInput, LimitReached
from agent.publish.ci_report import not_shown_to_pass, pack_files, unpack_files
from agent.publish.conventions.layout import part_of
from agent.publish.publisher import publish
from agent.publish.spending import within_task_cap
from agent.publish.status import RunLink, StatusComment
from agent.testing.report import Case, Report
from agent.triggers import ci_wait
from agent.triggers.ci_ended import report_ci
from agent.triggers.event import Declined, Event, Ignored, TriggerContext
from agent.triggers.review.merge_words import asks_only_to_merge, asks_to_merge
from agent.workspace.merging import conflicting_lines, merge_commits
from tests.support.github import events
from tests.support.github.areas.actions import add_artifact, add_job, add_run
from tests.support.github.hub import ACTIONS_BOT
from tests.support.github.results import FIX, proven_result, save_proven

BRANCH = "darner/issue-1"
CONFLICTING = {"shop.py": "def total(prices):\n    return sum(prices[1:], 0.0)\n"}
TESTS = {"tests/test_a.py": b"a", "tests/test_b.py": b"b"}


@pytest.fixture
def pull(github, hub, repo, folder, number):
    """Its proof left out `tests/test_b.py`."""
    tree = repo.with_files(repo.tree_of("HEAD"), FIX | TESTS)
    proof = save_proven(folder, repo, tree=tree).proof
    partial = {"scope": "partial", "extent": Extent(files=1, left_out=["tests/test_b.py"])}
    save_proven(folder, repo, tree=tree, proof=proof.model_copy(update=partial))
    publish(github, repo, folder, Settings())
    return hub.pulls[2]


@pytest.fixture
def finish(github, repo, folder):
    def publish_round(task, run, **changes):
        tree = repo.with_files(repo.tree_of(task.base if task.merges else task.start), FIX | {f"{run}.txt": b"1"})
        save_proven(folder, repo, tree=tree, task=task, **changes)
        return publish(github, repo, folder, Settings(), status=StatusComment(github, task, RunLink(run)))

    return publish_round


@pytest.mark.parametrize(
    ("text", "merges", "only"),
    [
        ("Please rebase.", True, True),
        ("can you merge `main` into this branch?", True, True),
        ("Bring it up to date with the latest origin/main, thanks", True, True),
        ("This has merge conflicts", True, True),
        ("update the branch please", True, True),
        ("Resolve the conflicts, and rename x to y.", True, False),
        ("Don't rebase; rename x.", False, False),
        ("merge main.py and cli.py", False, False),
        ("Fix the naming conflict, and update the branch name", False, False),
    ],
)
def test_a_request_to_merge_is_recognised_in_words(text, merges, only):
    assert (asks_to_merge(text, "main"), asks_only_to_merge(text, "main")) == (merges, only)


def test_every_kind_of_conflict_is_named_and_text_is_marked(project, repo):
    project.commit({"gone.txt": "1\n", "logo.bin": b"\0a", "manual.md": "<<<<<<< HEAD\n"})
    project.git("switch", "--quiet", "--create", "ours")
    ours = project.commit({"shop.py": "A\n", "gone.txt": "2\n", "logo.bin": b"\0b", "ä b.txt": "ours\n"})
    project.git("switch", "--quiet", "main")
    theirs = project.commit({"shop.py": "B\n", "gone.txt": None, "logo.bin": b"\0c", "ä b.txt": "theirs\n"})
    merge = merge_commits(repo, ours, theirs)
    assert (merge.clean, merge.conflicts) == (False, ["gone.txt", "logo.bin", "shop.py", "ä b.txt"])
    assert all(words in "".join(merge.messages) for words in ("modify/delete", "logo.bin", "add/add"))
    marked = {path: conflicting_lines(repo.read(merge.tree, path)) for path in ("shop.py", "manual.md", "gone.txt")}
    assert marked == {"shop.py": [(1, 8)], "manual.md": [], "gone.txt": []}


def test_update_merges_with_two_parents_and_leaves_other_requests_open(hub, pull, task_for, finish):
    with pytest.raises(Declined, match="already has every commit of main"):
        task_for(events.issue_commented(hub, 2, "/darner update"))
    hub.review(2, "COMMENTED", "Round it.")
    head, main = hub.resolve(BRANCH), hub.commit_to("main", {".github/workflows/new.yml": "on: push\n"})
    task = task_for(events.issue_commented(hub, 2, "/darner update"))
    assert (task.merges, task.start, task.base, task.comments) == (True, head, main, [])
    for _ in range(2):
        finish(task, "2", review=None)
    assert hub.git("show", "-s", "--format=%P %s", BRANCH) == f"{head} {main} Merge branch 'main' into {BRANCH}"
    assert [each.text for each in task_for(events.issue_commented(hub, 2, "/darner retry")).comments] == [
        "Request 1. Round it."
    ]


def test_a_round_merges_when_words_ask_for_it_or_the_branch_conflicts(hub, pull, task_for):
    def asked(words):
        task = task_for(events.issue_commented(hub, 2, f"/darner {words}"))
        hub.comments.pop()
        return task.merges, len(task.comments)

    hub.commit_to("main", {"other.txt": "1"})
    assert [asked(words) for words in ("round it", "rebase", "merge main and round it")] == [
        (False, 1),
        (True, 0),
        (True, 1),
    ]
    hub.commit_to("main", CONFLICTING)
    assert [asked(words) for words in ("round it", "retry", "explain")] == [(True, 1), (True, 0), (False, 1)]


def test_a_push_starts_a_merge_only_for_a_conflict_and_only_once_for_a_head(hub, pull, task_for, finish):
    def pushed(files, **more):
        return task_for(events.pushed(hub, "main", files), **more)

    with pytest.raises(Ignored):
        pushed({"other.txt": "1"})
    task = pushed(CONFLICTING)
    assert (task.round.unasked, task.base, task.round.spent_usd) == ("conflict", hub.resolve("main"), 0.42)
    with pytest.raises(Ignored, match="Pull request 7 needs no merge"):
        pushed({"other.txt": "2"}, pull_request="7")
    with pytest.raises(BadInput, match="number of a pull request"):
        pushed({"other.txt": "3"}, pull_request="two")
    finish(task, "2", outcome=Outcome.GAVE_UP)
    assert "Comment `/darner update`" in hub.comments[-1]["body"]
    with pytest.raises(Ignored):
        pushed({"other.txt": "4"})
    hub.commit_to(BRANCH, {"mine.txt": "1"})
    again = pushed({"other.txt": "5"}, pull_request="2")
    assert within_task_cap(again, Settings(max_cost_usd=1)).max_cost_usd == pytest.approx(0.16)
    with pytest.raises(LimitReached, match=r"has cost \$0.84"):
        within_task_cap(again, Settings(max_cost_usd=0.8))
    hub.comment(2, "/darner stop", author="maintainer")
    with pytest.raises(Ignored):
        pushed({"other.txt": "6"})


def test_red_ci_on_its_own_pull_request_is_a_round_twice_and_no_more(hub, pull, task_for, finish):
    def red(by=ACTIONS_BOT, **settings):
        run = add_run(hub, BRANCH, event="pull_request", by=by)
        add_job(hub, run, "test", "Check")
        return task_for(events.run_ended(run), **settings)

    assert "may not direct" in red(by="other-app[bot]").red_run.no_fix
    assert "max_fixes_per_branch" in red(max_fixes_per_branch=0).red_run.no_fix
    finish(red(), "flake", outcome=Outcome.DIAGNOSED, cost_usd=0)
    hub.review(2, "COMMENTED", "Round it.")
    for run in "23":
        task = red()
        assert (task.red_run.no_fix, task.round.claim.plan.kind, task.base) == (None, "bug", hub.resolve("main"))
        finish(task, run, plan=proven_result().plan.model_copy(update={"kind": ProofKind.RED_TEST}))
    assert "twice" in red().red_run.no_fix
    asked = task_for(events.issue_commented(hub, 2, "/darner retry"))
    assert (len(hub.pulls), asked.plan.kind, asked.kind, len(asked.comments)) == (1, "bug", None, 1)


def test_a_label_on_the_pull_request_sets_the_rollout_of_a_fix_for_its_red_ci(hub, pull, task_for):
    run = add_run(hub, BRANCH, event="pull_request", by=ACTIONS_BOT)
    add_job(hub, run, "test", "Check")
    assert task_for(events.run_ended(run), rollout="plan").rollout_for([]) == "plan"
    hub.label(2, "agent:pr")
    assert task_for(events.run_ended(run), rollout="plan").rollout_for([]) == "pr"


def test_one_red_run_is_answered_once_and_its_rerun_is_followed(hub, pull, task_for, finish):
    hub.commit_to("main", {".github/workflows/own.yml": "on: {workflow_dispatch: {inputs: {ci_commit: {}}}}\n"})
    run = add_run(hub, BRANCH, event="workflow_dispatch", by=ACTIONS_BOT)
    add_job(hub, run, "test", "Check")
    task = task_for(events.run_ended(run)).model_copy(update={"trusted": hub.resolve("main")})
    finish(task, "2", outcome=Outcome.DIAGNOSED, diagnosis=Diagnosis(base="", head="", failures=[], next_step="rerun"))
    assert hub.dispatches == [("own.yml", "main", {"ci_commit": f"{hub.resolve(BRANCH)}:{run['id']}"})]
    with pytest.raises(Ignored, match="already answered"):
        task_for(events.run_ended(run))
    assert task_for(events.run_ended(run | {"run_attempt": 2})).red_run.attempt == 2


def test_a_dispatch_waits_for_every_workflow_and_becomes_the_red_ones_event(hub, github, pull, monkeypatch):
    def wait(commit):
        return ci_wait.wait_for_ci(Event(*events.workflow_dispatched(hub, ci_commit=commit)), github)

    head, slept = hub.resolve(BRANCH), []
    monkeypatch.setattr(ci_wait, "sleep", slept.append)
    monkeypatch.setattr(ci_wait, "_PAUSES", [1] * 5)
    assert wait("").name == "workflow_dispatch"
    with pytest.raises(BadInput, match="full commit id"):
        wait("main")
    add_run(hub, BRANCH, event="pull_request", conclusion="action_required")
    with pytest.raises(Ignored, match="No CI has started"):
        wait(head)
    add_run(hub, BRANCH, event="workflow_dispatch", conclusion="success")
    slow = add_run(hub, BRANCH, event="workflow_dispatch", conclusion=None, path=".github/workflows/slow.yml")
    with pytest.raises(Ignored, match="has not ended"):
        wait(head)
    monkeypatch.setattr(ci_wait, "sleep", lambda _: slow.update(conclusion="failure", status="completed"))
    ended = wait(head)
    assert (str(ended), ended.payload["workflow_run"]["id"]) == ("workflow_run.completed", slow["id"])


def test_each_red_workflow_that_darner_started_is_answered_in_turn(hub, github, pull, task_for, finish):
    hub.commit_to("main", {".github/workflows/own.yml": "on: {workflow_dispatch: {inputs: {ci_commit: {}}}}\n"})
    for name, ending in {"lint": "failure", "docs": "success", "test": "timed_out", "types": "failure"}.items():
        run = add_run(hub, BRANCH, event="workflow_dispatch", by=ACTIONS_BOT, conclusion=ending, name=name, path=name)
        add_job(hub, run, name, "Check")

    def answer(inputs, run, **ending):
        event = ci_wait.wait_for_ci(Event(*events.workflow_dispatched(hub, **inputs)), github)
        task = task_for((event.name, event.payload)).model_copy(update={"trusted": hub.resolve("main")})
        finish(task, run, **ending)
        return task.red_run.workflow

    assert answer({"ci_commit": hub.resolve(BRANCH)}, "2", outcome=Outcome.DIAGNOSED) == "lint"
    assert answer(hub.dispatches[-1][2], "3", outcome=Outcome.GAVE_UP) == "test"
    assert answer(hub.dispatches[-1][2], "4", outcome=Outcome.DIAGNOSED) == "types"
    assert len(hub.dispatches) == 2


def test_a_round_is_pointed_at_the_lines_that_the_pull_request_changed(github, hub, repo, folder, number, task_for):
    plan = proven_result().plan.model_copy(update={"files": [PlannedFile(path="shop.py", why="It adds up.")]})
    save_proven(folder, repo, plan=plan)
    publish(github, repo, folder, Settings())
    hub.commit_to(BRANCH, {"shop.py": "".join(f"@@ -1 +{line} @@\n" for line in range(30))})
    (file,) = task_for(events.issue_commented(hub, 2, "/darner rename it")).plan.files
    assert (file.path, file.first_line, file.last_line) == ("shop.py", 1, 30)


def junit(**statuses):
    inner = {"passed": "", "skipped": "<skipped/>", "failed": "<failure/>"}
    cases = (
        f'<testcase classname="tests.test_b" name="{name}">{inner[state]}</testcase>'
        for name, state in statuses.items()
    )
    return {"junit.xml": f"<testsuite>{''.join(cases)}</testsuite>".encode()}


@pytest.fixture
def ci(hub, github, repo, pull):
    def ends(jobs, *reports, conclusion="success", **more):
        run = add_run(hub, BRANCH, event="pull_request", conclusion=conclusion, **more)
        for name, ending in jobs.items():
            add_job(hub, run, name, None, conclusion=ending)
        for number, report in enumerate(reports):
            add_artifact(hub, run, f"junit-{number}", report)
        report_ci(TriggerContext(Event(*events.run_ended(run)), "", github, repo, Settings(), "main"))
        return part_of(pull["body"], "ci")

    return ends


def test_only_reports_of_the_tests_left_out_make_a_partial_proof_whole(server, pull, ci):
    green = {"one": "success", "two": "success"}
    assert "ran no job" in ci({"one": "skipped"})
    said = ci({"lint": "success", "test": "skipped"})
    assert all(words in said for words in (": passed", "1 passed, 1 skipped", "stays partial", "tests/test_b.py"))
    assert "stays partial" in ci(green, junit(x="passed", y="skipped"))
    assert "⚠️ Partial" in pull["body"]
    for _ in range(2):
        assert "now whole" in ci(green, junit(x="passed", y="skipped"), junit(x="skipped", y="passed"))
    assert ("Partial" in pull["body"], "Completed by CI" in pull["body"]) == (False, True)
    said = ci({"one": "success", "two": "failure"}, junit(x="passed"), conclusion="failure")
    assert all(words in said for words in (": failed", "1 did not: `two`"))
    assert ("⚠️ Partial" in pull["body"], pull["body"].count("### Your CI")) == (True, 1)


def test_ci_has_passed_only_when_every_workflow_has_and_says_nothing_of_another_commit(hub, pull, ci):
    other = add_run(hub, BRANCH, event="pull_request", conclusion=None, name="Lint", path=".github/workflows/lint.yml")
    said = ci({"one": "success"}, junit(x="passed"))
    assert all(words in said for words in ("not finished", "running"))
    other.update(conclusion="cancelled", status="completed")
    said = ci({"one": "success"}, junit(x="passed"))
    assert all(words in said for words in (": failed", "(cancelled)"))
    before, old = pull["body"], hub.resolve(BRANCH)
    hub.commit_to(BRANCH, {"mine.txt": "1"})
    ci({"one": "success"}, head_sha=old)
    ci({"one": "success"}, fork=True)
    assert pull["body"] == before
    assert "not for this one" in ci({"one": "success"}, junit(x="passed"))
    assert "⚠️ Partial" in pull["body"]


@pytest.mark.parametrize(
    ("case", "shown"),
    [
        (Case("1", classname="api.tests.test_a.TestA"), ["api/tests/test_a.py"]),
        (Case("1", file="/home/runner/work/shop/shop/web/a.test.ts"), ["web/a.test.ts"]),
        (Case("1", file="a.test.ts"), ["web/a.test.ts"]),
        (Case("1", classname="org.shop.CartTest"), ["src/test/java/org/shop/CartTest.java"]),
        (Case("1", classname="tests.test_a"), []),
        (Case("1", classname="adds two numbers"), []),
    ],
)
def test_a_reported_test_vouches_only_for_the_one_file_that_it_can_be_in(case, shown):
    files = ["api/tests/test_a.py", "cli/tests/test_a.py", "web/a.test.ts", "src/test/java/org/shop/CartTest.java"]
    assert sorted(set(files) - set(not_shown_to_pass(files, files, [Report([case])]))) == shown


def test_a_packages_report_does_not_vouch_for_a_file_of_the_same_path_at_the_root():
    root, inner = files = ["tests/test_a.py", "api/tests/test_a.py"]
    reports = ([Report([Case("1", file=path)])] for path in files)
    assert [not_shown_to_pass(files, files, each) for each in reports] == [[root, inner], [root]]


def test_thousands_of_files_fit_in_a_marker():
    files = [f"{number}.py" for number in range(50_000)]
    chosen = [path for path in files[20_000:25_000] if hash((int(path[:-3]), 1)) % 3]
    packed = pack_files(chosen, files)
    assert (unpack_files(packed, files), len(packed) < 1500) == (chosen, True)
    assert (pack_files(["other.py"], files), unpack_files("damaged", files), unpack_files(packed[:40], files)) == (
        None,
    ) * 3
