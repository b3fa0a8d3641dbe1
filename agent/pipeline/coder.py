"""The coder edits and tests until it has a candidate, and continues when that is sent back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from agent.domain.plan import Plan
from agent.domain.proof import ProofKind
from agent.domain.result import Description, Outcome
from agent.domain.task import Task
from agent.errors import LimitReached
from agent.journal.events import Notice
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec, TurnFeedback
from agent.pipeline.allowance import Allowance, can_escalate
from agent.pipeline.attempts import AttemptTracker
from agent.pipeline.checkpoint import Checkpoint, CoderState
from agent.pipeline.coder_tools import Finish, GiveUp, UpdatePlan, finish_tool
from agent.pipeline.explorer import Explore, ask_explorer
from agent.pipeline.kinds import late_kinds, with_kinds
from agent.pipeline.questions import AskAndPause, keep_work, kept_tree, work_or_ask
from agent.pipeline.run import MAIN, TaskRun
from agent.pipeline.verdict import Candidate, StopRun, Verdict, keep_attempt
from agent.safety.untrusted import as_data
from agent.text import listed
from agent.tools.catalog import CODING
from agent.tools.scratch import find_scratch
from agent.tools.textfile import relative_path
from agent.tools.tool import Tool, ToolContext
from agent.tools.toolbox import Answer

CONTEXT_LINES = 5
# A cheap try has failed once this many candidates have been sent back.
ROUNDS_BEFORE_ESCALATION = 2
_MAY_CHANGE = (
    "If one asserts the very behaviour that the task asks to change, rewrite it. The reviewer must be able to tie each "
    "such test to the task's words, and a maintainer must approve it. Any other that fails has found a fault of yours."
)


@dataclass(frozen=True)
class Reserve:
    """What a coder must leave of the run's limits."""

    turns: int = 0
    usd: float = 0.0


