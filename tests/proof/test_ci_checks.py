import pytest

from agent.proof.ci_checks import state_of
from agent.sandbox.base import Completed


@pytest.mark.parametrize(
    ("code", "output", "state"),
    [
        (0, "", "broken"),
        (1, "a.py:1: unused import", "already_red"),
        (127, "", "not_run"),
        (1, "No module named mypy", "not_run"),
        (2, "fatal: Could not resolve host: example.invalid", "not_run"),
    ],
)
def test_the_base_decides_what_a_failing_check_means(code, output, state):
    assert state_of(Completed(1, output), Completed(code, output)) == state
