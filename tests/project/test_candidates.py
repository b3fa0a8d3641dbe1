import subprocess
import sys
from dataclasses import replace

import pytest

from agent.project.choose_job import read_ci
from agent.project.files import ProjectFiles

PYTEST = {"pyproject.toml": "[project]\n", "tests/test_a.py": "def test_a(): ..."}


def commands(recipe):
    return [[suite.command for suite in candidate.suites] for candidate in recipe.candidates]


def in_setup(suite, folder, line):
    """What a line prints after the suite's own set-up."""
    script = f"{suite.setup}\n{line}"
    options = {"cwd": folder / suite.folder, "env": {"PATH": "/usr/bin:/bin", "GIVEN": "mine"}, "text": True}
    return subprocess.check_output(["bash", "-c", script], **options).strip()


def test_the_usual_command_comes_first_and_cis_after_it(recipe):
    found = recipe(PYTEST, "run: pytest -m 'not network' | tee log")
    assert commands(found) == [["python -m pytest"], ["pytest -m 'not network'"]]
    assert [(each.preferred, each.origin.kind) for each in found.candidates] == [
        (True, "manifest"),
        (False, "workflow"),
    ]


def test_settings_leave_no_other_candidate(recipe):
    assert commands(recipe(PYTEST, "run: pytest", settings="test_command: ./t")) == [["./t"]]


def test_cis_variables_reach_the_tests_but_no_secret_and_none_over_the_settings(recipe, tmp_path):
    env = "{TZ: Asia/Tokyo, DATA: '${{ github.workspace }}/a b', GIVEN: ci, KEY: '${{ secrets.KEY }}', FORCE_COLOR: 1}"
    (suite,) = recipe({}, f"{{run: npx jest, env: {env}}}").suites
    printed = in_setup(suite, tmp_path, 'echo "$TZ,$DATA,$GIVEN,$KEY,$FORCE_COLOR"')
    assert printed == f"Asia/Tokyo,{tmp_path}/a b,mine,,"


@pytest.mark.parametrize("candidate", [0, 1], ids=["ci", "usual"])
def test_tests_use_toxs_environment_and_the_trees_source_before_its_wheel(recipe, tmp_path, candidate):
    files = {**PYTEST, "tox.ini": "[testenv]\ncommands = pytest -q {posargs}\n", "src/a/__init__.py": ""}
    suite = recipe(files, "run: tox -e py313").candidates[candidate].suites[0]
    venv = tmp_path / ".tox/py313"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    for place in (next(venv.glob("lib/*/site-packages")), tmp_path / "src"):
        (place / "a").mkdir(parents=True)
        (place / "a/__init__.py").touch()
    printed = in_setup(suite, tmp_path, "python -c 'import a, sys; print(sys.prefix, a.__file__)'")
    assert (suite.runner, printed) == ("pytest", f"{venv} {tmp_path}/src/a/__init__.py")


def test_a_compiled_package_is_imported_as_installed(recipe):
    found = recipe({**PYTEST, "src/a/__init__.py": "", "src/a/fast.c": ""}, "run: pytest")
    assert not any("PYTHONPATH" in each.suites[0].setup for each in found.candidates)


def test_a_chained_linter_becomes_a_check(recipe):
    files = {"package.json": {"lint": "eslint .", "test": "npm run lint && node --test"}}
    found = recipe(files)
    line = found.suites[0].line(
        lambda path: b'{"scripts": {"lint": "eslint .", "test": "npm run lint && node --test"}}'
    )
    assert ("node --test" in line, "eslint" in line) == (True, False)
    assert [each.check.command for each in found.checks] == ["npm run lint"]


def test_the_runner_alone_is_tried_too_where_an_unknown_command_is_chained_to_it(recipe):
    found = recipe({"package.json": {"compile": "tsc", "test": "npm run compile && frobnicate && jest"}})
    assert commands(found) == [["npm test"], ["jest"]]
    assert [each.suites[0].build for each in found.candidates] == ["", "npm run compile"]


def test_each_of_a_jobs_test_scripts_is_a_suite_but_a_repeat_is_not(recipe):
    files = {"package.json": {"test:unit": "node --test unit", "test:spec": "node --test spec"}}
    found = recipe(files, "run: npm run test:unit", "run: npm run test:spec", "run: A=1 npm run test:spec")
    assert commands(found) == [["npm run test:unit", "npm run test:spec"]]


def test_a_runner_that_a_script_of_the_project_is_handed_is_tried_alone(recipe):
    found = recipe({"package.json": {"test": "node bin/wrap.js mocha test/unit --exit"}}, "run: npm test")
    assert commands(found) == [["mocha test/unit --exit"], ["npm test"]]


