import pytest

from agent.testing.junit.message import failure_message

UNITTEST = """Traceback (most recent call last):
  File "/repo/tests/test_a.py", line 7, in test_sum
    self.assertEqual(total(), 3)
    ~~~~~~~~~~~~~~~~^^^^^^^^^^^^
  File "/usr/lib/python3.13/unittest/case.py", line 907, in _baseAssertEqual
    raise self.failureException(msg)
AssertionError: 2 != 3
"""
PYTEST_LONG = """    def test_sum(self):
>       self.assertEqual(total(), 3)

tests/test_a.py:7:
_ _ _ _ _ _
/usr/lib/python3.13/unittest/case.py:900: in assertEqual
    assertion_func(first, second, msg=msg)
_ _ _ _ _ _
    def _baseAssertEqual(self, first, second, msg=None):
>       raise self.failureException(msg)
E       AssertionError: 2 != 3

/usr/lib/python3.13/unittest/case.py:907: AssertionError
"""
PYTEST_SHORT = """tests/test_a.py:7: in test_sum
    self.assertEqual(total(), 3)
.venv/lib/python3.13/site-packages/checks.py:9: in equal
    raise AssertionError(text)
E   AssertionError: 2 != 3
"""


@pytest.mark.parametrize("body", [UNITTEST, PYTEST_LONG, PYTEST_SHORT])
def test_shows_the_projects_own_statement_and_not_a_librarys(body):
    assert failure_message("", "", body) == "AssertionError: 2 != 3\n> self.assertEqual(total(), 3)"


def test_a_traceback_without_frames_gives_its_exception():
    assert failure_message("", "", "Traceback (most recent call last):\nMemoryError") == "MemoryError"
