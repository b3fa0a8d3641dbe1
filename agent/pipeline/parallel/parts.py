"""Splits a plan into parts, gives each a coder of its own, and merges the subtasks' changes."""

from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

from agent.config.agent import AgentKeys
from agent.domain.plan import Plan, PlannedFile, Subtask
from agent.domain.result import Description, Outcome
from agent.errors import LimitReached
from agent.journal.events import Notice
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment, Coder, Reserve
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate, StopRun, keep_attempt
from agent.safety.untrusted import as_data
from agent.tools.cutting import cut_middle
from agent.workspace.repository import Repository
from gates.git import GitFailed

# Of each limit, the parts leave this much for choosing, fixing and reviewing.
KEPT_SHARE = 0.2
CONFLICT_CHARACTERS = 6_000
TITLE_CHARACTERS = 120
_ATTEMPT = (
    "Yours is {name} of several independent attempts, and the best is kept. Each one's tests are run against the "
    "others, so test the behaviour that the task asks for, and not how you built it."
)
_SUBTASK = (
    "Yours is {name}: do the plan's one step, in the plan's files. Other coders do the rest of the task at the same "
    "time, so leave other files alone, and expect their tests to fail. The merged change is proven as a whole."
)


@dataclass(frozen=True)
class Part:
    name: str
    # With none, the part is an attempt at the whole task.
    subtask: Subtask | None = None


DoPart = Callable[[TaskRun, Plan, Part, Reserve], PartReport]


def split_plan(plan: Plan, settings: AgentKeys) -> list[Part]:
    """List the plan's parts, alike in every job of a matrix. There are none if one coder does it all."""
    if settings.workers > 1 and len(plan.subtasks) > 1:
        return [Part(f"subtask-{number}", subtask) for number, subtask in enumerate(plan.subtasks, 1)]
    if settings.attempts > 1:
        return [Part(f"attempt-{number}") for number in range(1, settings.attempts + 1)]
    return []


def run_in_parallel(run: TaskRun, plan: Plan, parts: list[Part], do_part: DoPart) -> dict[Part, PartReport]:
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


def report_on(run: TaskRun, plan: Plan, part: Part, reserve: Reserve, work: Callable[[Coder], Candidate]) -> PartReport:
    """Give `work` the part's own coder, and record what came of it. A part that ends badly does not end the run."""
    if report := run.store.now.parts.get(part.name):
        return report
    note = (_SUBTASK if part.subtask else _ATTEMPT).format(name=part.name)
    own_plan = _narrowed(plan, part.subtask) if part.subtask else plan
    coder = Coder(run, own_plan, Assignment(part.name, note=note, reserve=reserve))
    working_copy = run.working_copy(part.name)
    try:
        candidate = work(coder)
        report = PartReport(tree=candidate.tree, description=candidate.description)
    except StopRun as stop:
        report = PartReport(tree=working_copy.tree, outcome=stop.outcome, message=stop.message)
    except LimitReached as limit:
        report = PartReport(tree=working_copy.tree, outcome=Outcome.LIMIT_REACHED, message=str(limit))
    working_copy.close()
    run.journal.append(Notice(topic="part", text=f"{part.name}: {report.message or 'handed in.'}"))
    # A part that ran out stays open, for a run that is resumed with higher limits.
    if report.outcome is not Outcome.LIMIT_REACHED:
        with run.store.update() as checkpoint:
            checkpoint.parts[part.name] = report
    return report


def _narrowed(plan: Plan, subtask: Subtask) -> Plan:
    files = [
        file
        for path in subtask.paths
        for file in [each for each in plan.files if each.path == path] or [PlannedFile(path=path, why="It is yours.")]
    ]
    return plan.model_copy(update={"files": files, "steps": [subtask.goal]})


def merge_subtasks(run: TaskRun, plan: Plan, reports: Mapping[Part, PartReport]) -> Assignment:
    """Join the subtasks' changes. What conflicts or was not finished is left to the main coder."""
    start = run.task.start
    tree = run.repo.tree_of(start)
    left = []
    for part, report in reports.items():
        assert part.subtask
        heading = f"{part.name}, in {', '.join(part.subtask.paths)}: {part.subtask.goal}"
        patch = run.repo.patch(start, report.tree or start)
        if merged := _three_way(run.repo, tree, patch):
            tree = merged
            if not report.description:
                left.append(f"{heading}\nIt was not finished: {report.message}")
        else:
            run.journal.append(Notice(topic="conflict", text=f"{part.name} conflicts with an earlier subtask."))
            diff = cut_middle(patch.decode(errors="replace"), CONFLICT_CHARACTERS)
            left.append(f"{heading}\nIts change conflicts with another's, and is not applied:\n{diff}")
    with run.store.update() as checkpoint:
        keep_attempt(checkpoint, tree)
    note = "Other coders did the plan's subtasks, and their merged work is your change so far."
    if left:
        return Assignment(tree=tree, note=f"{note} These are left to you:\n" + as_data("subtasks", "\n\n".join(left)))
    return Assignment(tree=tree, note=note, description=_describe(run, plan))


def _three_way(repo: Repository, tree: str, patch: bytes) -> str | None:
    """Apply the patch to the tree. Returns None if there is a conflict."""
    if not patch:
        return tree
    with repo.index(tree) as index:
        try:
            index.git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            return index.write()
        except GitFailed:
            return None


def _describe(run: TaskRun, plan: Plan) -> Description:
    """Describe the change in the plan's words, since no worker saw all of it."""
    return Description(title=run.task.title[:TITLE_CHARACTERS], cause=plan.understanding, change=plan.approach)
