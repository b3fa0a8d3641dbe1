import json

import pytest

from agent.config.load import load_settings
from agent.errors import BadSettings
from agent.project.read import find_suites, read_recipe
from agent.testing.suites import Suite, suites_for
from agent.workspace.repository import open_repository

UNITTEST = "import unittest\nclass T(unittest.TestCase): ...\n"


def package(script):
    return json.dumps({"scripts": {"test": script}})


def suites(project, files, settings=""):
    head = project.commit(files)
    with open_repository(project.root) as repo:
        return find_suites(repo, head, load_settings(settings.encode()))


@pytest.mark.parametrize(
    ("files", "runner", "command"),
    [
        ({"tests/test_a.py": "def test_a(): ..."}, "pytest", "python -m pytest"),
        ({"tests/test_a.py": UNITTEST, "requirements-dev.txt": "pytest"}, "pytest", "python -m pytest"),
        ({"tests/test_a.py": UNITTEST}, "unittest", "python -m unittest discover -s tests"),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, "unittest", "python -m unittest discover"),
        ({"manage.py": "", "app/tests.py": UNITTEST}, "unittest", "python manage.py test"),
        (
            {"setup.py": "", "tests/runtests.py": "", "package.json": package("grunt")},
            "unittest",
            "python tests/runtests.py",
        ),
        ({"package.json": package("tsc && cross-env A=1 jest")}, "jest", "npm test"),
        ({"package.json": package("vitest"), "pnpm-lock.yaml": ""}, "vitest", "pnpm test"),
        ({"a.test.mjs": 'import test from "node:test"'}, "node:test", "node --test"),
        ({"package.json": package("mocha"), "yarn.lock": ""}, "command", "yarn test"),
        ({"go.mod": ""}, "go test", "go test ./..."),
        ({"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""}, "cargo test", "cargo test --workspace"),
        ({"pom.xml": "", "core/pom.xml": ""}, "maven", "mvn test"),
        ({"build.gradle.kts": "", "gradlew": ""}, "gradle", "./gradlew test"),
    ],
)
def test_finds_the_runner_without_settings(project, files, runner, command):
    assert [(suite.runner, suite.command) for suite in suites(project, files)] == [(runner, command)]


def test_finds_each_project_of_a_monorepo(project):
    files = {
        "api/pyproject.toml": "",
        "api/tests/test_a.py": "def test_a(): ...",
        "package.json": package("pnpm -r test"),
        "packages/web/package.json": package("node --test"),
        "examples/demo/go.mod": "",
    }
    assert [(suite.folder, suite.runner) for suite in suites(project, files)] == [
        ("api", "pytest"),
        ("packages/web", "node:test"),
    ]


def test_settings_name_suites_and_may_leave_the_command_out(project):
    settings = "suites:\n- {name: api, folder: api/}\n- {name: e2e, command: ./e2e.sh, reports: [out/*.xml]}\n"
    api, e2e = suites(project, {"api/go.mod": ""}, settings)
    assert (api.name, api.folder, api.command) == ("api", "api", "go test ./...")
    assert (e2e.runner, e2e.reports) == ("command", ("out/*.xml",))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "test_command"),
        ("suites: [{name: a, folder: gone}]", "no such folder"),
        ("suites: [{name: a, folder: ../up}]", "inside the repository"),
        ("suites: [{name: a}, {name: a}]", "name of its own"),
    ],
)
def test_says_what_to_set(project, settings, message):
    with pytest.raises(BadSettings, match=message):
        suites(project, {"README.md": ""}, settings)


@pytest.mark.parametrize(
    ("path", "names"),
    [("api/a.py", ["api"]), ("schema/a.json", ["web"]), ("web/a.ts", ["web"]), ("LICENSE", ["api", "web"])],
)
def test_a_change_concerns_the_suites_that_claim_its_files(path, names):
    both = [Suite("api", "api"), Suite("web", "web", paths=("schema/",))]
    assert [suite.name for suite in suites_for(both, [path])] == names


def test_workflows_are_read_at_the_trusted_commit(project):
    workflow = "on: push\njobs: {{test: {{steps: [{{run: {}}}]}}}}"
    trusted = project.commit({".github/workflows/ci.yml": workflow.format("npx jest")})
    changed = project.commit({".github/workflows/ci.yml": workflow.format("npx jest nothing")})
    with open_repository(project.root) as repo:
        recipe = read_recipe(repo, changed, load_settings(b""), trusted=trusted)
    assert [suite.command for suite in recipe.suites] == ["npx jest"]


def test_toxs_command_comes_first_only_where_its_environment_was_built(project):
    files = {
        ".gitignore": ".tox/\n",
        ".github/workflows/ci.yml": "on: push\njobs: {test: {steps: [{run: tox -e py}]}}\n",
        "tox.ini": "[testenv]\ncommands = pytest -m quick\n",
        "tests/test_a.py": "def test_a(): ...",
    }
    assert suites(project, files)[0].command == "python -m pytest"
    assert suites(project, {".tox/py/pyvenv.cfg": "", "a.py": ""})[0].command == "pytest -m quick"