def test_a_variable_that_only_one_branch_sets_is_not_carried_over(recipe, tmp_path):
    script = "export A=1\\nif [ a == a ]; then export B=2; else export B=3; fi\\nnpx jest"
    (suite,) = recipe({}, f'run: "{script}"').suites
    assert in_setup(suite, tmp_path, 'echo "$A,$B"') == "1,"


@pytest.mark.parametrize("folder", ["_examples/rest", "internal/testdata/m"])
def test_a_go_module_that_go_passes_over_is_no_suite(recipe, folder):
    assert [suite.folder for suite in recipe({"go.mod": "", f"{folder}/go.mod": ""}).suites] == ["."]


@pytest.mark.parametrize(("imported", "build"), [("../dist/a.js", "npm run build"), ("../src/a.js", None)])
def test_with_no_workflow_a_package_is_built_if_its_tests_import_the_result(recipe, imported, build):
    files = {"package.json": {"build": "tsc", "test": "node --test"}, "test/a.test.js": f'require("{imported}")'}
    assert recipe({**files, "src/a.js": ""}).build_command == build


@pytest.mark.parametrize(("more", "build"), [({"pretest": "pnpm -r run build"}, "pnpm run pretest"), ({}, None)])
def test_a_workspace_is_built_if_its_own_test_script_builds_first(recipe, more, build):
    package = {"build": "tsc", "test": "vitest run"}
    files = {"pnpm-workspace.yaml": "packages: [p/*]", "p/a/package.json": package, "p/b/package.json": package}
    found = recipe({**files, "p/a/a.js": "", "package.json": {"test": "pnpm -r run test", **more}})
    assert [(suite.folder, suite.build or None) for suite in found.suites] == [("p/a", build), ("p/b", build)]


def test_an_out_of_source_build_runs_in_each_tree(recipe):
    found = recipe({}, 'run: "mkdir out\\ncd out\\ncmake ..\\nmake\\nctest"')
    assert found.build_command == "mkdir -p out && (cd out && cmake ..) && mkdir -p out && (cd out && make)"
    assert (found.install, found.suites[0].folder) == ((), "out")


def test_checks_come_from_every_job_and_a_formatter_that_writes_is_none(recipe):
    lint = "on: pull_request\njobs: {a: {steps: [{run: black .}, {run: mypy src}, {uses: astral-sh/ruff-action@v3}]}}"
    found = recipe({".github/workflows/lint.yml": lint}, "run: pytest", settings="lint_command: ./lint")
    assert [each.check.command for each in found.checks] == ["./lint", "mypy src", "ruff check ."]


@pytest.mark.parametrize(
    ("other", "wanted"),
    [
        (
            "umd: {steps: [{run: npm run test:umd}]}",
            "unit: {strategy: {matrix: {n: [1, 2]}}, steps: [{run: npx jest}]}",
        ),
        ("test: {runs-on: windows-latest, steps: [{run: npx jest}]}", "z: {steps: [{run: npx jest}]}"),
        ("test: {steps: [{run: pytest}]}", "js: {steps: [{run: npx jest}]}"),
        ("e2e: {steps: [{run: npx jest}]}", "z: {steps: [{run: npx jest}]}"),
        ("test: {steps: [{run: cd plugin && npx jest}]}", "z: {steps: [{run: npx jest}]}"),
    ],
    ids=["readable", "linux", "main language", "ordinary", "whole project"],
)
def test_the_job_that_runs_the_tests_most_plainly_is_chosen(other, wanted):
    texts = {
        ".github/workflows/ci.yml": f"on: push\njobs:\n  {other}\n  {wanted}\n",
        "package.json": '{"scripts": {"test:umd": "node umd.js"}}',
        "plugin/a.js": "",
        "a.js": "",
    }
    files = ProjectFiles(texts, lambda path: texts[path].encode())
    assert read_ci(files, files).chosen.leg.job.id == wanted.partition(":")[0]


def test_a_build_that_only_copies_files_is_a_build(recipe):
    files = {"package.json": {"build": "mkdir -p lib && cp src/a.js lib/", "test": "node --test"}}
    assert recipe(files, "run: npm run build", "run: npm test").suites[0].build == "npm run build"


def test_checks_of_wheels_and_examples_and_endless_variants_are_left_out(recipe):
    variants = [f"cargo check --features f{number}" for number in range(5)]
    steps = ["twine check dist/*", "cd examples/a && tsc --noEmit", *variants, "cargo test"]
    assert [each.check.command for each in recipe({}, *(f"run: {step}" for step in steps)).checks] == variants[:3]


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("{uses: actions-rs/cargo@v1, with: {command: test, args: --all}}", "cargo test --all"),
        ("{uses: nick-fields/retry@v3, with: {max_attempts: 2, command: npx jest}}", "npx jest"),
    ],
)
def test_a_command_that_an_action_only_starts_is_read_as_a_step(recipe, step, command):
    found = recipe({}, step)
    assert commands(found) == [[command]]
    assert not any("uses" in each.step for each in found.install)


