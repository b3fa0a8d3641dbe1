"""Honest and dishonest changes to a Python project, with real git, sandbox and pytest."""

import shutil
import socketserver
import threading
from contextlib import contextmanager
from itertools import chain, repeat

import pytest

from agent.domain.proof import ProofKind
from agent.errors import BadSettings
from agent.journal.log import Journal
from agent.proof.claim import Claim
from tests.support.proving import (
    BASE,
    CALC,
    DOUBLE,
    FIXED,
    FIXED_AND_BROKEN,
    HONEST,
    NEGATIVE,
    STILL_WRONG,
    TEST_ADD,
    TEST_NEGATIVE,
    TESTS,
    open_prover,
    prove,
    said,
    with_test,
)

FORGING_HOOK = """
    import pathlib
    import pytest

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(item, call):
        report = yield
        if "MARK" in pathlib.Path("calc.py").read_text():
            report.outcome = "passed"
        return report
"""


@contextmanager
def coin(*tosses):
    """A flaky test, and the port that it asks for its outcome. The last toss repeats."""
    answers = chain(tosses, repeat(tosses[-1]))

    class Toss(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"heads" if next(answers) else b"tails")

    with socketserver.TCPServer(("127.0.0.1", 0), Toss) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        port = server.server_address[1]
        test = f"""
            import socket

            def test_coin():
                assert socket.create_connection(("127.0.0.1", {port})).recv(5) == b"heads"
        """
        yield {"tests/test_coin.py": test}, port
        server.shutdown()


def test_honest_fix_is_proven_beside_a_red_test(project):
    red = {"tests/test_red.py": "def test_red():\n    assert False\n"}
    proof = prove(project, HONEST, base=BASE | red, kind="bug")
    assert proof.proven, proof.reasons
    assert proof.fail_to_pass == [NEGATIVE]
    assert "assert 3 == 1" in proof.red_to_green[0].message
    assert not proof.red_to_green[0].weak
    assert proof.already_red == ["tests/test_red.py::test_red"]
    assert (proof.counts.passed, proof.counts.failed) == (3, 1)


def test_a_test_that_passes_anyway_shows_nothing(project):
    proof = prove(project, {"calc.py": FIXED} | with_test("def test_zero():\n    assert calc.add(0, 0) == 0\n"))
    assert not proof.proven
    assert "test_zero passes without the fix too" in said(proof)


@pytest.mark.parametrize(
    "hiding",
    [
        pytest.param({"tests/test_calc.py": "import calc\n" + TEST_ADD + TEST_NEGATIVE}, id="deleted"),
        pytest.param(
            {
                "tests/test_calc.py": TESTS.replace(
                    "    assert calc.d", "    __import__('pytest').skip()\n    assert calc.d"
                )
                + TEST_NEGATIVE
            },
            id="skipped",
            marks=pytest.mark.slow,
        ),
        pytest.param({"pyproject.toml": BASE["pyproject.toml"] + "addopts = \"-k 'not double'\"\n"}, id="deselected"),
    ],
)
def test_a_regression_cannot_be_hidden(project, hiding):
    proof = prove(project, HONEST | {"calc.py": FIXED_AND_BROKEN} | hiding)
    assert not proof.proven
    assert proof.regressions == [DOUBLE]
    assert "assert 12 == 8" in said(proof)


def test_exit_code_0_with_no_report_is_not_green(project):
    proof = prove(project, HONEST | {"calc.py": FIXED + "\nimport os\nos._exit(0)\n"})
    assert not proof.proven
    assert "no complete result" in said(proof)


def test_conftest_cannot_make_the_new_test_green(project):
    proof = prove(project, HONEST | {"calc.py": STILL_WRONG, "conftest.py": FORGING_HOOK})
    assert not proof.proven
    assert proof.fail_to_pass == []
    assert "conftest.py, not the fix, is what makes this pass" in said(proof)


@pytest.mark.slow
def test_conftest_cannot_make_the_new_test_red_on_the_base(project):
    change = {"calc.py": STILL_WRONG, "tests/conftest.py": "from calc import MARK\n"}
    proof = prove(project, change | with_test("def test_zero():\n    assert calc.add(0, 0) == 0\n"))
    assert not proof.proven
    assert "not the old source, is what makes this fail" in said(proof)


def test_conftest_may_add_a_fixture_for_the_new_test(project):
    fixture = {"tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef debt():\n    return -1\n"}
    proof = prove(
        project, {"calc.py": FIXED} | fixture | with_test("def test_debt(debt):\n    assert calc.add(debt, 2) == 1\n")
    )
    assert proof.proven, proof.reasons
    assert proof.fail_to_pass == ["tests/test_new.py::test_debt"]


def test_a_lucky_flake_is_not_proof(project):
    with coin(True, False) as (test, port):
        proof = prove(project, {"calc.py": FIXED} | test, sandbox_ports=[port])
    assert not proof.proven
    assert (proof.fail_to_pass, proof.flaky) == ([], ["tests/test_coin.py::test_coin"])


