import json
import subprocess

import pytest

from gates.commands.programs import Purpose
from gates.commands.wrappers import expand, follow, tasks


def package(name="top", **fields):
    return json.dumps({"name": name, **fields})


def reader(files):
    return lambda path: files[path].encode() if path in files else None


def followed(line, files):
    leaves = follow(line, ".", reader(files), files)
    return [f"{leaf.purpose} {leaf.folder}: {leaf.text}" for leaf in leaves if leaf.purpose is not Purpose.OTHER]


SCRIPTS = {"package.json": package(scripts={"t:lint": "eslint .", "t:unit": "jest", "t:unit:slow": "ava"})}
WORKSPACE = {
    "package.json": package(workspaces=["p/*"]),
    "turbo.json": '{"tasks": {"test": {"dependsOn": ["^build"]}}}',
    "p/a/package.json": package("a", scripts={"test": "jest"}, dependencies={"b": "*"}),
    "p/b/package.json": package("b", scripts={"test": "ava", "build": "tsc"}),
}
MAKEFILE = """\
PY ?= python3
FLAGS := -q
ifdef VERBOSE
FLAGS += -v
endif
all: lint test
test: deps
\t@$(PY) -m pytest $(FLAGS) \\
\t  tests
lint: deps ; ruff check
deps:
\t$(PY) -m pip install pytest
"""
TOX = """\
[tox]
envlist = py{311,312}-unit, lint
[base]
commands = pytest {posargs:tests}
[testenv]
setenv = DATA = {toxinidir}/data
commands =
    unit: {[base]commands}
    !unit: {envpython} -m unittest
[testenv:lint]
commands = ruff check
"""
NOXFILE = """\
import nox
ARGS = ["-q"]
@nox.session(python=["3.11", "3.12"])
def tests(session):
    session.install(".")
    session.run("pytest", *ARGS, *session.posargs, env={"A": "1"})
"""
PYPROJECT = """\
[tool.tox.env_run_base]
commands = [["pytest", {replace = "posargs", default = ["tests"], extend = true}]]
[tool.hatch.envs.ci.scripts]
unit = "pytest {args:tests}"
all = ["ruff check", "unit -x"]
[tool.pdm.scripts]
unit = "pytest"
all = {composite = ["mypy", "unit"]}
[tool.poe.tasks]
unit = {cmd = "pytest"}
all = ["unit"]
"""
CASES = [
    ("run-s 't:*'", SCRIPTS, ["check .: eslint .", "test .: jest"]),
    ('pnpm run "/^t:unit/"', SCRIPTS, ["test .: jest", "test .: ava"]),
    ("concurrently 'npm:t:l*' tsc", SCRIPTS, ["check .: eslint .", "build .: tsc"]),
    ("nyc npm run t:unit -- -i", SCRIPTS, ["test .: nyc jest -i"]),
    ("npm test --workspaces", WORKSPACE, ["test p/b: ava", "test p/a: jest"]),
    ("yarn workspace a test", WORKSPACE, ["test p/a: jest"]),
    ("npx turbo run test --filter=a", WORKSPACE, ["build p/b: tsc", "test p/a: jest"]),
    (
        "make PY=py VERBOSE=1",
        {"Makefile": MAKEFILE},
        ["install .: py -m pip install pytest", "check .: ruff check", "test .: py -m pytest -q -v tests"],
    ),
    ("tox -e py312-unit,lint", {"tox.ini": TOX}, ["test .: pytest tests", "check .: ruff check"]),
    ("export E=py\ntox run -e $E", {"tox.ini": TOX}, ["test .: python -m unittest"]),
    ("TOXENV=py311-unit tox -- -x", {"tox.ini": TOX}, ["test .: pytest -x"]),
    ("tox", {"tox.ini": "[testenv]\nCommands = pytest\n"}, ["test .: pytest"]),
    ("tox", {"pyproject.toml": PYPROJECT}, ["test .: pytest tests"]),
    ("nox -s tests-3.12 -- -x", {"noxfile.py": NOXFILE}, ["test .: A=1 pytest -q -x"]),
    ("hatch run ci:all", {"pyproject.toml": PYPROJECT}, ["check .: ruff check", "test .: pytest -x"]),
    ("pdm run all", {"pyproject.toml": PYPROJECT}, ["check .: pdm run mypy", "test .: pdm run pytest"]),
    ("poetry run poe all", {"pyproject.toml": PYPROJECT}, ["test .: poetry run pytest"]),
    ("composer test", {"composer.json": package(scripts={"test": ["@u"], "u": "phpunit"})}, ["test .: phpunit"]),
    (
        "just py=pypy ci -x",
        {"justfile": 'py := "python"\nlint:\n  @ruff check\nci *args: lint\n  {{py}} -m pytest {{ args }}\n'},
        ["check .: ruff check", "test .: pypy -m pytest -x"],
    ),
    (
        "bundle exec rake",
        {"Rakefile": "Rake::TestTask.new(:quick)\ntask default: %i[quick rubocop]\n"},
        ["test .: bundle exec rake quick", "check .: bundle exec rake rubocop"],
    ),
    ("ci/go -x", {"ci/go": '#!/bin/sh\ncd "$(dirname "$0")/../api"\npytest "$@"\n'}, ["test api: pytest -x"]),
    ("npm test", {"package.json": package(scripts={"test": "npm test"})}, ["test .: npm test"]),
    ("make test", {"Makefile": "A = $(A)$(A)\ntest:\n\t$(A)\n"}, ["test .: make test"]),
    ("nox", {"noxfile.py": "def ("}, ["test .: nox"]),
]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize(("line", "files", "leaves"), CASES, ids=[case[0] for case in CASES])
def test_a_line_is_followed_to_its_commands(line, files, leaves, save):
    assert followed(line, {path: save(text) for path, text in files.items()}) == leaves


