"""examples/extending, copied into a project as its first line says."""

import shutil
from pathlib import Path

import pytest

from tests.support.messages import call, calls
from tests.support.scripts import FINISH, Calc, by_role, edit, plan
from tests.support.solving import solve_in

EXAMPLE = Path(__file__).parents[2] / "examples/extending"
FILES = Calc.FILES | {
    "api.py": "# Generated from api.proto by `make api`\nVERSION = 1\n",
    "migrations/1.sql": "create table sums (a integer);",
    "migrations/2.sql": "alter table sums add column b real;",
}


@pytest.fixture
def extended_project(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.commit(FILES | {"old.py": "print('old')\n"})
    return project


def test_the_gate_blames_only_new_prints(extended_project):
    base = extended_project.git("rev-parse", "HEAD")
    extended_project.commit({"old.py": "print('old')\nprint('new')\n", "tests/test_new.py": "print(1)\n"})
    ran = extended_project.darner("gates", "--base", base, "--only", "own", "--json")
    assert ran.returncode == 1
    (found,) = ran.json["findings"]
    assert (found["gate"], found["rule"], found["path"], found["line"]) == ("own", "no-print", "old.py", 2)


@pytest.mark.slow
def test_the_stage_hook_stops_a_plan_that_names_a_migration(extended_project):
    solved = solve_in(
        extended_project, Calc.ISSUE, by_role(planner=[plan("bug", ["migrations/2.sql"])]), mcp_servers=[]
    )
    assert solved.result.outcome == "blocked"
    assert "migrations are written by people here" in solved.result.message
    assert not solved.asked("coder")


@pytest.mark.slow
def test_a_run_uses_the_server_and_answers_to_the_hook_and_the_gate(extended_project):
    noisy = edit("calc.py", "    return a - b", "    print(a)\n    return a + b")
    script = by_role(
        planner=[call("database__describe_table", table="sums"), Calc.PLAN],
        coder=[
            edit("api.py", "1", "2"),
            calls(Calc.ADD_TEST, noisy, FINISH),
            calls(edit("calc.py", "    print(a)\n", ""), FINISH),
        ],
    )
    solved = solve_in(extended_project, Calc.ISSUE, script, proof_repeats=2)
    assert "a INTEGER\nb REAL" in solved.asked("planner")[1].last
    assert "api.py is generated" in solved.asked("coder")[1].last
    assert "own/no-print at calc.py:2" in solved.asked("coder")[2].last
    assert "database__describe_table" not in solved.asked("reviewer")[0].tools
    assert solved.result.outcome == "proven"
    assert "api.py" not in solved.patch
