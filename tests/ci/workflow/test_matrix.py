from agent.ci.workflow.expressions import Partial
from agent.ci.workflow.matrix import legs
from agent.ci.workflow.read import WorkflowJob


def test_exclude_removes_and_include_extends_or_adds():
    matrix = {
        "os": ["linux", "windows"],
        "node": [20, 22],
        "exclude": [{"os": "windows", "node": "20"}],
        "include": [{"cover": False}, {"node": 22, "cover": True}, {"os": "windows", "node": 20}, {"os": "mac"}],
    }
    assert legs(WorkflowJob("test", matrix=matrix)) == [
        {"os": "linux", "node": 20, "cover": False},
        {"os": "linux", "node": 22, "cover": True},
        {"os": "windows", "node": 22, "cover": True},
        {"os": "windows", "node": 20},
        {"os": "mac"},
    ]


def test_a_matrix_may_be_absent_only_included_or_written_as_json():
    assert legs(WorkflowJob("test")) == [{}]
    assert legs(WorkflowJob("test", matrix={"include": [{"a": 1}, {"a": 2}]})) == [{"a": 1}, {"a": 2}]
    assert legs(WorkflowJob("test", matrix={"a": "${{ fromJSON('[1, 2]') }}"})) == [{"a": 1}, {"a": 2}]


def test_a_computed_or_enormous_matrix_has_unknown_values():
    for matrix in ("${{ fromJSON(needs.plan.outputs.matrix) }}", {axis: list(range(50)) for axis in "abcdef"}):
        assert [type(leg) for leg in legs(WorkflowJob("test", matrix=matrix))] == [Partial]
