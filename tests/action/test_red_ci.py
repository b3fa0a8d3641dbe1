"""From a red run to a comment or a pull request. Only GitHub and the model are stand-ins."""

import itertools
import shutil
import socketserver
import threading

import pytest

from agent.hosts.github.actions import Actions, WorkflowRun
from agent.publish.marker import Marker
from tests.support.github.areas.actions import add_job, add_run, routes
from tests.support.github.description import Description, published
from tests.support.github.hub import READ_ONLY, WRITE_ALL
from tests.support.messages import MessagesServer
from tests.support.red_ci import RedCi, failures_of, job_log, using
from tests.support.scripts import FINISH, by_role, edit, plan, role_of

slow = pytest.mark.slow
PYTEST = "python -m pytest -x --junitxml=junit.xml"
CALC = "def half(n):\n    return n // 2\n"
TEST_HALF = "import calc\n\n\ndef test_half():\n    assert calc.half(4) == 2\n"
# A check that takes no time, and its fixer.
GREP = "! grep -n TODO notes.txt"
MENDS = {"fix_command": "sed -i s/TODO/done/ notes.txt"}
OUTAGE = "curl: (6) Could not resolve host: files.example.invalid"


@pytest.fixture
def ci(server, project, tmp_path):
    return RedCi(server, project, tmp_path)


@pytest.fixture
def idle_model():
    with MessagesServer(by_role()) as model:
        yield using(model)
    assert not model.requests


def kinds(job):
    return {failure.name: failure.kind for failure in failures_of(job)}


def test_an_outage_gets_its_evidence_and_one_rerun(ci, idle_model):
    ci.start(GREP, {"notes.txt": ""})
    run = ci.go_red(OUTAGE)
    job = ci.after(run)
    step = job.run(**idle_model)
    assert (step.exit_code, step.outputs["outcome"], kinds(job)) == (0, "diagnosed", {"Check": "infrastructure"})
    assert "Could not resolve host" in ci.comment
    assert "`test (one)`, `test (two)`" in ci.comment

    ci.after(run | {"run_attempt": 2}).run(**idle_model)
    assert "attempt 2 already" in ci.comment
    assert (ci.state.reruns, ci.fixes) == ([run["id"]], [])


@pytest.fixture
def coin():
    """The port of a listener that answers 0 and 1 in turn, so that a test which asks it is flaky for certain."""
    sides = itertools.cycle([b"0", b"1"])
    with socketserver.TCPServer(("127.0.0.1", 0), lambda connection, *_: connection.send(next(sides))) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield listener.server_address[1]
        listener.shutdown()


@slow
def test_a_flake_in_a_later_job_is_counted_and_the_rerun_is_left_to_a_person(ci, idle_model, coin):
    asks = f"socket.create_connection(('127.0.0.1', {coin})).recv(1)"
    ci.start(PYTEST, {"test_coin.py": f"import socket\n\n\ndef test_coin():\n    assert {asks} == b'1'\n"})
    ci.propose({"README": "words"})
    ci.within(ci.go_red()).run(**idle_model, sandbox_ports=f"[{coin}]")
    assert all(words in ci.comment for words in ("flaky", "failed 1 of 2 runs", "Re-run the failed jobs."))
    assert not ci.state.reruns


@slow
def test_formatting_is_mended_with_no_key_and_only_where_the_branch_went(ci):
    ci.start("ruff format --check src", {"src/calc.py": CALC, "old.py": "x=1\n"})
    ci.propose({"src/calc.py": CALC + "y=[1,\n 2]\n"})
    step = ci.within(ci.go_red()).run()
    assert (step.outputs["outcome"], step.outputs["cost_usd"]) == ("proven", "0.0"), step.log
    (fix,) = ci.fixes
    assert (fix["draft"], fix["base"]["ref"], fix["title"]) == (True, "topic", "Run ruff format on src/calc.py")
    assert (ci.fixed("src/calc.py")[-10:], ci.fixed("old.py")) == ("y = [1, 2]", "x=1")
    assert fix["html_url"] in ci.comment


@slow
def test_a_regression_goes_to_the_pipeline_with_its_culprit_and_ends_in_a_pull_request(ci):
    ci.start(PYTEST, {"calc.py": CALC, "test_calc.py": TEST_HALF})
    culprit = ci.propose({"calc.py": CALC.replace("n // 2", "abs(n) // 3")})
    ci.push({"README": "words"})
    script = by_role(planner=[plan("red_test", ["calc.py"])], coder=[edit("calc.py", "// 3", "// 2"), FINISH])
    with MessagesServer(script) as model:
        step = ci.after(ci.go_red()).run(**using(model))
    assert step.outputs["outcome"] == "proven", step.log
    (fix,) = ci.fixes
    assert (fix["base"]["ref"], "abs(n) // 2" in ci.fixed("calc.py")) == ("topic", True)
    assert culprit[:12] in fix["body"]
    assert "export LEG=one" in fix["body"]
    briefing = next(asked for asked in model.requests if role_of(asked) == "planner").first
    assert all(words in briefing for words in ("+    return abs(n) // 3", "Do what the author wanted", "keep that"))
    assert not ci.state.reruns


