from agent.pipeline.ending import Ending
from agent.pipeline.orchestrator import carry_out
from agent.pipeline.run import Run


def mend(run: Run) -> Ending:
    return carry_out(run)
