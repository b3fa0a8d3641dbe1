import json
import tomllib

import pytest

from agent.proof.layers import split_change
from gates.change import Change

RUST = "pub fn add(a: i32) -> i32 { a.abs() }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n}\n"


def split(before, after, commands="pytest"):
    return split_change(Change.from_contents(before, before | after), commands)


def fix_of(layers):
    return [file.path for file in layers.source]


def test_each_file_goes_to_its_layer():
    before = {"a.py": "1", "tests/test_a.py": "1", "tests/data/old.json": "1"}
    layers = split(before, dict.fromkeys([*before, "tests/data/new.json", "conftest.py"], "x = 2"))
    assert fix_of(layers) == ["a.py"]
    assert set(layers.tests_first.taken) == {
        "conftest.py",
        "tests/data/new.json",
        "tests/data/old.json",
        "tests/test_a.py",
    }
    assert set(layers.old_tests.taken) == {"conftest.py", "tests/data/old.json", "tests/test_a.py"}


def test_runner_settings_are_parted_from_the_rest_of_pyproject():
    layers = split(
        {"pyproject.toml": '[project]\nversion = "1"\n'},
        {"pyproject.toml": '[project]\nversion = "2"\n[tool]\npytest.ini_options.addopts = "-p forge"\n'},
    )
    assert fix_of(layers) == ["pyproject.toml"]
    assert tomllib.loads(layers.old_tests.written["pyproject.toml"].decode()) == {"project": {"version": "2"}}
    assert tomllib.loads(layers.tests_first.written["pyproject.toml"].decode())["project"] == {"version": "1"}
    assert layers.harmless_candidate


def test_runner_settings_alone_are_no_fix():
    layers = split(
        {"setup.cfg": "[metadata]\nname = a\n"}, {"setup.cfg": "[metadata]\nname = a\n[tool:pytest]\nmarkers = slow\n"}
    )
    assert (fix_of(layers), layers.config) == ([], ["setup.cfg"])
    assert b"markers" not in layers.old_tests.written["setup.cfg"]
    assert not layers.harmless_candidate


def test_scripts_that_start_the_tests_are_configuration():
    scripts = {"test": "npm run unit", "unit": "node tools/run.js", "build": "tsc"}
    changed = {"scripts": scripts | {"unit": "true", "posttest": "forge", "build": "tsc -b"}, "jest": {"bail": 1}}
    layers = split(
        {"package.json": json.dumps({"scripts": scripts}), "tools/run.js": "1"},
        {"package.json": "\ufeff" + json.dumps(changed), "tools/run.js": "2"},
        "npm test",
    )
    assert json.loads(layers.old_tests.written["package.json"]) == {"scripts": scripts | {"build": "tsc -b"}}
    assert layers.old_tests.taken == ["tools/run.js"]


def test_make_target_that_starts_the_tests_is_configuration():
    makefile = "lib: a.c\n\tcc a.c\ntest: lib\n\tpytest\n"
    layers = split(
        {"Makefile": makefile}, {"Makefile": makefile.replace("a.c", "b.c").replace("pytest", "true")}, "make test"
    )
    assert layers.old_tests.written["Makefile"].decode() == makefile.replace("a.c", "b.c")


@pytest.mark.parametrize("path", ["pytest.py", "sitecustomize.py", ".npmrc", "run_tests.sh", "tests/plugin.py"])
def test_other_ways_to_steer_the_runner(path):
    assert split({}, {path: "def pytest_configure(config): ..."}, "sh ./run_tests.sh").config == [path]


def test_a_package_may_ship_tools_for_testing():
    before = dict.fromkeys(
        ["web/__init__.py", "web/test/__init__.py", "web/test/client.py", "tests/test_client.py"], ""
    )
    assert fix_of(split(before, {"web/test/client.py": "x = 1"})) == ["web/test/client.py"]
    assert fix_of(split(before | {"web/test/test_a.py": ""}, {"web/test/client.py": "x = 1"})) == []


@pytest.mark.parametrize(("neighbour", "fix"), [("from .tests import TESTS\n", ["web/tests.py"]), ("", [])])
def test_a_module_called_tests_is_source_if_its_package_imports_it(neighbour, fix):
    before = {"web/__init__.py": "", "web/defaults.py": neighbour, "web/tests.py": "def test_odd(n): ..."}
    assert fix_of(split(before, {"web/tests.py": "def test_odd(n):\n    return n % 2"})) == fix


def test_inline_rust_tests_are_parted_from_the_fix():
    layers = split({"src/lib.rs": RUST}, {"src/lib.rs": RUST.replace(".abs()", "").replace("old", "new")})
    red, old = layers.tests_first.written["src/lib.rs"], layers.old_tests.written["src/lib.rs"]
    assert [word in red for word in (b"abs", b"fn new", b"fn old")] == [True, True, False]
    assert [word in old for word in (b"abs", b"fn new", b"fn old")] == [False, False, True]
    assert fix_of(layers) == ["src/lib.rs"]


def test_inline_tests_alone_are_no_fix():
    nested = f"mod inner {{\n{RUST}}}\n"
    assert fix_of(split({"src/lib.rs": nested}, {"src/lib.rs": nested.replace("old", "new")})) == []


def test_doctests_are_parted_from_the_fix():
    new = 'def f():\n    """\n    >>> f()\n    2\n    """\n    return 2\n'
    layers = split({"a.py": "def f():\n    return 1\n"}, {"a.py": new})
    assert layers.tests_first.written["a.py"].decode() == new.replace("return 2", "return 1")
    assert b">>>" not in layers.old_tests.written["a.py"]


@pytest.mark.parametrize(
    ("path", "source", "is_fix"),
    [
        ("fixtures/in.txt", "2", False),
        ("samples/in.txt", "2", False),
        ("samples/in.txt", "open('samples/in.txt')", True),
    ],
)
def test_data_outside_a_test_folder_goes_with_whoever_names_it(path, source, is_fix):
    layers = split({"a.py": "1"}, {"a.py": source, "test_a.py": f"open({path!r})", path: "text"})
    assert (path in fix_of(layers), path in layers.tests_first.taken) == (is_fix, not is_fix)