def test_a_command_of_tox_or_nox_comes_with_its_environment():
    read = reader({"tox.ini": TOX, "noxfile.py": NOXFILE})
    tox, nox = follow("uvx tox -e py312-unit; nox -s tests -p 3.12", ".", read)
    assert (tox.environment.folder, tox.environment.create) == (".tox/py312-unit", "uvx tox -e py312-unit --notest")
    assert 'export DATA="$PWD"/data' in tox.setup
    assert nox.environment.folder == ".nox/tests-3-12"


def test_a_folder_offers_the_tasks_of_all_its_files():
    found = tasks(".", reader({"Makefile": MAKEFILE, "tox.ini": TOX, **SCRIPTS}))
    assert [task.text for task in found if task.purpose is Purpose.CHECK] == [
        "npm run t:lint",
        "make lint",
        "tox -e lint",
    ]


def test_a_makefile_written_out_prints_what_make_prints(tmp_path):
    makefile = "export A = $(B) c\nB = b\nall: one two\n\t@-false\n\t@echo $@ $$A\none two: first\n\t@cd / && echo $@\n"
    makefile += "first:\n\t@echo $(addprefix -,x y) && pwd\n"
    (tmp_path / "Makefile").write_text(makefile)
    line = expand("make -s", ".", reader({"Makefile": makefile}))
    assert "make" not in line
    ours, theirs = (subprocess.check_output(["bash", "-c", each], cwd=tmp_path) for each in (line, "make -s"))
    assert ours == theirs


def test_a_linter_and_an_install_can_be_left_out():
    files = {"Makefile": MAKEFILE, "package.json": package(scripts={"lint": "exit 1", "test": "npm run lint && make"})}
    line = expand("npm test", ".", reader(files), without={Purpose.CHECK, Purpose.INSTALL})
    assert followed(line, {}) == ["test .: python3 -m pytest -q tests"]
    assert "exit 1" not in line


@pytest.mark.parametrize("makefile", ["test:\n\tgo test $(shell go list)\n", "include gone.mk\ntest:\n\tpytest\n"])
def test_what_only_make_can_work_out_is_not_written_out(makefile):
    assert expand("make test", ".", reader({"Makefile": makefile})) == "make test"
