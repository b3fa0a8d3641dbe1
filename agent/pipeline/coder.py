"""The coder edits and tests until it has a candidate, and goes on when that is sent back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from agent.domain.plan import Plan
from agent.domain.result import Description, Outcome
from agent.errors import LimitReached
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec, TurnFeedback
from agent.pipeline.attempts import AttemptTracker
from agent.pipeline.checkpoint import Checkpoint, CoderState
from agent.pipeline.coder_tools import GiveUp, UpdatePlan, finish_tool
from agent.pipeline.explorer import Explore, ask_explorer
from agent.pipeline.run import MAIN, TaskRun
from agent.pipeline.verdict import Candidate, StopRun, Verdict, keep_attempt
from agent.safety.untrusted import as_data
from agent.tools.catalog import CODING
from agent.tools.tool import Tool, ToolContext
from agent.tools.toolbox import Answer

# With this little left, the coder is told to wrap up while a review can still be paid for.
LAST_TURNS = 5
LAST_SHARE_OF_DOLLARS = 0.25
CONTEXT_LINES = 5


@dataclass(frozen=True)
class Reserve:
    """What a coder must leave of the run's limits."""

    turns: int = 0
    usd: float = 0.0


@dataclass(frozen=True)
class Assignment:
    """By default, the whole task from its start."""

    name: str = MAIN
    # Others' work to go on from. With a `description` it is a candidate already, and is judged before any turn.
    tree: str | None = None
    description: Description | None = None
    note: str = ""
    reserve: Reserve = Reserve()


WHOLE_TASK = Assignment()


class Coder:
    def __init__(self, run: TaskRun, plan: Plan, assignment: Assignment = WHOLE_TASK) -> None:
        self._run = run
        self._plan = plan
        self._assignment = assignment
        self._name = name = assignment.name
        self._working_copy = run.working_copy(name)
        # The main coder learns from the parts. They do not learn from each other, so that they stay independent.
        known = run.store.now.result.failures if name == MAIN else run.task.failures
        fresh = CoderState(tree=assignment.tree or self._working_copy.tree, steps=plan.steps, failures=known)
        self._attempts = AttemptTracker(run, self._working_copy, run.store.now.coders.get(name, fresh))
        self._working_copy.restore(self._attempts.state.tree)
        tools: Sequence[type[Tool]] = (*CODING, Explore, UpdatePlan, finish_tool(run.task), GiveUp)
        explorer = partial(ask_explorer, run, name, self._working_copy)
        spec = AgentSpec("coder", "coder", tools, self._briefing, self._watch, self._save, explorer, self._keep_reserve)
        self._agent = Agent(run, name, spec, self._working_copy)

    @property
    def rounds(self) -> int:
        """How many of its candidates have been sent back."""
        return self._attempts.state.rounds

    def work(self) -> Candidate:
        if self._assignment.description and not self.rounds:
            return Candidate(self._working_copy.tree, self._assignment.description)
        self._run.enter("code")
        answer = self._agent.work()
        if isinstance(answer, GiveUp):
            raise StopRun(Outcome.GAVE_UP, answer.reason)
        return Candidate(self._working_copy.tree, Description.model_validate(answer.model_dump()))

    def send_back(self, verdict: Verdict) -> None:
        attempts = self._attempts
        attempts.record_failure(verdict.candidate.tree, " ".join(verdict.objections), verdict.outcome)
        objections = list(dict.fromkeys([*attempts.state.objections, *verdict.objections]))
        attempts.change(rounds=self.rounds + 1, objections=objections)
        self._agent.send_back(
            "Your change was sent back. Mend each of these at its cause and finish again, or give up and say why.\n"
            + as_data("objections", briefing.bullets(verdict.objections))
        )

    def _watch(self, answers: Sequence[Answer]) -> TurnFeedback:
        remarks = self._attempts.take_turn(answers)
        turns, usd = self._left()
        if turns > LAST_TURNS and usd > self._run.settings.max_cost_usd * LAST_SHARE_OF_DOLLARS:
            return remarks
        warning = f"Only {turns} turns and ${usd:.2f} are left, and the review needs some. Wrap up."
        return replace(remarks, notes=[*remarks.notes, warning])

    def _left(self) -> tuple[int, float]:
        budget, reserve = self._run.budget, self._assignment.reserve
        return self._run.settings.max_turns - budget.spent.turns - reserve.turns, budget.usd_left - reserve.usd

    def _keep_reserve(self) -> None:
        if self._assignment.reserve != Reserve() and min(self._left()) <= 0:
            raise LimitReached("The parts have used their share of the limits. Raise `max_turns` or `max_cost_usd`.")

    def _save(self, checkpoint: Checkpoint) -> None:
        state = checkpoint.coders[self._name] = self._attempts.state
        checkpoint.result = checkpoint.result.model_copy(update={"failures": checkpoint.failures()})
        if state.best or not self._working_copy.untouched:
            keep_attempt(checkpoint, state.best.tree if state.best else state.tree)

    def _briefing(self, context: ToolContext) -> str:
        run, state = self._run, self._attempts.state
        ranges = [
            (
                file.path,
                max((file.first_line or 1) - CONTEXT_LINES, 1),
                file.last_line and file.last_line + CONTEXT_LINES,
            )
            for file in self._plan.files
        ]
        return briefing.document(
            {
                "Task": briefing.describe_task(run.task),
                "Plan": _describe_plan(self._plan, state),
                "Your assignment": self._assignment.note,
                "Conventions": briefing.root_guide(context),
                "Tests": briefing.describe_tests(run),
                "Attempts that failed": briefing.describe_failures(state.failures),
                "Objections so far": as_data("objections", briefing.bullets(state.objections))
                if state.objections
                else "",
                "Your change so far": ""
                if self._working_copy.untouched
                else as_data("diff", self._attempts.diff(state.tree)),
                "Code that the plan names": briefing.describe_code(context, ranges),
            }
        )


def _describe_plan(plan: Plan, state: CoderState) -> str:
    steps = (f"{number}. [{'x' if number in state.done else ' '}] {step}" for number, step in enumerate(state.steps, 1))
    parts = {
        "Understanding": plan.understanding,
        "Approach": plan.approach,
        "Files": briefing.bullets(f"{file.path}: {file.why}" for file in plan.files),
        "Steps": "\n".join(steps),
        "Risks": briefing.bullets(plan.risks),
        "Verification": plan.verification,
        "Kind of proof": plan.kind,
        "Existing tests that may be rewritten": briefing.bullets(plan.expect_changes) or "none",
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)