@slow
def test_a_check_that_the_fixer_cannot_mend_goes_to_the_pipeline(ci):
    ci.start(GREP, {"notes.txt": ""})
    ci.propose({"notes.txt": "TODO\n"})
    script = by_role(planner=[plan("docs", ["notes.txt"])], coder=[edit("notes.txt", "TODO", "done"), FINISH])
    with MessagesServer(script) as model:
        ci.after(ci.go_red()).run(**using(model), fix_command="true")
    assert (ci.fixed("notes.txt"), "Proof (red check): holds" in ci.fixes[0]["body"]) == ("done", True)


@slow
def test_a_last_step_reads_the_disk_and_with_no_key_still_names_the_polluter_and_the_culprit(ci):
    tests = (
        TEST_HALF + "\n\ndef test_dirty():\n    calc.X = 1\n\n\ndef test_clean():\n    assert not hasattr(calc, 'X')\n"
    )
    ci.start(PYTEST.replace(" -x", ""), {"calc.py": CALC, "test_calc.py": tests})
    culprit = ci.push({"calc.py": CALC.replace("2", "3")})
    run = ci.go_red()
    (report, _) = ci.state.artifacts[run["id"]]
    job = ci.within(run, "test", permissions={name: level for name, level in WRITE_ALL.items() if name != "actions"})
    (job.workspace / "reports.zip").write_bytes(ci.state.files[report["id"]])
    shutil.unpack_archive(job.workspace / "reports.zip", job.workspace)
    step = job.run()
    assert kinds(job) == {"test_half": "regression", "test_clean": "order_dependent"}, step.log
    assert all(words in ci.comment for words in ("no green run", "test_dirty", "With a model's key", culprit[:12]))


def test_a_last_step_finds_the_failed_step_and_a_red_default_branch_is_compared_with_its_last_green_commit(ci):
    ci.start(GREP, {"notes.txt": ""})
    culprit = ci.push({"notes.txt": "TODO\n"})
    ci.push({"README": "words"})
    run = add_run(ci.hub, "main")
    add_job(ci.hub, run, "test (two)", "Check", running_on="own runner")
    job = ci.within(run, "test")
    (job.workspace / "check.log").write_text("1:TODO\n")
    job.run(log_file="check.log")
    (failure,) = failures_of(job)
    assert (failure.kind, failure.culprit, failure.check.env) == ("regression", culprit, {"LEG": "two"})
    assert "1:TODO" in ci.comment


@slow
def test_what_is_red_on_the_base_is_fixed_there_once_also_by_two_jobs(ci):
    ci.start(GREP, {"notes.txt": ""})
    ci.push({"notes.txt": "TODO\n"})
    ci.propose({"README": "one"})
    run = ci.go_red()
    solving, publishing = ci.after(run, permissions=READ_ONLY), ci.after(run)
    solving.run(mode="solve", **MENDS)
    step = publishing.run(mode="publish", result_folder=solving.result_folder, **MENDS)
    assert step.outputs["outcome"] == "proven", step.log
    assert "already red on `main`" in ci.comment

    ci.propose({"README": "two"}, "other")
    ci.after(ci.go_red(), run_id=2).run(**MENDS)
    (fix,) = ci.fixes
    assert (fix["base"]["ref"], ci.fixed("notes.txt")) == ("main", "done")
    assert fix["html_url"] in ci.comment
    assert "red on the base" in ci.comment


@slow
def test_a_failure_of_the_merge_alone_is_not_fixed_on_the_branch(ci, idle_model):
    ci.start("test ! -e one -o ! -e other", {})
    ci.propose({"one": ""})
    ci.project.git("switch", "main")
    ci.project.commit({"other": ""})
    ci.server.push(ci.project)
    ci.within(ci.go_red("")).run(**idle_model)
    assert "only when merged with main" in ci.comment


