"""From a workflow's text and the names that GitHub shows to the command that is run."""

import subprocess

import pytest

from agent.ci.workflow.naming import locate_job
from agent.ci.workflow.read import read_workflow
from agent.ci.workflow.resolve import ResolvedStep
from agent.ci.workflow.script import SANDBOX_CONTEXTS, NotRunnable, as_check, as_line
from agent.domain.proof import Check
from agent.errors import BadInput

CI = """\
name: CI
on: [push, pull_request]
env: {MODE: ci, KEY: "${{ secrets.KEY }}"}
defaults: {run: {working-directory: ./server/}}
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [ubuntu-latest, windows-latest]
        python: [3.10, "3.13"]
        include: [{python: "3.13", flags: --cov}]
    env: {PYTHON: "${{ matrix.python }}"}
    steps:
      - &checkout {uses: actions/checkout@v7}
      - run: pytest ${{ matrix.flags }} -m ${{ env.MODE }}
        env: {SYSTEM: "${{ runner.os }}", DEBUG: true}
      - {name: Deploy, run: "deploy ${{ steps.build.outputs.path }}"}
  lint:
    name: Lint on ${{ vars.WHERE }}
    needs: test
    steps: [*checkout, {uses: astral-sh/ruff-action@v3, with: {args: format --check}}]
  web:
    needs: [lint]
    uses: ./.github/workflows/node.yml
    with: {script: unit}
"""
NODE = b"""\
on: {workflow_call: {inputs: {script: {type: string}, folder: {default: web}}}}
jobs:
  run:
    steps: [{name: Test, run: "npm run ${{ inputs.script }}", working-directory: "${{ inputs.folder }}"}]
"""


def locate(name, data=None):
    workflow = read_workflow(data or CI.encode(), "ci.yml")
    return locate_job(workflow, name, {".github/workflows/node.yml": NODE}.get, SANDBOX_CONTEXTS)


@pytest.mark.parametrize("data", [CI.encode(), CI.replace("\n", "\r\n").encode("utf-8-sig"), CI.encode("utf-16")])
@pytest.mark.parametrize("name", ["test (windows-latest, 3.13)", "test (windows-latest, 3.13, --cov)"])
def test_a_step_gets_its_legs_values_the_defaults_and_the_plain_variables(name, data):
    step = locate(name, data).step("Run pytest --cov -m ci")
    env = {"MODE": "ci", "PYTHON": "3.13", "SYSTEM": "Windows", "DEBUG": "true"}
    assert as_check(step) == Check(command="pytest --cov -m ci", folder="server", env=env)
    assert step.unresolved_env == ("KEY",)


def test_an_unquoted_version_is_a_number_as_it_is_to_github():
    assert locate("test (ubuntu-latest, 3.1)").leg == {"os": "ubuntu-latest", "python": 3.1}


def test_a_reusable_workflow_is_followed_with_its_inputs():
    found = locate("web / run")
    assert (found.top, as_check(found.step("Test"))) == ("web", Check(command="npm run unit", folder="web"))


def test_an_action_that_only_runs_a_checker_stands_for_its_command():
    assert as_check(locate("Lint on Mars").steps[1]).command == "ruff format --check ."


def test_unknown_names_find_nothing():
    assert locate("release") is None
    assert locate("web / run").step("Set up job") is None


def test_a_workflow_knows_its_events_and_what_a_job_waits_for():
    workflow = read_workflow(CI.encode(), "ci.yml")
    assert (list(workflow.events), workflow.needed_by("web")) == (["push", "pull_request"], {"lint", "test"})


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (locate("test (ubuntu-latest, 3.1)").step("Deploy"), r"cannot resolve \$\{\{ steps.build.outputs.path"),
        (ResolvedStep("", uses="actions/cache@v5"), "the action actions/cache@v5"),
        (ResolvedStep("", run="Invoke-Pester", shell="pwsh"), "the shell pwsh"),
        (ResolvedStep("", run="python -m pip install -e .\nnpm ci"), "installs packages"),
        (ResolvedStep("", run="make", folder="../other"), "outside the repository"),
    ],
)
def test_a_step_that_cannot_be_repeated_says_why(step, reason):
    with pytest.raises(NotRunnable, match=reason):
        as_check(step)


@pytest.mark.parametrize(
    ("run", "shell", "exit_code"),
    [
        ("false\ntrue", None, 1),
        ("false | cat", None, 0),
        ("false | cat", "bash", 1),
        ("npm ci && echo done >> $GITHUB_STEP_SUMMARY", None, 0),
        ('test "$DATA" = "$(dirname "$PWD")/it\'s"', None, 0),
        ("raise SystemExit(3)", "python", 3),
    ],
)
def test_the_command_ends_as_it_would_on_the_runner(project, run, shell, exit_code):
    project.write({"sub/file": ""})
    step = ResolvedStep("", run=run, shell=shell, folder="sub", env={"DATA": "$GITHUB_WORKSPACE/it's"})
    assert subprocess.run(["bash", "-c", as_line(as_check(step))], cwd=project.root).returncode == exit_code


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no `jobs`"), ("- a", "no `jobs`"), ("jobs:\n  a:\n    steps: 3", "line 3"), ("jobs: [", "not valid YAML")],
)
def test_what_is_not_a_workflow_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        read_workflow(text.encode(), "ci.yml")
