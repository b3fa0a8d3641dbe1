import pytest

from agent.pipeline.agent_loop import stuck
from agent.pipeline.agent_loop.stuck import AgentStep, Strike, diagnose


def attempts(*results):
    """One edit and one test run a turn. A result is an error, or a count of passing tests."""
    steps = []
    for number, result in enumerate(results):
        passed, error = (result, f"error {number}") if isinstance(result, int) else (0, result)
        test = stuck.TestResult(tree=str(number), selection="", passed=passed, error=error)
        steps.append(AgentStep(calls=[f"edit {number}", "run_tests"], tree=str(number), tests=[test]))
    return steps


def reads(count, tokens=0, tree="same"):
    return [AgentStep(calls=[f"read {number}"], tree=tree, tokens=tokens) for number in range(count)]


@pytest.mark.parametrize(
    ("steps", "symptom"),
    [
        ([AgentStep()] * 3, "no valid tool call"),
        ([AgentStep(calls=["read"])] * 4, "the same call"),
        (attempts("boom", "boom", "boom"), "the same error"),
    ],
)
def test_circles_are_noticed_at_the_step_that_closes_them(steps, symptom):
    assert symptom in diagnose(steps).what
    assert diagnose(steps[:-1]) is None


@pytest.mark.parametrize(
    "steps",
    [
        attempts("one", "two", "three", "two"),
        attempts("", "", ""),
        attempts(2, 5, 4, 7, 6, 9),
        reads(24, tokens=20_000),
        [AgentStep(calls=[f"script {number}", "run_tests"], tree="same") for number in range(8)],
        [AgentStep(), AgentStep(), AgentStep(calls=["read"]), AgentStep()],
    ],
    ids=[
        "errors move on",
        "all green",
        "a bumpy climb",
        "a long read",
        "checks a finished change",
        "a slip now and then",
    ],
)
def test_honest_work_is_left_alone(steps):
    assert diagnose(steps) is None


def test_while_a_test_fails_only_another_result_is_progress():
    strike = Strike.after(attempts("boom", "boom", "boom"))
    assert not strike.is_cleared_by(attempts("boom") + reads(20))
    assert strike.is_cleared_by(attempts("bang"))


def test_otherwise_an_edit_or_a_long_calm_stretch_is():
    strike = Strike.after(reads(4))
    assert not strike.is_cleared_by(reads(5))
    assert strike.is_cleared_by(reads(1, tree="other"))
    assert strike.is_cleared_by(reads(13))
