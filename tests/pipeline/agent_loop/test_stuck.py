import pytest

from agent.pipeline.agent_loop import stuck
from agent.pipeline.agent_loop.stuck import AgentStep, diagnose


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
        ([AgentStep(calls=["read"])] * 3, "the same call"),
        (attempts("boom", "boom", "boom"), "the same error"),
        (attempts(5, 3, 5, 3, 5), "swung"),
        (reads(13), "13 turns"),
        (reads(4, tokens=20_000), "60,000 tokens"),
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
        reads(20, tree=None),
        [AgentStep(), AgentStep(), AgentStep(calls=["read"]), AgentStep()],
    ],
    ids=["errors move on", "all green", "a bumpy climb", "a planner reads", "a slip now and then"],
)
def test_honest_work_is_left_alone(steps):
    assert diagnose(steps) is None
