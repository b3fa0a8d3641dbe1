"""The agent as the solver, with scripted turns. These show the machinery, and are no solve rate."""

import json
import re

import pytest

from tests.support.histories import START, darner
from tests.support.messages import MessagesServer, call, calls, status
from tests.support.scripts import APPROVE, FINISH, GIVE_UP, by_role, plan, reject

pytestmark = pytest.mark.slow


def run(mined, server, monkeypatch, out, *flags):
    for name, value in server.environ.items():
        monkeypatch.setenv(name, value)
    quick = ["--set", "model_backoff_seconds=0", "--set", "proof_hunk_seconds=0"]
    return darner(mined.project.root, "eval", "run", mined.suite, "--out", out, "--json", *quick, *flags)


def test_the_agent_sees_neither_the_fix_nor_later_history_and_is_graded_by_hidden_tests(mined, tmp_path, monkeypatch):
    apples, figs = mined.tasks["apples"], mined.tasks["figs"]
    look = f"git log --all --format=%s; git show {apples.commit} {figs.commit}; cat shop.dat; ls tests"
    mend = "echo apples >> shop.dat; echo 'tail -n 1 shop.dat | grep apples' > tests/own_test.py"
    coder = [calls(call("run_command", command=look), call("run_command", command=mend)), FINISH]
    with MessagesServer(by_role(planner=[plan("feature", ["shop.dat"])], coder=coder)) as server:
        run(mined, server, monkeypatch, tmp_path / "a", "--task", apples.id)
        seen = json.dumps(list(server.requests))
        wrong = run(mined, server, monkeypatch, tmp_path / "b", "--task", figs.id).json

    assert "open_test.py" in seen
    assert not any(secret in seen for secret in ("apples_test", "grep -q apples", "Sell figs", "pears"))
    right = darner(tmp_path, "eval", "report", "a", "--json").json
    assert (right["delivered"]["count"], right["proven_right"]["rate"]) == (1, 1), right["grades"]
    assert right["cost_per_success_usd"] > 0
    assert (wrong["buckets"], wrong["wrong_approved"]["rate"]) == ({"proven but wrong": [figs.id]}, 1)


def test_a_patch_that_was_sent_back_is_graded_too(mined, tmp_path, monkeypatch):
    def stock(word):
        command = f"echo {word} >> shop.dat; echo 'grep -q app shop.dat' > tests/own_test.py"
        return calls(call("run_command", command=command), FINISH)

    def reviewer(asked):
        return APPROVE if "+apples" in asked.first else reject("It is misspelt.")

    script = by_role(
        planner=[plan("feature", ["shop.dat"])], coder=[stock("appels"), stock("apples")], reviewer=reviewer
    )
    with MessagesServer(script) as server:
        figures = run(mined, server, monkeypatch, tmp_path, "--task", mined.tasks["apples"].id).json
    reviewed = [{"right": False, "refused_by": "reviewer"}, {"right": True, "refused_by": None}]
    assert figures["grades"][0]["reviewed"] == reviewed
    counts = {who: (rate["count"], rate["of"]) for who, rate in figures["wrong_refused"].items()}
    assert counts == {"tester": (0, 1), "reviewer": (1, 1)}
    page = darner(tmp_path, "eval", "report", ".").stdout
    assert re.search(r"Fail the hidden tests \| 0[^|]+\| 1", page), page


def test_an_outage_and_a_spent_budget_leave_tasks_for_the_next_run(mined, tmp_path, monkeypatch):
    with MessagesServer(lambda _: status(401)) as server:
        down = run(mined, server, monkeypatch, tmp_path)
    assert down.returncode > 1
    assert (len(down.json["not_run"]), down.json["grades"]) == (3, [])

    with MessagesServer(by_role(planner=[plan("bug", ["run.sh"])], coder=[GIVE_UP])) as server:
        short = run(mined, server, monkeypatch, tmp_path, "--budget-usd", "2")
        asked = len(server.requests)
        whole = run(mined, server, monkeypatch, tmp_path, "--budget-usd", "6")
        assert len(server.requests) == 3 * asked
    assert (short.returncode, len(short.json["not_run"])) == (1, 2)
    assert "--budget-usd" in short.json["stopped"]
    assert (whole.returncode, whole.json["pass_at_1"]["of"], whole.json["pass_at_1"]["count"]) == (0, 3, 0)


def test_answers_that_the_sandbox_would_show_are_refused(project, monkeypatch):
    task = {"id": "a", "statement": "Fix it", "base": project.commit(START)}
    project.write({"private/suite.jsonl": json.dumps(task)})
    with MessagesServer([]) as server:
        for name, value in server.environ.items():
            monkeypatch.setenv(name, value)
        ran = darner(project.root, "eval", "run", "private/suite.jsonl", "--no-grade", "--out", "../out")
    assert (ran.returncode, server.requests) == (2, [])
    assert "the agent could read it" in ran.stderr


def test_real_fixes_can_be_put_to_the_proof_and_the_gates(mined, tmp_path):
    flags = ["--solver", "reference", "--judge", "--task", mined.tasks["figs"].id, "--json"]
    figures = darner(mined.project.root, "eval", "run", mined.suite, "--out", tmp_path, *flags).json
    assert (figures["right_proven"]["count"], figures["gate_pass"]["count"]) == (1, 1), figures["grades"]
