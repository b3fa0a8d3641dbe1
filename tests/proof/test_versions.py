from agent.proof.versions import Versions
from agent.testing.report import Case
from gates.change import FileChange

TEXT = "LIMIT = {}\n\n\ndef test_a():\n    assert f(LIMIT)\n\n\ndef test_b():\n    assert f(0) == {}\n"
A, B = (Case(f"test_f.py::{name}", name, file="test_f.py") for name in ("test_a", "test_b"))


def shown(old, new):
    versions = Versions([FileChange("test_f.py", "test_f.py", TEXT.format(*old).encode(), TEXT.format(*new).encode())])
    return versions.assertions(A, [], versions.edited_lines([B]))


def test_an_unedited_test_is_shown_what_changed_around_it_and_not_in_other_tests():
    assert shown((1, 5), (2, 6)) == ("LIMIT = 1", "LIMIT = 2")


def test_another_tests_edit_is_shown_if_it_is_the_only_one():
    assert shown((1, 5), (1, 6)) == ("assert f(0) == 5", "assert f(0) == 6")
