from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.domain.task import Task
from agent.pipeline.kinds import allows_untested, late_kinds, planned_kinds, with_kinds
from agent.pipeline.planner import SubmitPlan


def task(**fields):
    return Task(**{"key": "k", "origin": "issue", "title": "t", "start": "s", "base": "s", "target": "main"} | fields)


def test_a_plan_may_give_the_kind_that_it_is_told():
    kinds = planned_kinds(task(kind="red_check"))
    schema = with_kinds(SubmitPlan, kinds, "", required=True).spec().schema["properties"]["kind"]
    assert "red_check" in schema["enum"]
    assert [line.partition(":")[0] for line in schema["description"].split("\n")[1:]] == schema["enum"]


def test_untested_needs_its_setting_and_is_never_a_late_choice():
    assert not allows_untested(task(), Settings())
    assert allows_untested(task(), Settings(allow_untested=True))
    assert allows_untested(task(kind="untested"), Settings())
    assert ProofKind.UNTESTED not in late_kinds(task())


def test_a_fixed_kind_and_a_repair_of_red_ci_allow_no_late_kind():
    assert late_kinds(task())
    assert late_kinds(task(kind="bug")) == late_kinds(task(origin="red_ci")) == []
