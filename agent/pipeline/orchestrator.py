"""The whole product: plan, code, and judge, with objections going back a bounded number of times.

It knows nothing of GitHub. A stage that cannot go on raises an `Ending`; the entry point saves whichever it gets.
"""

from agent.pipeline.coder import Coder
from agent.pipeline.ending import Ending
from agent.pipeline.judge import judge
from agent.pipeline.parallel.spread import spread
from agent.pipeline.planner import make_plan, stops_at
from agent.pipeline.prepare import prepare
from agent.pipeline.run import Run


def carry_out(run: Run) -> Ending:
    prepare(run)

    plan = make_plan(run)
    if early := stops_at(run.task, plan):
        return early

    coder = Coder(run, plan, spread(run, plan))
    while True:
        verdict = judge(run, plan, coder.work())
        if verdict.is_final or coder.rounds + 1 >= run.settings.max_rounds:
            return verdict.ending()
        coder.send_back(verdict)