@dataclass(frozen=True)
class Assignment:
    """By default, the whole task from its start."""

    name: str = MAIN
    # Others' work to start from. With a `description` it is a candidate already, and is judged before any turn.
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
        self._late_kinds = late_kinds(run.task) if name == MAIN else []
        # The main coder learns from the parts. They do not learn from each other, so that they stay independent.
        known = run.store.now.result.failures if name == MAIN else run.task.failures
        fresh = CoderState(tree=self._first_tree(), steps=plan.steps, failures=known)
        self._attempts = AttemptTracker(run, self._working_copy, run.store.now.coders.get(name, fresh))
        self._working_copy.restore(self._attempts.state.tree)
        explorer = partial(ask_explorer, run, name, self._working_copy)
        tools = coder_tools(run.task, is_main=name == MAIN)
        spec = AgentSpec("coder", "coder", tools, self._briefing, self._watch, self._save, explorer, self._keep_reserve)
        self._agent = Agent(run, name, spec, self._working_copy)
        self._left_out: list[str] = []

    @property
    def _current_plan(self) -> Plan:
        """The plan, with the kind of proof that the coder last gave."""
        return self._plan.model_copy(update={"kind": self._attempts.state.kind or self._plan.kind})

    @property
    def rounds(self) -> int:
        """How many of its candidates have been sent back."""
        return self._attempts.state.rounds

    def work(self) -> Candidate:
        if self._assignment.description and not self.rounds:
            return self._candidate(self._assignment.description)
        self._run.enter("code")
        try:
            answer = work_or_ask(self._run, self._agent)
        except StopRun as stop:
            if stop.questions:
                keep_work(self._run, self._working_copy.tree)
            raise
        if not isinstance(answer, Finish):
            assert isinstance(answer, GiveUp)
            raise StopRun(Outcome.GAVE_UP, answer.reason)
        if given := getattr(answer, "kind", None):
            self._attempts.change(kind=ProofKind(given))
        self._drop_scratch_files(answer.keep)
        return self._candidate(Description.model_validate(answer.model_dump()))

    def send_back(self, verdict: Verdict) -> None:
        attempts = self._attempts
        attempts.note_verdict(verdict)
        attempts.record_failure(verdict.candidate.tree, " ".join(verdict.objections), verdict.outcome)
        objections = list(dict.fromkeys([*attempts.state.objections, *verdict.objections]))
        attempts.change(rounds=self.rounds + 1, objections=objections)
        self._escalate()
        left_out = (
            f"\nThese looked like scratch files, and were removed: {listed(self._left_out)}." if self._left_out else ""
        )
        self._agent.send_back(
            "Your change was sent back. Fix each of these at its cause and finish again, or give up and say why.\n"
            + as_data("objections", briefing.bullets(verdict.objections))
            + left_out
        )

    def _candidate(self, description: Description) -> Candidate:
        return Candidate(self._working_copy.tree, description, self._current_plan.kind if self._late_kinds else None)

    def _first_tree(self) -> str:
        is_whole = self._name == MAIN and not self._assignment.tree
        return (kept_tree(self._run) if is_whole else self._assignment.tree) or self._working_copy.tree

    def _drop_scratch_files(self, keep: Sequence[str]) -> None:
        run, tree = self._run, self._working_copy.tree
        kept = [relative_path(self._working_copy, path) for path in keep]
        wanted = [*kept, *(file.path for file in self._plan.files)]
        suspects = self._attempts.state.suspects
        self._left_out = find_scratch(run.repo, run.task.start, tree, suspects, wanted, briefing.task_text(run.task))
        if self._left_out:
            self._working_copy.restore(run.repo.graft(tree, run.task.start, self._left_out))
            self._attempts.change(tree=self._working_copy.tree)
            run.journal.append(Notice(topic="scratch", text=f"Left out scratch files: {listed(self._left_out)}."))

    def _escalate(self) -> None:
        usd = self._run.budget.usd_left - self._assignment.reserve.usd
        is_due = self.rounds >= ROUNDS_BEFORE_ESCALATION and self._agent.role == "coder"
        if is_due and can_escalate(self._run.settings, self._agent.tokens, usd):
            self._agent.strengthen()
            text = (
                f"After {self.rounds} refused candidates, the coder continues with `escalation_model` and more effort."
            )
            self._run.journal.append(Notice(topic="escalation", text=text))

    def _watch(self, answers: Sequence[Answer]) -> TurnFeedback:
        remarks = self._attempts.take_turn(answers)
        run, agent, kept = self._run, self._agent, self._assignment.reserve
        left = Allowance.of(
            run.budget, run.settings, agent.role, agent.tokens, kept_turns=kept.turns, kept_usd=kept.usd
        )
        if note := left.note(has_heard=self._attempts.state.heard_of_budget):
            self._attempts.change(heard_of_budget=True)
            return replace(remarks, notes=[*remarks.notes, note])
        return remarks

    def _keep_reserve(self) -> None:
        budget, reserve = self._run.budget, self._assignment.reserve
        turns_left = self._run.settings.max_turns - budget.spent.turns
        if reserve != Reserve() and (turns_left <= reserve.turns or budget.usd_left <= reserve.usd):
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
                "Plan": _describe_plan(self._current_plan, state, run.task),
                "Your assignment": self._assignment.note,
                "Conventions": briefing.root_guide(context),
                "Tests": briefing.describe_tests(run),
                "Checks": briefing.describe_checks(run),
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


def coder_tools(task: Task, *, is_main: bool = True) -> Sequence[type[Tool]]:
    """List a coder's tools. Only the main coder speaks for the whole task, so only it may ask, or change the kind."""
    finish = finish_tool(task)
    if is_main and (kinds := late_kinds(task)):
        opening = "Only if the plan's kind of proof does not fit what the task turned out to need."
        finish = with_kinds(finish, kinds, opening, required=False)
    asking = [AskAndPause] if is_main and task.origin in ("issue", "text") else []
    return [*CODING, Explore, UpdatePlan, *asking, finish, GiveUp]


def _describe_plan(plan: Plan, state: CoderState, task: Task) -> str:
    steps = (f"{number}. [{'x' if number in state.done else ' '}] {step}" for number, step in enumerate(state.steps, 1))
    parts = {
        "Understanding": plan.understanding,
        "Approach": plan.approach,
        "Files": briefing.bullets(f"{file.path}: {file.why}" for file in plan.files),
        "Steps": "\n".join(steps),
        "Risks": briefing.bullets(plan.risks),
        "Verification": plan.verification,
        "Kind of proof": plan.kind,
        "Existing tests whose expectation changes": briefing.bullets(plan.expect_changes),
        "Other existing tests": _MAY_CHANGE if task.allows_rewrites(plan.kind) else "They must pass as written.",
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)