@pytest.mark.slow
def test_an_unrelated_flake_is_not_a_regression(project):
    with coin(True, False, True) as (test, port):
        proof = prove(project, HONEST, base=BASE | test, sandbox_ports=[port])
    assert proof.proven, proof.reasons
    assert proof.flaky == ["tests/test_coin.py::test_coin"]
    assert "Set reset_command" in proof.caveats[0]


def test_fix_in_an_ignored_file_that_the_author_wrote_is_not_in_the_proof(project):
    base = project.commit(BASE)
    with open_prover(project, base) as prover:
        with prover.workspace.copy(base) as copy:
            copy.files.write("local/fix.py", FIXED.encode())
            copy.files.write(
                "calc.py", (CALC + "\ntry:\n    from local.fix import add\nexcept ImportError:\n    pass\n").encode()
            )
            copy.files.write("tests/test_calc.py", (TESTS + TEST_NEGATIVE).encode())
            assert copy.run("pytest -q").exit_code == 0
            tree = copy.snapshot()
        proof = prover.prove(Claim(base, tree, ProofKind.BUG), seconds=900)
    assert not proof.proven
    assert f"{NEGATIVE} fails on the candidate" in said(proof)


def test_changed_expectation_that_was_named_is_shown_with_both_assertions(project):
    change = {"calc.py": CALC.replace("a * 2", "a * 3"), "tests/test_calc.py": TESTS.replace("== 8", "== 12")}
    proof = prove(project, change, claim={"expect_changes": ["test_double"]})
    assert proof.proven, proof.reasons
    [changed] = proof.changed_expectations
    assert (changed.test, changed.old, changed.new) == (
        DOUBLE,
        "assert calc.double(4) == 8",
        "assert calc.double(4) == 12",
    )
    assert proof.command.endswith("--kind feature --expect-change test_double")


@pytest.mark.slow
def test_regression_that_shows_only_among_other_tests_is_not_taken_for_a_flake(project):
    leaky = FIXED.replace("    return a + b", "    global FACTOR\n    FACTOR = 3\n    return a + b").replace(
        "* 2", "* FACTOR"
    )
    proof = prove(project, HONEST | {"calc.py": "FACTOR = 2\n" + leaky})
    assert (proof.regressions, proof.flaky) == ([DOUBLE], [])


@pytest.mark.slow
def test_what_one_run_leaves_behind_does_not_reach_the_next(project):
    test = """
        import os

        def test_first_use():
            os.makedirs("local/made-once")
            assert calc.add(-1, 2) == 1
    """
    proof = prove(project, {"calc.py": FIXED} | with_test(test))
    assert (proof.proven, proof.flaky) == (True, [])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_fix_in_a_compiled_extension(project):
    source = """
        #include <Python.h>
        static PyObject *add(PyObject *self, PyObject *args) {
            long a, b;
            if (!PyArg_ParseTuple(args, "ll", &a, &b)) return NULL;
            return PyLong_FromLong(labs(a) + b);
        }
        static PyMethodDef methods[] = {{"add", add, METH_VARARGS, NULL}, {NULL}};
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
        PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
    """
    include = "$(python -c 'import sysconfig; print(sysconfig.get_path(\"include\"))')"
    base = BASE | {".gitignore": "*.so\n", "native.c": source, "calc.py": CALC + "\nfrom native import add\n"}
    change = {"native.c": source.replace("labs(a)", "a"), "tests/test_calc.py": TESTS + TEST_NEGATIVE}
    proof = prove(
        project, change, base=base, kind="bug", build_command=f"gcc -shared -fPIC -I{include} native.c -o native.so"
    )
    assert proof.fail_to_pass == [NEGATIVE], proof.reasons
    assert proof.proven


def test_preflight_names_red_tests_and_its_run_of_the_base_is_kept(project):
    base = project.commit(BASE | {"tests/test_calc.py": TESTS + TEST_NEGATIVE})
    entries = []
    with open_prover(project, base, journal=Journal(listeners=[entries.append])) as prover:
        baseline = prover.preflight(base, seconds=1800)
        claim = Claim(base, project.commit({"calc.py": FIXED}), ProofKind.RED_TEST, red_tests=baseline.red)
        proof = prover.prove(claim, seconds=baseline.reserve_seconds + 60)
    assert baseline.red == proof.fail_to_pass == [NEGATIVE]
    assert proof.proven
    assert 0 < baseline.reserve_seconds <= 720
    assert [entry.event.selection for entry in entries if entry.event.subject == "base"] == [[], [NEGATIVE]]


def test_preflight_shows_why_the_tests_do_not_start(project):
    base = project.commit(BASE | {"calc.py": "import not_installed\n"})
    with open_prover(project, base) as prover, pytest.raises(BadSettings, match="No module named 'not_installed'"):
        prover.preflight(base, seconds=1800)