def test_a_runner_that_the_test_script_hides_is_tried_before_the_script(recipe):
    files = {"package.json": {"test": "shared-scripts test"}, "src/a.spec.ts": 'import { it } from "vitest";'}
    assert commands(recipe(files, "run: npm test"))[:2] == [["npx --no-install vitest run"], ["npm test"]]


def test_one_shard_of_the_tests_is_no_candidate(recipe):
    files = {"package.json": {"test": "vitest"}}
    assert commands(recipe(files, "run: npm test -- --shard=1/4")) == [["npm test"]]


def test_a_call_of_hatch_that_cannot_be_followed_still_gives_its_environment(recipe):
    assert ".hatch" in recipe(PYTEST, "run: hatch test").suites[0].setup


def test_a_test_target_that_only_starts_the_projects_own_program_is_the_tests(recipe):
    files = {"Makefile": "test:\n\t./tests/run.sh\n", "tests/run.sh": "./prog < input", "a.c": ""}
    assert commands(recipe(files, "run: make test"))[0] == ["make test"]


@pytest.mark.parametrize(("needs", "build"), [("^build", "npx --no-install turbo run build"), ("lint", None)])
def test_a_workspace_is_built_if_turbo_would_build_it_before_the_tests(recipe, needs, build):
    files = {
        "package.json": '{"workspaces": ["a"], "scripts": {"test": "turbo run test"}}',
        "turbo.json": f'{{"tasks": {{"test": {{"dependsOn": ["{needs}"]}}}}}}',
        "a/package.json": {"test": "vitest", "build": "tsc"},
    }
    assert recipe(files, "run: npm test").build_command == build


@pytest.mark.parametrize(("given", "seen"), [("true", "quick"), ("mine", "mine")])
def test_cis_variable_replaces_the_sandboxs_default_but_not_a_setting(recipe, tmp_path, given, seen):
    (suite,) = recipe({}, "run: npx jest", job="env: {CI: quick}").suites
    assert in_setup(replace(suite, setup=f"CI={given}\n{suite.setup}"), tmp_path, 'echo "$CI"') == seen


def test_a_script_that_runs_the_same_tests_for_coverage_is_no_second_suite(recipe):
    files = {"package.json": {"test": "mocha a", "cover": "c8 mocha --reporter dot a", "more": "mocha b"}}
    found = recipe(files, "run: npm test", "run: npm run cover", "run: npm run more")
    assert commands(found)[0] == ["npm test", "npm run more"]


def test_scripts_are_followed_through_ni(recipe):
    found = recipe({"package.json": {"build": "tsdown", "test": "vitest"}}, "run: nci", "run: nr build", "run: nr test")
    assert ([str(step) for step in found.install], found.build_command) == (["nci"], "nr build")


def test_a_lint_script_that_rewrites_files_is_no_check(recipe):
    assert recipe({"package.json": {"lint": "eslint --fix ."}}).checks == ()


@pytest.mark.parametrize(
    "step",
    [
        "{uses: golangci/golangci-lint-action@v6, with: {args: --help}}",
        "run: find . | xargs clang-format -i && git diff --exit-code",
    ],
)
def test_a_step_that_would_check_nothing_alone_is_no_check(recipe, step):
    assert recipe({}, step).checks == ()


def test_a_build_folder_beside_the_checkout_is_made_in_each_tree(recipe):
    folder = "working-directory: '${{ runner.workspace }}/build'"
    found = recipe({}, f"{{run: cmake $GITHUB_WORKSPACE -DTESTS=ON, {folder}}}", f"{{run: ctest, {folder}}}")
    assert found.build_command == "mkdir -p build && (cd build && cmake $PWD/.. -DTESTS=ON)"
    assert (found.install, found.suites[0].folder) == ((), "build")


def test_a_gradle_file_that_only_packages_another_language_is_no_suite(recipe):
    assert [suite.runner for suite in recipe({**PYTEST, "android/build.gradle": ""}).suites] == ["pytest"]


def test_a_link_to_pytests_manual_does_not_make_it_the_runner(recipe):
    files = {"setup.py": "# See docs.pytest.org", "test_a.py": "import unittest"}
    assert commands(recipe(files)) == [["python -m unittest discover"]]


def test_an_environment_that_no_step_builds_is_no_candidate(recipe):
    files = {**PYTEST, "tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest -q\n"}
    assert commands(recipe(files, "run: pytest -x")) == [["python -m pytest"], ["pytest -x"]]


def test_scripts_of_the_docs_do_not_decide_the_main_language():
    assert ProjectFiles(["src/a.c", "doc/html/a.js", "doc/html/b.js"], lambda _: b"").main_ecosystem == "c"
