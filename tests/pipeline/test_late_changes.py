"""A plan can be wrong about the kind of proof, and about which tests must change."""

from agent.domain.result import Outcome
from tests.support.messages import call, calls
from tests.support.scripts import FINISH, Dial, plan
from tests.support.solving import solve_in


def test_the_coder_may_change_the_kind_and_the_reviewer_hears_of_it(project):
    project.commit(Dial.FILES)
    as_red_test = call("finish", title="t", cause="c", change="c", kind="red_test")
    script = Dial.script(planner=[plan("docs")], coder=[calls(Dial.FIX, FINISH), as_red_test])
    solved = solve_in(project, Dial.ISSUE, script)
    assert (solved.result.outcome, solved.result.proof.kind) == (Outcome.PROVEN, "red_test")
    assert "The plan gave `docs`" in solved.asked("reviewer")[0].first
