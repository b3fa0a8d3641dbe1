import pytest

from agent.testing.describe import describe_run
from agent.testing.report import Case, Frame
from tests.support.suites import open_bench, outcomes

# Plugins that happen to be installed beside Darner only slow these runs down.
QUICK = {"sandbox_env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}
FILES = {
    ".gitignore": "__pycache__/\n",
    "pytest.ini": "[pytest]\naddopts = -x --tb=no\npythonpath = .\n",
    "calc.py": "def half(n):\n    return 1 / n\n",
    "tests/test_a.py": """\
        import pytest
        from calc import half

        def test_zero():
            print("dividing")
            half(0)

        class TestHalf:
            @pytest.mark.parametrize("text", ["a::b", "x y"])
            def test_text(self, text):
                assert text == "a::b"

        @pytest.mark.skip(reason="later")
        def test_later(): ...
        """,
    "tests/test_b.py": "def test_one(): ...\ndef test_two(): ...\n",
    "tests/test_broken.py": "from calc import missing\n",
}
ALL = {
    "tests/test_broken.py": "unloadable",
    "tests/test_a.py::test_zero": "failed",
    "tests/test_a.py::TestHalf::test_text[a::b]": "passed",
    "tests/test_a.py::TestHalf::test_text[x y]": "failed",
    "tests/test_a.py::test_later": "skipped",
    "tests/test_b.py::test_one": "passed",
    "tests/test_b.py::test_two": "passed",
}


def test_is_found_and_goes_on_past_failures_and_import_errors(project):
    with open_bench(project, FILES, **QUICK) as bench:
        run = bench.run()
    assert outcomes(run) == ALL
    zero = run.report.by_id["tests/test_a.py::test_zero"]
    assert (zero.classname, zero.name, zero.file, zero.line) == ("tests.test_a", "test_zero", "tests/test_a.py", 6)
    assert zero.message == "ZeroDivisionError: division by zero\n> return 1 / n"
    assert zero.frames == (Frame("calc.py", 2, "half"), Frame("tests/test_a.py", 6, "test_zero"))
    assert zero.output == "dividing"
    assert describe_run(run).startswith("1 failed to load, 2 failed, 3 passed, 1 skipped in ")


@pytest.mark.parametrize(
    "command",
    [
        "python -m pytest -q --junitxml=junit.xml tests/test_a.py",
        "cd tests && FOO=1 PYTHONPATH=.. pytest test_a.py",
        "pytest --junitxml={junit} {tests}",
        "make check",
    ],
)
def test_a_selection_narrows_whatever_the_command(project, command):
    files = {**FILES, "Makefile": "PY = python\ncheck:\n\t$(PY) -m pytest tests\n"}
    with open_bench(project, files, test_command=command, **QUICK) as bench:
        before = bench.copy.snapshot()
        run = bench.run("tests/test_b.py::test_two", "tests/test_b.py::test_gone", "tests/test_gone.py")
        assert bench.copy.snapshot() == before
    assert outcomes(run) == {"tests/test_b.py::test_two": "passed"}
    assert run.narrowed


def test_runs_cases_of_any_origin_in_the_order_given(project):
    from_ci = Case("tests.test_a.TestHalf::test_text[x y]", "test_text[x y]", "tests.test_a.TestHalf")
    with open_bench(project, FILES, **QUICK) as bench:
        run = bench.run("tests/test_b.py::test_two", from_ci, "tests/test_b.py::test_one", in_order=True)
    assert [case.name for case in run.report.cases] == ["test_two", "test_text[x y]", "test_one"]
    assert run.report.match(from_ci).id == "tests/test_a.py::TestHalf::test_text[x y]"


@pytest.mark.parametrize("ending", ["os._exit(0)", "pytest.exit('bye', returncode=0)"])
def test_a_run_that_ends_halfway_keeps_its_results_and_names_the_test(project, ending):
    tests = f"import os, pytest\ndef test_fine(): ...\ndef test_dies(): {ending}\ndef test_never(): ...\n"
    with open_bench(project, {"test_x.py": tests}, **QUICK) as bench:
        run = bench.run()
    assert [(case.name, case.status) for case in run.report.cases] == [
        ("test_fine", "passed"),
        ("test_dies", "errored"),
    ]
    assert "incomplete" in run.problem


def test_falls_back_to_pytests_own_report_when_a_wrapper_replaces_pythonpath(project):
    files = {**FILES, "check.sh": "PYTHONPATH=. python -m pytest tests/test_b.py\n"}
    with open_bench(project, files, test_command="sh check.sh", **QUICK) as bench:
        run = bench.run("tests/test_b.py::test_two")
    assert outcomes(run) == {"tests.test_b::test_one": "passed", "tests.test_b::test_two": "passed"}
    assert not run.narrowed


@pytest.mark.slow
def test_reports_and_selects_under_xdist(project):
    with open_bench(project, FILES, test_command="pytest -n 2") as bench:
        assert outcomes(bench.run()) == ALL
        assert outcomes(bench.run("tests/test_b.py::test_two")) == {"tests/test_b.py::test_two": "passed"}
