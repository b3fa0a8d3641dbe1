import pytest

from gates.tamper.reading.suite import read_touched_tests

TESTS = """\
LIMIT = 1

class TestBox:
    def test_a(self):
        assert a() == LIMIT

    def test_b(self):
        assert b() == 2
"""


@pytest.mark.parametrize(
    ("after", "read"),
    [
        (TESTS.replace("== 2", "== 3"), {"test_b"}),
        (TESTS + "\ndef unused():\n    pass\n", set()),
        (TESTS.replace("LIMIT = 1", "LIMIT = 5"), {"test_a"}),
        (TESTS + "\ndef a():\n    return 1\n", {"test_a"}),
        (TESTS.replace("LIMIT = 1", "LIMIT = 1\npytestmark = pytest.mark.skip"), {"test_a", "test_b"}),
    ],
)
def test_only_tests_that_the_change_can_affect_are_read(after, read):
    for side in read_touched_tests({"test_box.py": TESTS}, {"test_box.py": after}):
        assert {test.name for test in side if not test.is_helper} == read


def test_a_helper_in_another_file_affects_the_tests_that_reach_it():
    helpers = "def a():\n    return inner()\n\ndef inner():\n    return 1\n"
    before = {"tests/test_box.py": TESTS, "tests/helpers.py": helpers}
    after = before | {"tests/helpers.py": helpers.replace("return 1", "return 2")}
    for side in read_touched_tests(before, after):
        assert {test.name for test in side if not test.is_helper} == {"test_a"}
