"""Whole runs, with a scripted model, in which checks, the formatter, lock files and the kind `untested` decide."""

import os
import subprocess
import sys

import pytest

from agent.domain.proof import Check
from agent.pipeline.finishing import formatters_of
from tests.support.messages import call, calls
from tests.support.packages import wheel
from tests.support.registry import serve_registry
from tests.support.scripts import FINISH, Dial, edit, plan
from tests.support.solving import solve_in
from tests.support.toolchains import require

WORKFLOW = "on: push\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {}\n"


def with_check(line):
    return Dial.FILES | {".github/workflows/ci.yml": WORKFLOW.format(line)}


def patch_of(solved):
    return solved.folder.patch_path.read_text()


@pytest.mark.slow
def test_the_formatter_runs_on_the_models_files_that_were_formatted_before(project):
    project.commit(
        with_check("ruff format --check .") | {"neat.py": "A = 1\n", "untidy.py": "B=1\nC=1\n", "other.py": "D=1\n"}
    )
    edits = calls(Dial.FIX, edit("neat.py", "A = 1", "A=2"), edit("untidy.py", "B=1", "B=2"))
    solved = solve_in(project, Dial.ISSUE, Dial.script(coder=[edits, FINISH]))
    assert (solved.result.outcome, solved.notices("fixer")) == ("proven", ["Formatted neat.py with ruff format."])
    assert [line for line in patch_of(solved).splitlines() if line[:2] in ("+A", "+B", "+C", "+D")] == [
        "+A = 2",
        "+B=2",
    ]


@pytest.mark.parametrize(
    ("check", "formatters"),
    [
        ("uv run pre-commit run --show-diff-on-failure -a", ["uv run pre-commit run ruff-format --all-files"]),
        ("oxlint src && oxfmt --check src", ["oxfmt src"]),
        ("ruff check .", []),
    ],
)
def test_only_what_lays_code_out_counts_as_a_formatter(check, formatters):
    files = {".pre-commit-config.yaml": b"repos:\n- hooks:\n  - id: ruff\n  - id: ruff-format\n  - id: blacken-docs\n"}
    assert [each.command for each in formatters_of([Check(command=check)], files.get)] == formatters


@pytest.mark.slow
def test_a_check_of_ci_that_a_run_breaks_goes_back_to_the_coder(project):
    project.commit(with_check("ruff check --select F .") | {"neat.py": "A = 1\n"})
    breaking = calls(Dial.FIX, edit("neat.py", "A = 1", "import os"))
    solved = solve_in(
        project, Dial.ISSUE, Dial.script(coder=[breaking, FINISH, edit("neat.py", "import os", "A = 1"), FINISH])
    )
    assert [each.proof.checks[0].state for each in solved.events("proof_made")] == ["broken", "passed"]
    assert "- `ruff check --select F .`" in solved.asked("coder")[0].first
    assert solved.result.outcome == "proven"


def test_an_untested_change_has_an_outcome_of_its_own(project):
    project.commit(Dial.FILES | {"deploy.sh": "echo finsihed\n"})
    script = Dial.script(planner=[plan("untested", ["deploy.sh"])], coder=[edit("deploy.sh", "sih", "ish"), FINISH])
    result = solve_in(
        project, "The script that deploys has a typo in its last message", script, allow_untested=True
    ).result
    assert (result.outcome, result.proof.proven, result.exit_code) == ("untested", False, 0)


def test_an_untested_plan_that_is_not_allowed_stops_before_any_coding(project):
    project.commit(Dial.FILES | {"deploy.sh": "echo finsihed\n"})
    script = Dial.script(planner=[plan("untested", ["deploy.sh"])])
    solved = solve_in(project, "The script that deploys has a typo in its last message", script)
    assert (solved.result.outcome, solved.asked("coder")) == ("needs_answers", [])
    assert "`agent:untested`" in solved.result.questions[0]
    assert "must add `network`" in solved.asked("planner")[0].first


@pytest.mark.slow
def test_a_bump_by_the_model_is_proven_with_its_lock_file_renewed(project, monkeypatch):
    require("uv")
    manifest = '[project]\nname = "dial"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["fancy>=1"]\n'
    with serve_registry() as registry:
        registry.files, newer = wheel("fancy"), wheel("fancy", version="2.0")
        monkeypatch.setenv("PIP_INDEX_URL", index := f"{registry.url}/simple")
        project.write(Dial.FILES | {"pyproject.toml": manifest})
        lock = ["uv", "lock", "--no-cache", "--no-config", f"--default-index={index}", f"--python={sys.executable}"]
        subprocess.run(lock, cwd=project.root, env={"PATH": os.environ["PATH"]}, check=True)
        project.commit()
        registry.files |= newer | {"/simple/fancy/": registry.files["/simple/fancy/"] + newer["/simple/fancy/"]}
        bump = calls(edit("pyproject.toml", "fancy>=1", "fancy>=2"), call("run_tests"))
        script = Dial.script(planner=[plan("dependency", ["pyproject.toml"])], coder=[bump, FINISH])
        permissions = ["read", "write", "execute", "network"]
        solved = solve_in(
            project, "Require version 2 of fancy, which has a fix that we need", script, permissions=permissions
        )
    proof = solved.result.proof
    assert (solved.result.outcome, proof.versions, proof.lock_files) == ("proven", ["fancy 2.0"], ["uv.lock"])
    assert f"{registry.url}/files/fancy-2.0" in patch_of(solved)
