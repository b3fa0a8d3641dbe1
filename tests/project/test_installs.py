import re

import pytest

PYTHON = {"pyproject.toml": '[project]\nname = "a"\n[dependency-groups]\ntest = ["pytest"]\n', "test_a.py": ""}
TOX = {
    **PYTHON,
    "tox.ini": "[tox]\nenvlist = py{py3,38,39}\n[testenv]\ndependency_groups = test\ncommands = pytest {posargs}\n",
}
ACTION = "runs:\n  using: composite\n  steps:\n"


def lines(recipe):
    return [str(step).partition("@v")[0] for step in recipe.install]


def test_checks_are_taken_out_of_a_step_that_also_installs(recipe):
    found = recipe({}, 'run: "pip install -e .\\nruff check\\npip install x"', "run: mypy .", "run: pytest")
    assert lines(found) == ["pip install -e .\npip install x"]


def test_an_install_inside_the_test_target_becomes_a_step(recipe):
    files = {"Makefile": "coverage:\n\tpython3 -m pip install coverage\n\tcoverage run -m unittest\n"}
    found = recipe(files, "run: make coverage")
    assert lines(found) == ["python3 -m pip install coverage"]
    assert "pip install" not in found.suites[0].line(lambda path: files.get(path, "").encode() or None)


@pytest.mark.parametrize(
    ("step", "install"),
    [
        ("run: tox run -e py313", "tox -e py313 --notest"),
        ("run: python -m tox", "python -m tox -e py --notest"),
        ("run: tox -e py$(echo 3.13 | tr -d .)", "tox -e py$(echo 3.13 | tr -d .) --notest"),
        ("{run: uv run tox run, env: {TOX_ENV: py3.13}}", "uv run tox -e py3.13 --notest"),
    ],
)
def test_tox_builds_its_environment_in_the_workflow(recipe, step, install):
    assert lines(recipe(TOX, step)) == [install]


def test_an_environment_that_ci_builds_is_not_built_twice(recipe):
    found = recipe(TOX, "run: tox run -e py --notest", "run: tox run -e py --skip-pkg-install")
    assert lines(found) == ["tox run -e py --notest"]


def test_what_follows_another_jobs_artifact_is_replaced_by_the_manifests_install(recipe):
    steps = ["uses: actions/download-artifact@v4", "run: tar xf dist/*.tar.gz", "run: sudo apt-get install libx"]
    found = recipe(PYTHON, *steps, "run: pip install dist/*.whl", "run: pytest")
    assert lines(found) == [
        "sudo apt-get install libx",
        "actions/setup-python",
        "python -m pip install --upgrade pip",
        "pip install -e . --group test",
    ]
    assert "brings from another job" in found.unknowns[0]


def test_a_local_action_that_only_sets_up_is_used_as_it_is(recipe):
    files = {"setup/action.yml": ACTION + "  - {run: npm ci, shell: bash}\n"}
    assert lines(recipe(files, "uses: ./setup", "run: npx jest")) == ["./setup"]


def test_a_local_action_that_does_more_is_written_out_with_its_inputs(recipe):
    steps = [
        "{uses: actions/setup-node@v6, with: {node-version: '${{ inputs.node }}'}}",
        "{uses: actions/download-artifact@v4, if: inputs.dist}",
        "{run: npm ci && npx jest, shell: bash}",
    ]
    action = "inputs: {dist: {}}\n" + ACTION + "".join(f"  - {step}\n" for step in steps)
    found = recipe({"test/action.yml": action}, "{uses: ./test, with: {node: 22}}")
    assert lines(found) == ["actions/setup-node", "npm ci"]
    assert found.install[0].step["with"] == {"node-version": "22"}
    assert (found.suites[0].command, found.unknowns) == ("npx jest", ())


def test_an_axis_that_another_job_computes_gets_a_usual_value_and_a_word(recipe):
    matrix = "strategy: {matrix: {python: '${{ fromJSON(needs.list.outputs.versions) }}'}}"
    setup = "{uses: actions/setup-python@v7, with: {python-version: '${{ matrix.python }}'}}"
    found = recipe({}, setup, "run: pytest", job=matrix)
    assert found.install[0].step["with"] == {"python-version": "3.13"}
    assert "another job computes it" in found.unknowns[0]


