import json
import re
import shutil
import subprocess
from textwrap import dedent

import pytest

from agent.ci.workflow.expressions import render
from agent.cli.main import main
from agent.config.load import load_settings
from agent.config.yamlfile import plain, read_yaml

CI = """\
    # The project's own CI.
    name: CI
    on: [push, pull_request]
    permissions: {}
    env:
      LANG: C.UTF-8
      FORCE_COLOR: 1
      TOKEN: ${{ secrets.TOKEN }}

    jobs:
        lint:   # keep this first
            runs-on: ubuntu-latest
            steps:
                - run: ruff check
        test:
            runs-on: ${{ matrix.os }}
            defaults: {run: {working-directory: server}}
            strategy:
                matrix:
                    os: [windows-latest, ubuntu-latest]
                    python: ["3.9", "3.10", "3.15-dev"]
            services:
                db: {image: "postgres:17", ports: ["5432:5432"]}
            steps:
                - uses: actions/checkout@0123456789012345678901234567890123456789 # v7.0.1
                  with: {submodules: true, ref: "${{ github.head_ref }}"}
                - uses: actions/setup-python@v7
                  with: {python-version: "${{ matrix.python }}"}
                - if: runner.os == 'Windows'
                  run: choco install make
                - id: cache
                  uses: actions/cache@v5
                  with: {path: .venv, key: "${{ matrix.python }}-${{ hashFiles('*.lock', matrix.os) }}"}
                - if: steps.cache.outputs.cache-hit != 'true' && matrix.python != '3.9'
                  run: make deps
                - run: mypy .
                - run: |
                      pip install -e .
                      pytest -q tests
                - run: echo done
        deploy:
            needs: test
            runs-on: ubuntu-latest
            steps:
                - run: ./deploy

    # One run at a time.
    concurrency: ci
    """


