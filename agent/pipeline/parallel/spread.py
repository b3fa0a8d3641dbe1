"""Has the parts done side by side, and makes of them what the main coder starts from."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from agent.domain.plan import Plan
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment, Reserve
from agent.pipeline.parallel.contest import select
from agent.pipeline.parallel.merging import merge
from agent.pipeline.parallel.roster import Part, parts_of
from agent.pipeline.parallel.worker import do_part
from agent.pipeline.run import Run

# Of each limit, the parts leave this much for choosing, mending and reviewing.
KEPT_SHARE = 0.2


def spread(run: Run, plan: Plan) -> Assignment:
    parts = parts_of(plan, run.settings)
    if not parts:
        return Assignment()
    reports = _side_by_side(run, plan, parts)
    return (merge if parts[0].subtask else select)(run, plan, reports)


def _side_by_side(run: Run, plan: Plan, parts: list[Part]) -> dict[Part, PartReport]:
    limits = run.settings
    reserve = Reserve(round(limits.max_turns * KEPT_SHARE), limits.max_cost_usd * KEPT_SHARE)
    pool = ThreadPoolExecutor(limits.workers if parts[0].subtask else len(parts), thread_name_prefix="part")
    try:
        futures = {part: pool.submit(do_part, run, plan, part, reserve) for part in parts}
        for future in wait(futures.values(), return_when=FIRST_EXCEPTION).done:
            future.result()
        return {part: future.result() for part, future in futures.items()}
    finally:
        # After an error or a signal the ending is saved first. The others stop when the run's budget is cancelled.
        pool.shutdown(wait=False, cancel_futures=True)
