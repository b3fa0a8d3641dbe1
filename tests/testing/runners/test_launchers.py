"""Runners behind the tools that install them. Each is set up outside the sandbox, and must then work offline."""

import json
import subprocess

import pytest

from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.10"\n'
DJANGO = {
    "manage.py": """\
        import os
        from django.core.management import execute_from_command_line
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        execute_from_command_line()
        """,
    "settings.py": 'SECRET_KEY = "x"\n',
    "shop/__init__.py": "",
    "shop/tests.py": """\
        from django.test import SimpleTestCase
        class Prices(SimpleTestCase):
            def test_right(self): pass
            def test_wrong(self): self.assertEqual(1, 2)
        """,
}


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


def set_up(project, files, *commands):
    require(*(command.split()[0] for command in commands))
    project.write(files)
    for command in commands:
        done = subprocess.run(command.split(), cwd=project.root, capture_output=True, text=True)
        if done.returncode:
            pytest.skip(f"`{command}` failed: {done.stderr[-300:]}")


def test_django_is_found_in_the_projects_environment_and_runs_behind_uv(project):
    set_up(project, DJANGO | {"pyproject.toml": PROJECT}, "uv venv", "uv pip install django")
    with open_bench(project, {}) as bench:
        run = bench.run()
        assert outcomes(run) == {"shop.tests.Prices.test_right": "passed", "shop.tests.Prices.test_wrong": "failed"}
    with open_bench(project, {}, test_command="uv run manage.py test") as bench:
        assert outcomes(bench.run(*run.report.failures)) == {"shop.tests.Prices.test_wrong": "failed"}


def test_poetry_runs_in_its_own_environment(project):
    test = "import sys, unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert '.venv' in sys.prefix\n"
    files = {"pyproject.toml": PROJECT, "poetry.toml": "virtualenvs.in-project = true\n", "test_a.py": test}
    set_up(project, files, "poetry install --no-root")
    with open_bench(project, {}, test_command="poetry run python -m unittest") as bench:
        assert outcomes(bench.run()) == {"test_a.T.test_it": "passed"}


def test_pnpm_runs_its_scripts(project):
    package = json.dumps({"scripts": {"test": "pnpm exec node --test"}})
    test = 'require("node:test")("adds", () => {});\n'
    set_up(project, {".gitignore": "node_modules/\n", "package.json": package, "a.test.js": test}, "pnpm install")
    with open_bench(project, {}) as bench:
        assert (bench.suites[0].command, outcomes(bench.run())) == ("pnpm test", {"a.test.js::adds": "passed"})