@pytest.fixture
def init(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def run(*arguments, code=0):
        assert main(["init", "--json", *arguments]) == code
        return json.loads(capsys.readouterr().out)

    return run


def read(project, path):
    return plain(read_yaml((project.root / ".github" / path).read_bytes(), path))


ROUTED = "${{ needs.route.outputs.ref }}"


def darner_job(project):
    return read(project, "workflows/darner.yml")["jobs"]["darner"]


def test_the_set_up_of_one_linux_entry_is_written_in_literally(project, init):
    project.write({".github/workflows/ci.yml": CI})
    assert init()["source"]["matrix"] == {"os": "ubuntu-latest", "python": "3.10"}
    job = darner_job(project)
    checkout, python, cache, deps, install, darner, upload = job["steps"]
    assert checkout["with"] == {"submodules": True, "persist-credentials": False, "ref": ROUTED}
    assert python["with"] == {"python-version": "3.10"}
    assert cache["with"]["key"] == "3.10-${{ hashFiles('*.lock', 'ubuntu-latest') }}"
    assert deps["if"] == "${{ steps.cache.outputs.cache-hit != 'true' }}"
    assert (install["run"], install["working-directory"]) == ("pip install -e .", "server")
    assert (darner["uses"], upload["if"]) == ("OWNER/darner@main", "always()")
    assert (job["runs-on"], list(job["services"])) == ("ubuntu-latest", ["db"])
    assert job["permissions"] == {"contents": "write", "pull-requests": "write", "issues": "write", "actions": "write"}


def test_the_workflow_follows_the_default_branch_and_each_workflow_that_checks_pull_requests(project, init):
    others = {"lint.yml": "on: pull_request", "cpp.yml": "name: C++\non: [pull_request]", "release.yml": "on: release"}
    project.write(
        {f".github/workflows/{name}": f"{text}\njobs: {{a: {{steps: []}}}}\n" for name, text in others.items()}
    )
    project.git("switch", "--quiet", "--create", "trunk")
    for flags in ((), ("--team",)):
        init(*flags)
    events = read(project, "workflows/darner.yml")["on"]
    assert events["push"] == {"branches": ["trunk"]}
    assert events["workflow_run"]["workflows"] == ["C\\+\\+", ".github/workflows/lint.yml"]
    assert len((project.root / ".github/workflows/darner.yml").read_text().splitlines()) <= 75


def test_the_settings_make_the_tests_run_as_in_ci_without_its_secrets(project, init):
    project.write({".github/workflows/ci.yml": CI})
    unknowns = init()["unknowns"]
    settings = load_settings((project.root / ".github/darner.yml").read_bytes())
    assert settings.test_command == "cd server && pytest -q tests"
    assert (settings.sandbox_ports, settings.sandbox_env) == ([5432], {"LANG": "C.UTF-8"})
    assert "TOKEN" not in darner_job(project)["env"]
    assert any("`TOKEN`" in unknown for unknown in unknowns)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_the_red_ci_job_is_added_and_every_other_byte_stays(project, init, saved):
    before = saved(dedent(CI)).encode()
    project.write({".github/workflows/ci.yml": before})
    init("--red-ci")
    after = (project.root / ".github/workflows/ci.yml").read_bytes()
    cut = before.index(b"./deploy") + len("./deploy")
    assert after.startswith(before[:cut])
    assert after.endswith(before[cut:])
    assert after.count(b"\r") in (0, after.count(b"\n"))
    job = read(project, "workflows/ci.yml")["jobs"]["darner"]
    assert (job["needs"], job["permissions"]["actions"]) == (["lint", "test"], "read")
    assert job["if"] == "failure() && !startsWith(github.head_ref || github.ref_name, 'darner/')"
    assert "already has a job" in init("--red-ci", code=2)["error"]


@pytest.mark.parametrize(("versions", "python"), [('{"python": "3.9"}', "3.9"), ("{}", "3.10"), ("", "3.10")])
def test_the_red_ci_job_sets_up_the_leg_that_failed(project, init, versions, python):
    project.write({".github/workflows/ci.yml": CI})
    init("--red-ci")
    _, ask, set_up, *_ = read(project, "workflows/ci.yml")["jobs"]["darner"]["steps"]
    assert (ask["with"], ask["continue-on-error"]) == ({"mode": "route"}, True)
    contexts = {"steps": {ask["id"]: {"outputs": {"versions": versions}}}}
    assert render(set_up["with"]["python-version"], contexts).text == python


def test_nothing_of_the_users_is_overwritten(project, init):
    project.write({".github/workflows/ci.yml": CI, ".github/darner.yml": "label: it's ready\n"})
    assert any("sandbox_ports" in unknown for unknown in init()["unknowns"])
    assert read(project, "darner.yml") == {"label": "it's ready"}
    assert "'it''s ready'" in read(project, "workflows/darner.yml")["jobs"]["route"]["if"]
    init()
    project.write({".github/workflows/darner.yml": "# mine\n"})
    assert "--force" in init(code=2)["error"]
    init("--force")


def one_job(*steps, more=""):
    job = f"  test:\n    runs-on: ubuntu-latest\n{more}    steps:\n" + "".join(f"      - {step}\n" for step in steps)
    return f"on: push\njobs:\n{job}".encode()


@pytest.mark.parametrize(
    ("command", "fetch"),
    [
        ("cargo test --all", "cargo fetch"),
        ("go test ./...", "go mod download"),
        ("uv run --frozen --group test pytest", "uv sync --frozen --group test"),
        ("./mvnw -B verify", "./mvnw -B verify"),
        ("tox", "pip install -e . pytest"),
    ],
)
def test_what_a_runner_would_fetch_is_fetched_first(project, init, command, fetch):
    project.write({".github/workflows/ci.yml": one_job(f"run: {command}")})
    init()
    assert [step["run"] for step in darner_job(project)["steps"] if "run" in step] == [fetch]


@pytest.mark.parametrize(
    ("workflow", "said"),
    [
        (one_job("run: use ${{ needs.build.outputs.name }}", "run: pytest"), "needs.build.outputs.name"),
        (one_job("uses: actions/download-artifact@v7", "run: pytest"), "brings from another job"),
        (one_job("run: make test"), "How to read the results of `make test`"),
        (one_job("run: pytest", more="    services: {db: {image: redis, ports: [6379]}}\n"), "the service `db`"),
        (b"jobs: [", "ci.yml, line 1"),
    ],
)
def test_it_says_exactly_what_it_could_not_work_out(project, init, workflow, said):
    project.write({".github/workflows/ci.yml": workflow})
    assert any(said in unknown for unknown in init()["unknowns"])
    assert not re.search(r"needs\.(?!route\.)", (project.root / ".github/workflows/darner.yml").read_text())


def test_a_reusable_workflow_gets_its_callers_inputs(project, init):
    caller = "on: push\njobs:\n  ci:\n    uses: ./.github/workflows/t.yml\n    with: {node: 22}\n"
    called = one_job("run: nvm install ${{ inputs.node }}", "run: npx jest").replace(b"push", b"workflow_call")
    project.write({".github/workflows/ci.yml": caller, ".github/workflows/t.yml": called})
    init()
    assert darner_job(project)["steps"][1] == {"run": "nvm install 22"}


def test_with_no_ci_the_steps_are_a_stated_guess(project, init):
    project.write({"pyproject.toml": "[project.optional-dependencies]\ntests = []\n", "package-lock.json": "{}"})
    assert "a guess from pyproject.toml and package-lock.json" in init()["unknowns"][0]
    runs = [step["run"] for step in darner_job(project)["steps"] if "run" in step]
    assert runs == ['pip install -e ".[tests]"', "npm ci"]


def test_an_unknown_job_is_answered_with_the_known_ones(project, init):
    project.write({".github/workflows/ci.yml": CI})
    assert "ci.yml:lint, ci.yml:test" in init("--job", "tset", code=2)["error"]


@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline"]], ids=lambda linter: linter[0])
@pytest.mark.parametrize("flags", [("--no-team",), ()], ids=["label", "team"])
def test_the_linters_pass_it(project, init, linter, flags):
    if not shutil.which(linter[0]):
        pytest.skip(f"{linter[0]} is not installed")
    project.write({".github/workflows/ci.yml": CI})
    init(*flags)
    done = subprocess.run([*linter, ".github/workflows/darner.yml"], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def runs_of(project):
    return [step.get("run") or step["uses"].partition("@")[0] for step in darner_job(project)["steps"][1:-2]]


def test_it_refuses_to_run_outside_a_repository(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 2
    assert "not in a git repository" in capsys.readouterr().err
    assert not (tmp_path / ".github").exists()


@pytest.mark.parametrize("flags", [("--red-ci",), ("--job", "test")])
def test_a_refusal_names_the_workflow_that_cannot_be_read(project, init, flags):
    project.write({".github/workflows/ci.yml": b"on: push\njobs:\n\ttest: {}\n"})
    assert "ci.yml, line 3: not valid YAML" in init(*flags, code=2)["error"]


@pytest.mark.parametrize(("imported", "setting"), [("../dist/a.js", "npm run build"), ("../src/a.js", None)])
def test_the_build_leaves_the_workflow_and_is_a_setting_if_the_tests_need_it(project, init, imported, setting):
    scripts = {"build": "tsc", "test": "node --test"}
    workflow = one_job("run: npm ci", "run: npm run build", "run: npm test")
    project.write({".github/workflows/ci.yml": workflow, "package.json": json.dumps({"scripts": scripts})})
    project.write({"test/a.test.js": f'require("{imported}")', "src/a.js": ""})
    wrote_settings = ".github/darner.yml" in init()["written"]
    assert runs_of(project) == ["npm ci"]
    assert (read(project, "darner.yml") if wrote_settings else {}).get("build_command") == setting


def test_a_command_is_not_written_down_while_another_might_do_better(project, init):
    workflow = one_job("run: poetry install", 'run: ". .venv/bin/activate; pytest -x"')
    project.write({".github/workflows/ci.yml": workflow, "test_a.py": "def test_a(): ..."})
    init()
    assert read(project, "darner.yml") == {"version": 1, "allow_untested": True}


def test_a_job_that_is_chosen_by_hand_is_written_down_with_its_activation(project, init):
    workflow = one_job("run: poetry install", 'run: ". env/bin/activate; pytest -x"')
    project.write({".github/workflows/ci.yml": workflow, "test_a.py": "def test_a(): ..."})
    init("--job", "test")
    (suite,) = load_settings((project.root / ".github/darner.yml").read_bytes()).suites
    assert ". ./env/bin/activate" in suite.command
    assert suite.command.strip().endswith("\npytest -x")


def test_tests_that_only_a_feature_compiles_are_written_down(project, init):
    project.write({".github/workflows/ci.yml": one_job("run: cargo test --all-features"), "Cargo.toml": ""})
    init()
    assert read(project, "darner.yml")["test_command"] == "cargo test --all-features"


def test_a_checkout_under_a_path_moves_to_the_top_with_all_that_names_it(project, init):
    steps = [
        "{uses: actions/checkout@v4, with: {path: src/a.test/b}}",
        "{uses: actions/setup-go@v6, with: {go-version-file: src/a.test/b/go.mod}}",
        "{run: ./tools.sh, working-directory: '${{ env.GOPATH }}/src/a.test/b'}",
        "{run: go test ./..., working-directory: src/a.test/b}",
    ]
    workflow = one_job(*steps, more="    env: {GOPATH: '${{ github.workspace }}'}\n")
    project.write({".github/workflows/ci.yml": workflow, "go.mod": "module a.test/b\n"})
    init()
    job = darner_job(project)
    assert "env" not in job
    assert job["steps"][:4] == [
        {"uses": "actions/checkout@v4", "with": {"persist-credentials": False, "ref": ROUTED}},
        {"uses": "actions/setup-go@v6", "with": {"go-version-file": "./go.mod"}},
        {"run": "./tools.sh", "continue-on-error": True},
        {"run": "go mod download"},
    ]


def test_only_a_variable_that_the_tests_may_miss_is_asked_about(project, init):
    env = "{CI: quick, SHA: '${{ github.sha }}', CODECOV_TOKEN: '${{ secrets.A }}', KEY: '${{ secrets.B }}'}"
    project.write({".github/workflows/ci.yml": one_job("run: pytest", more=f"    env: {env}\n")})
    asked = [unknown for unknown in init()["unknowns"] if unknown.startswith("Whether")]
    assert [re.findall("SHA|CODECOV|KEY", unknown) for unknown in asked] == [["KEY"], ["KEY"]]
    assert read(project, "darner.yml")["sandbox_env"] == {"CI": "quick"}


@pytest.mark.parametrize(("label", "written"), [("20.04", "latest"), ("slim", "latest"), ("24.04", "24.04")])
def test_a_runner_that_cannot_start_darner_is_replaced(project, init, label, written):
    job = f"{{runs-on: ubuntu-{label}, steps: [{{run: pytest}}]}}"
    project.write({".github/workflows/ci.yml": f"on: push\njobs: {{test: {job}}}"})
    init()
    assert darner_job(project)["runs-on"] == f"ubuntu-{written}"


@pytest.mark.parametrize(("tool", "marked"), [("prettier", ["on", "jobs", "darner", "test_command"]), ("eslint", [])])
def test_what_is_written_is_exempt_from_the_projects_prettier(project, init, tool, marked):
    package = json.dumps({"devDependencies": {tool: "1"}})
    project.write({".github/workflows/ci.yml": one_job("run: npx jest"), "package.json": package})
    text = "".join((project.root / path).read_text() for path in sorted(init("--red-ci")["written"]))
    assert sorted(re.findall(r"# prettier-ignore\n *(\w+):", text)) == sorted(marked)
