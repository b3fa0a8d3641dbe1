"""One part of the work, done by a coder of its own in a copy of its own."""

from agent.domain.plan import Plan, PlannedFile, Subtask
from agent.domain.result import Outcome
from agent.errors import LimitReached
from agent.journal.events import Notice
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment, Coder, Reserve
from agent.pipeline.ending import Ending
from agent.pipeline.judge import check
from agent.pipeline.parallel.roster import Part
from agent.pipeline.run import Run
from agent.pipeline.verdict import Candidate

_ATTEMPT = (
    "Yours is {name} of several independent attempts, and the best is kept. Each one's tests are run against the "
    "others, so test the behaviour that the task asks for, and not how you built it."
)
_SUBTASK = (
    "Yours is {name}: do the plan's one step, in the plan's files. Other coders do the rest of the task at the same "
    "time, so leave other files alone, and expect their tests to fail. The merged change is proven as a whole."
)


def do_part(run: Run, plan: Plan, part: Part, reserve: Reserve) -> PartReport:
    """A part that ends badly is reported with what it got done, and does not end the run."""
    if report := run.store.now.parts.get(part.name):
        return report
    note = (_SUBTASK if part.subtask else _ATTEMPT).format(name=part.name)
    own_plan = _narrowed(plan, part.subtask) if part.subtask else plan
    coder = Coder(run, own_plan, Assignment(part.name, note=note, reserve=reserve))
    bench = run.bench(part.name)
    try:
        candidate = coder.work() if part.subtask else _attempt(run, plan, coder)
        report = PartReport(tree=candidate.tree, description=candidate.description)
    except Ending as ending:
        report = PartReport(tree=bench.tree, outcome=ending.outcome, message=str(ending))
    except LimitReached as limit:
        report = PartReport(tree=bench.tree, outcome=Outcome.LIMIT_REACHED, message=str(limit))
    bench.close()
    run.journal.append(Notice(topic="part", text=f"{part.name}: {report.message or 'handed in.'}"))
    # A part that ran out stays open, for a run that is resumed with higher limits.
    if report.outcome is not Outcome.LIMIT_REACHED:
        with run.store.update() as checkpoint:
            checkpoint.parts[part.name] = report
    return report


def _attempt(run: Run, plan: Plan, coder: Coder) -> Candidate:
    """Proof and gates cost no tokens, so each attempt hears from them. Only the winner is reviewed."""
    while True:
        verdict = check(run, plan, coder.work())
        if not verdict.objections or coder.rounds + 1 >= run.settings.max_rounds:
            return verdict.candidate
        coder.send_back(verdict)


def _narrowed(plan: Plan, subtask: Subtask) -> Plan:
    files = [
        file
        for path in subtask.paths
        for file in [each for each in plan.files if each.path == path] or [PlannedFile(path=path, why="It is yours.")]
    ]
    return plan.model_copy(update={"files": files, "steps": [subtask.goal]})
