from importlib.util import find_spec

import pytest

from agent.testing.describe import describe_run
from agent.testing.run import build
from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

GREEN = '<testsuite><testcase classname="A" name="fine"/></testsuite>'
FILES = {"green.txt": GREEN, "junit.xml": GREEN.replace("fine", "committed")}


@pytest.mark.parametrize(
    "keys",
    [
        {"test_command": "cp green.txt {junit}"},
        {"test_command": "mkdir {junit} && cp green.txt {junit}/TEST-A.xml"},
        {"test_command": "cp green.txt $(echo junit).xml"},
        {"test_command": "mkdir -p out/a && cp green.txt out/a/r.xml"},
        {"test_command": "mkdir -p out && cp green.txt out/$$.xml", "test_reports": ["out"]},
    ],
)
def test_any_command_is_read_from_its_report_and_leaves_the_tree_as_it_was(project, keys):
    with open_bench(project, FILES, **keys) as bench:
        before = bench.copy.snapshot()
        run = bench.run("A::fine")
        assert bench.copy.snapshot() == before
    assert outcomes(run) == {"A::fine": "passed"}
    assert not run.narrowed
    assert "all of its tests ran" in describe_run(run)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"test_command": "true junit.xml"}, "exited with code 0 and reported no tests. Put {junit}"),
        ({"test_command": "cp green.txt {junit}; exit 3"}, "code 3, though no test in its report failed"),
        ({"test_command": "head -c 50 green.txt > {junit}"}, "cut off"),
        ({"test_command": "no-such-runner"}, "could not be started"),
        ({"test_command": "cp green.txt {junit}; sleep 600", "test_timeout_seconds": 0.2}, "timed out"),
        ({"test_command": "cp green.txt {junit}", "reset_command": "false"}, "`reset_command` failed"),
    ],
)
def test_is_not_green(project, keys, problem):
    with open_bench(project, FILES, **keys) as bench:
        run = bench.run()
    assert problem in run.problem
    assert not run.report.green


def test_a_selection_reaches_an_unknown_command_as_text(project):
    files = {**FILES, "t/$(a b).t": ""}
    with open_bench(project, files, test_command="printf '[%s]' {tests}; cp green.txt {junit}") as bench:
        run = bench.run("t/$(a b).t")
    assert (run.completed.output, run.narrowed) == ("[t/$(a b).t]", True)


def test_two_suites_with_the_same_tests_have_different_ids(project):
    suites = [{"name": name, "folder": name, "command": "cp ../green.txt {junit}"} for name in "ab"]
    with open_bench(project, {**FILES, "a/x": "", "b/x": ""}, suites=suites) as bench:
        assert [*outcomes(bench.run(suite=0)), *outcomes(bench.run(suite=1))] == ["a: A::fine", "b: A::fine"]
        assert build(bench.copy, bench.suites, bench.settings) is None


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("setuptools"), reason="setuptools is not installed")
def test_an_extension_that_was_built_in_place_is_built_again(project):
    require("cc")
    files = {
        ".gitignore": "*.so\nbuild/\n",
        "setup.py": "from setuptools import Extension, setup\nsetup(name='n', ext_modules=[Extension('n', ['n.c'])])\n",
        "n.c": "int answer(void) { return 42; }\n",
        "stale.so": "",
        "test_n.py": "import ctypes, glob\ndef test_n(): assert ctypes.CDLL(glob.glob('./n.*so')[0]).answer() == 42\n",
    }
    with open_bench(project, files) as bench:
        assert build(bench.copy, bench.suites, bench.settings).exit_code == 0
        assert outcomes(bench.run()) == {"test_n.py::test_n": "passed"}