@pytest.mark.parametrize(
    ("files", "last"),
    [
        ({"setup.py": "", "requirements/test.txt": ""}, "pip install -e . -r requirements/test.txt pytest"),
        ({"setup.py": "extras_require={'tests': []}"}, 'pip install -e ".[tests]" pytest'),
        ({**PYTHON, "uv.lock": ""}, "pip install uv && uv sync --frozen --group test"),
        ({"Pipfile.lock": ""}, "pip install pipenv && pipenv install --dev --system"),
        ({"tox.ini": "[testenv]\ndeps = x\ncommands = pytest\n"}, "pip install tox && tox run -e py --notest"),
        ({"package.json": '{"packageManager": "pnpm@9.1.0+sha"}'}, "npm install --global pnpm@9.1.0 && pnpm install"),
        ({"package.json": "{}", "bun.lock": ""}, "bun install"),
        ({"deno.json": "{}"}, "deno install && deno test --no-run --allow-all"),
        ({"api/go.mod": "module a"}, "go mod download"),
        ({"Cargo.toml": ""}, "cargo fetch"),
        ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"),
        ({"Gemfile": ""}, "ruby/setup-ruby"),
        ({"composer.json": "{}"}, "composer install --no-interaction"),
        ({"A.sln": ""}, "dotnet restore"),
    ],
)
def test_with_no_workflow_the_manifests_decide(recipe, files, last):
    found = recipe(files)
    assert (lines(found)[-1], found.install[-1].origin.kind) == (last, "manifest")
    assert "They are a guess" in found.unknowns[0]


def test_a_task_that_cannot_be_followed_leaves_the_install_to_the_manifests(recipe):
    found = recipe(PYTHON, "run: task test")
    assert lines(found)[-1] == "pip install -e . --group test"
    assert "What `task test` installs" in found.unknowns[0]


def test_a_leg_that_is_allowed_to_fail_is_not_chosen(recipe):
    job = "strategy: {matrix: {py: ['3.14', '3.15']}}\n    continue-on-error: ${{ matrix.py == '3.15' }}"
    assert lines(recipe({}, "run: uv python install ${{ matrix.py }}", "run: pytest", job=job)) == [
        "uv python install 3.14"
    ]


def test_a_step_that_ci_skips_when_nothing_changed_always_runs(recipe):
    steps = [
        "{uses: dorny/paths-filter@v3, id: changed}",
        "{run: npm ci, if: steps.changed.outputs.js}",
        "run: npx jest",
    ]
    assert [step.step for step in recipe({}, *steps).install] == [{"run": "npm ci"}]


def test_a_condition_on_a_step_that_does_not_exist_is_dropped(recipe):
    found = recipe({}, "{run: npm ci, if: steps.cache.outputs.cache-hit != 'true'}", "run: npx jest")
    assert [step.step for step in found.install] == [{"run": "npm ci"}]


def test_a_step_that_only_prints_is_left_out_and_one_that_sets_a_variable_is_not(recipe):
    steps = ["run: echo '${{ toJson(github) }}'", "run: node --version", "run: echo A=1 >> $GITHUB_ENV"]
    assert lines(recipe({}, *steps, "run: npx jest")) == ["echo A=1 >> $GITHUB_ENV"]


def test_the_projects_own_script_cannot_keep_darner_from_starting_unless_it_installs(recipe):
    files = {"a.sh": "pip install x", "zones.py": ""}
    found = recipe(files, "run: sh a.sh", "run: python zones.py", "run: locale-gen", "run: pytest")
    assert [step.step.get("continue-on-error") for step in found.install] == [None, True, None]


@pytest.mark.parametrize(("allowed", "version"), [("true", "3.14"), ("false", "3.15")])
def test_a_python_that_may_be_a_prerelease_is_not_chosen(recipe, allowed, version):
    inputs = "{python-version: '${{ matrix.py }}', allow-prereleases: " + allowed + "}"
    job = "strategy: {matrix: {py: ['3.9', '3.14', '3.15', pypy3.11]}}"
    found = recipe({}, f"{{uses: actions/setup-python@v7, with: {inputs}}}", "run: pytest", job=job)
    assert found.install[0].step["with"]["python-version"] == version


