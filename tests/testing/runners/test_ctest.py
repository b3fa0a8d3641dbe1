import pytest

from tests.support.proving import prove, said
from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(calc C)
enable_testing()
file(GLOB tests tests/*.c)
foreach(test ${tests})
  get_filename_component(name ${test} NAME_WE)
  add_executable(${name} ${test})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
"""
BASE = {
    ".gitignore": "build/\n",
    "CMakeLists.txt": CMAKE,
    "calc.h": "#define HALF(n) ((n) / 2)\n",
    "tests/test_old.c": "int main(void) { return 0; }\n",
}
ROUNDS = {"tests/test_half.c": '#include <assert.h>\n#include "../calc.h"\nint main(void) { assert(HALF(3) == 2); }\n'}


@pytest.fixture(autouse=True)
def tools():
    require("cmake", "make", "cc")


def test_builds_reports_and_selects(project):
    with open_bench(project, BASE | ROUNDS) as bench:
        run = bench.run()
        assert outcomes(run) == {"test_half": "failed", "test_old": "passed"}
        assert outcomes(bench.run(run.report.by_id["test_old"])) == {"test_old": "passed"}
    failure = run.report.by_id["test_half"]
    assert (failure.file, failure.line) == ("tests/test_half.c", 3)
    assert "HALF(3) == 2" in failure.message


def test_proves_a_bug_fix(project):
    proof = prove(project, ROUNDS | {"calc.h": "#define HALF(n) (((n) + 1) / 2)\n"}, base=BASE, kind="bug")
    assert (proof.proven, proof.fail_to_pass) == (True, ["test_half"]), said(proof)


def test_proves_a_feature_whose_test_does_not_compile_on_the_base(project):
    test = '#include "../triple.h"\nint main(void) { return TRIPLE(1) != 3; }\n'
    proof = prove(project, {"tests/test_new.c": test, "triple.h": "#define TRIPLE(n) ((n) * 3)\n"}, base=BASE)
    assert [(row.test, row.weak) for row in proof.red_to_green] == [("test_new", True)], said(proof)
