import pytest

from agent.proof.names import is_named
from agent.testing.report import Case
from agent.text import listed

PYTEST = Case(
    "tests/test_calc.py::TestAdd::test_add[1.5-2]",
    "test_add[1.5-2]",
    "tests.test_calc.TestAdd",
    file="tests/test_calc.py",
)
JEST = Case("src/calc.test.js::calc adds negative numbers", "calc adds negative numbers", file="src/calc.test.js")
GO = Case("example.test/calc::TestAdd/negative", "TestAdd/negative", "example.test/calc")


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (PYTEST, "test_add"),
        (PYTEST, "test_add[1.5-2]"),
        (PYTEST, "TestAdd.test_add"),
        (PYTEST, "./tests/test_calc.py::test_add"),
        (PYTEST, "tests.test_calc.TestAdd.test_add"),
        (PYTEST, "test_add (tests.test_calc.TestAdd)"),
        (PYTEST, "TestAdd"),
        (PYTEST, "tests/test_calc.py"),
        (JEST, "adds negative numbers"),
        (JEST, "calc > adds negative numbers"),
        (JEST, "src/calc.test.js > adds negative numbers"),
        (GO, "TestAdd"),
        (GO, "TestAdd/negative"),
    ],
)
def test_forms_of_a_name(case, name):
    assert is_named(name, case.id, case)


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (PYTEST, "test_ad"),
        (PYTEST, "test_add[3-4]"),
        (PYTEST, "tests/test_other.py::test_add"),
        (PYTEST, "tests"),
        (PYTEST, ""),
        (JEST, "adds numbers"),
        (GO, "TestAdd/positive"),
    ],
)
def test_names_of_other_tests(case, name):
    assert not is_named(name, case.id, case)


def test_long_lists_are_counted():
    assert listed(list("abcdefg")) == "a, b, c, d, e and 2 more"