def test_a_leg_without_options_is_chosen(recipe):
    job = "strategy: {matrix: {flags: ['-tags x2', '', '-race']}}"
    assert "-" not in recipe({}, "run: go test ${{ matrix.flags }} ./...", job=job).suites[0].command


@pytest.mark.parametrize(
    ("files", "steps"),
    [
        ({"go.mod": "", "a.go": ""}, ["go mod download", "go test ./... -exec true"]),
        ({"Cargo.toml": "[package]", "src/lib.rs": ""}, ["cargo fetch", "cargo test --no-run"]),
    ],
)
def test_what_every_copy_would_compile_is_compiled_once_and_may_fail(recipe, files, steps):
    found = recipe(files)
    assert (lines(found)[-2:], found.install[-1].step["continue-on-error"]) == (steps, True)


@pytest.mark.parametrize(("check", "wanted"), [("uses: pre-commit/action@v3", True), ("run: ruff check", False)])
def test_pre_commits_hooks_are_installed_if_ci_runs_them(recipe, check, wanted):
    found = recipe({".pre-commit-config.yaml": ""}, check, "run: pytest")
    assert ("pipx install pre-commit && pre-commit install-hooks" in lines(found)) == wanted


@pytest.mark.parametrize(
    ("command", "fetch"),
    [
        ("uv run --with pytest pytest -q", "uv run --with pytest pytest --version"),
        ("uv run --isolated python -m pytest", "uv run --isolated python --version"),
        ("uvx pytest", "uvx pytest --version"),
        ("uv run -p 3.12 --extra test pytest", "uv sync -p 3.12 --extra test"),
    ],
)
def test_uv_fetches_the_very_environment_that_the_tests_use(recipe, command, fetch):
    assert lines(recipe(PYTHON, f"run: {command}")) == [fetch]


def test_a_conda_environment_is_put_on_the_path(recipe):
    found = recipe(PYTHON, "uses: mamba-org/setup-micromamba@v2", "{run: pytest, shell: 'bash -el {0}'}")
    assert lines(found)[-1] == 'echo "$CONDA_PREFIX/bin" >> "$GITHUB_PATH"'


def test_a_bare_tox_builds_an_environment_that_is_meant_for_tests(recipe):
    config = "[tox]\nenvlist = typing, py{39,310}-{full,bare}\n[testenv]\ncommands = pytest\n"
    assert lines(recipe({**PYTHON, "tox.ini": config}, "run: tox")) == ["tox -e py-full --notest"]


def test_a_check_runs_in_the_environment_that_tox_builds_for_it(recipe):
    config = TOX["tox.ini"] + "[testenv:lint]\ndeps = ruff\ncommands = ruff check\n"
    lint = "on: push\njobs: {lint: {steps: [{run: tox -e lint}]}}"
    found = recipe({**PYTHON, "tox.ini": config, ".github/workflows/lint.yml": lint}, "run: tox -e py")
    assert lines(found) == ["tox -e py --notest", "tox -e lint --notest"]
    assert [each.check.command for each in found.checks] == ['PATH="$PWD/.tox/lint/bin:$PATH" ruff check']


@pytest.mark.parametrize(("version", "name"), [("3.13", "py313-new"), ("3.13.1", "py313-new"), ("3.x", "py-old")])
def test_a_bare_tox_uses_the_environment_for_the_jobs_python(recipe, version, name):
    config = "[tox]\nenvlist = py39-old, py313-new\n[testenv]\ncommands = pytest\n"
    python = f"{{uses: actions/setup-python@v7, with: {{python-version: '{version}'}}}}"
    for_reports = "{uses: actions/setup-python@v7, with: {python-version: '3.9'}}"
    found = recipe({**PYTHON, "tox.ini": config}, python, "run: tox", for_reports)
    assert lines(found)[-1] == f"tox -e {name} --notest"
    assert set(re.findall(r"\.tox/([\w-]+)", found.suites[0].setup)) == {name}