def test_a_forks_code_is_never_fetched_or_run(ci, idle_model):
    ci.start(GREP, {"notes.txt": ""})
    ci.propose({"notes.txt": "TODO\n"}, fork=True)
    job = ci.after(ci.go_red("1:TODO", fork=True, by="stranger", head_sha="f" * 40), ref="main")
    step = job.run(**idle_model, **MENDS)
    assert (kinds(job), failures_of(job)[0].runs) == ({"Check": "undetermined"}, 0)
    assert all(words in step.summary for words in ("never runs", "1:TODO"))
    assert not ci.server.writes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"conclusion": "success"}, "did not fail"),
        ({"path": ".github/workflows/darner.yml"}, "start a loop"),
        ({"event": "issue_comment"}, "came of issue_comment"),
        ({"head_sha": "a" * 40}, "has moved on"),
        ({"head_branch": "v1.0"}, "no branch v1.0"),
    ],
)
def test_some_runs_are_left_alone(ci, change, words):
    ci.start(GREP, {})
    step = ci.after(ci.go_red("") | change).run()
    assert (step.exit_code, step.outputs["outcome"], words in step.summary) == (0, "skipped", True)
    assert not ci.server.writes()


@slow
def test_a_fix_is_dropped_if_the_branch_moves_while_it_is_made(ci):
    ci.start(GREP, {"notes.txt": ""})
    ci.propose({"notes.txt": "TODO\n"})
    job = ci.after(ci.go_red())
    ci.server.requests = _Watched(lambda: ci.push({"README": "words"}))
    step = job.run(**MENDS)
    assert (step.outputs["outcome"], ci.fixes) == ("skipped", [])
    assert "has moved on" in ci.comment


class _Watched(list):
    """Acts when Darner first comments, which is after it has looked at the branch."""

    def __init__(self, act):
        self._acts = [act]

    def append(self, request):
        if request.method == "POST" and request.path.endswith("/comments") and self._acts:
            self._acts.pop()()


def test_a_lost_runner_leaves_no_step_and_no_log_and_a_refused_rerun_names_the_permission(ci):
    ci.start(GREP, {})
    run = add_run(ci.hub, "main")
    add_job(ci.hub, run, "test (one)", None)
    add_job(ci.hub, run, "test (two)", "Set up job", job_log("", "Failed to download action: 503"))
    job = ci.after(run, permissions=WRITE_ALL | {"actions": "read"})
    job.run()
    assert kinds(job) == {"test (one)": "not_reproduced", "Set up job": "infrastructure"}
    assert "actions: write" in ci.comment


@slow
@pytest.mark.parametrize(
    ("branch", "pusher", "settings", "words"),
    [
        ("darner/issue-7", "maintainer", {}, "does not fix its own fixes"),
        ("topic", "updater[bot]", {}, "`allowed_bots` does not name"),
        ("topic", "maintainer", {"max_fixes_per_day": 1}, "`max_fixes_per_day` is 1"),
        ("main", "maintainer", {"max_fixes_per_branch": 1}, "`max_fixes_per_branch` is 1"),
    ],
)
def test_a_guard_leaves_the_diagnosis_and_no_fix(ci, branch, pusher, settings, words):
    first = ci.start(GREP, {"notes.txt": ""})
    ci.hub.git("branch", "darner/red-ci-earlier", first)
    ci.hub.close(ci.hub.open_pull("darner/red-ci-earlier"))
    culprit = ci.push({"notes.txt": "TODO"}) if branch == "main" else ci.propose({"notes.txt": "TODO"}, branch)
    ci.after(ci.go_red(by=pusher)).run(**MENDS, **settings)
    assert (words in ci.comment, culprit[:12] in ci.comment, len(ci.fixes)) == (True, True, 1)


@slow
def test_what_was_reported_on_a_commit_counts_towards_the_day_and_the_diagnosis_stays_free(ci, github, idle_model):
    spent = Marker(run="earlier", outcome="unproven", cost_usd=2).heading("No proof.")
    Actions(github).comment_on_commit(ci.start(GREP, {"notes.txt": ""}), spent)
    culprit = ci.propose({"notes.txt": "TODO"})
    ci.after(ci.go_red()).run(**idle_model, max_daily_cost_usd=2)
    assert all(words in ci.comment for words in ("2.00 of the daily", culprit[:12]))


@slow
def test_requests_replies_and_the_payload_fit_githubs_description(ci):
    ci.start(GREP, {"notes.txt": "", "junit.xml": "<testsuite/>"})
    run = ci.go_red(OUTAGE)
    for _ in range(2):
        ci.after(run).run(max_daily_cost_usd=5)
    description, rest = Description(), [request for request in ci.server.requests if request.path != "/graphql"]
    # All runs of a commit are listed only for Darner's own pull requests.
    unused = {route.template for route in routes} - {request.route.template for request in rest}
    assert unused == {"/repos/{owner}/{repo}/actions/runs"}
    assert [fault for request in rest for fault in description.faults(request)] == []
    (hook,) = (
        hook for hook in published("webhooks-examples/api.github.com/index.json") if hook["name"] == "workflow_run"
    )
    assert [WorkflowRun.model_validate(example["workflow_run"]) for example in hook["examples"]]