def test_an_install_among_toxs_commands_runs_in_its_environment(recipe):
    config = "[testenv]\nskip_install = true\ncommands_pre = poetry install\ncommands = pytest\n"
    build, install = lines(recipe({**PYTHON, "tox.ini": config}, "run: tox -e py"))
    assert build == "tox -e py --notest"
    assert re.fullmatch(r"export VIRTUAL_ENV=\S+/\.tox/py && .* && poetry install", install)


def test_a_command_that_tox_only_starts_is_set_up(recipe):
    found = recipe(TOX, "run: tox exec -e py -- python seed.py", "run: tox -e py")
    assert (lines(found)[0], found.suites[0].command) == ("tox exec -e py -- python seed.py", "pytest")


def test_toxs_list_of_packages_counts_for_more_than_a_dev_extra(recipe):
    project = '[project.optional-dependencies]\ndev = ["tox"]\n'
    found = recipe({**PYTHON, "pyproject.toml": project, "tox.ini": "[testenv]\ndeps = mock\ncommands = pytest -q\n"})
    assert (lines(found)[-1], found.suites[0].command) == ("pip install tox && tox run -e py --notest", "pytest -q")


def test_one_variant_of_a_hatch_environment_is_built_and_followed(recipe):
    files = {"pyproject.toml": '[tool.hatch.envs.test.scripts]\nall = "python -m unittest"\n'}
    found = recipe(files, "run: hatch run +py=3.12 test:all")
    assert (lines(found), found.suites[0].runner) == (["hatch run +py=3.12 test:python --version"], "unittest")


@pytest.mark.parametrize(
    "step",
    [
        "uses: a/staticcheck-action@v1",
        "uses: a/pyright-action@v2",
        "uses: a/pkg-publish@v1",
        "run: npm audit --omit dev",
    ],
)
def test_a_checking_action_or_an_audit_before_the_tests_is_left_out(recipe, step):
    found = recipe({}, "uses: a/setup-typescript@v1", "run: npm ci", step, "run: npx jest")
    assert lines(found) == ["a/setup-typescript", "npm ci"]


def test_making_the_docs_or_a_wheel_may_fail(recipe):
    found = recipe({}, "run: sphinx-build docs out", "run: python -m build", "run: pip install .", "run: pytest")
    assert [step.step.get("continue-on-error") for step in found.install] == [True, True, None]


def test_packages_that_another_job_puts_in_a_cache_are_installed(recipe):
    cache = "{uses: actions/cache/restore@v5, with: {path: node_modules, key: '${{ github.sha }}'}}"
    found = recipe({"package.json": {"test": "jest"}}, cache, "run: npm test", job="needs: install")
    assert lines(found)[-1] == "npm install"


def test_the_download_for_a_module_that_ci_does_not_test_may_fail(recipe):
    found = recipe({"go.mod": "", "a.go": "", "tools/go.mod": ""}, "run: go test ./...")
    assert [step.step.get("continue-on-error") for step in found.install[:2]] == [None, True]


@pytest.mark.parametrize(
    ("matrix", "version"),
    [
        ("{v: [1.13.x, 1.x]}", "1.x"),
        ("{include: [{v: 1, name: io 1.x}, {v: 22, name: node 22.x}]}", "22"),
        ("{v: [22, 24], extra: [''], image: [''], include: [{v: 20, extra: a}]}", "24"),
    ],
)
def test_the_newest_ordinary_leg_is_chosen(recipe, matrix, version):
    found = recipe({}, "run: use ${{ matrix.v }}", "run: npx jest", job=f"strategy: {{matrix: {matrix}}}")
    assert lines(found) == [f"use {version}"]


def test_environments_with_tests_of_their_own_are_named(recipe):
    config = "[testenv]\ncommands =\n  !web: pytest tests/core\n  web: pytest tests/web\n"
    (unknown,) = recipe({**PYTHON, "tox.ini": config}, "run: tox -e py,py-old,web").unknowns
    assert unknown.startswith("Whether to test in web too")


def test_an_environment_with_no_commands_gives_way_to_a_listed_one(recipe):
    config = "[tox]\nenvlist = py312-unit\n[testenv]\ncommands =\n  unit: pytest\n"
    assert lines(recipe({**PYTHON, "tox.ini": config}, "run: tox -e py")) == ["tox -e py-unit --notest"]
