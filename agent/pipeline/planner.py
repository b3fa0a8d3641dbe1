"""The planner reads, and ends with a plan or with the questions that would unblock one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pydantic import Field

from agent.config.settings import Settings
from agent.domain.plan import Plan
from agent.domain.proof import ProofKind
from agent.domain.result import Outcome
from agent.domain.task import PAST_FIXES, Task
from agent.index.locate import load_semantic, locate
from agent.index.repomap import render_map
from agent.journal.events import FilesLocated, Located, PlanMade
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec, TurnFeedback
from agent.pipeline.agent_loop.conversation import ask_helper
from agent.pipeline.kinds import allows_untested, describe_packages, planned_kinds, with_kinds
from agent.pipeline.likely import likely_code, likely_tests
from agent.pipeline.questions import Ask, work_or_ask
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Ending, StopRun
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING, TRYING
from agent.tools.cutting import cut_middle
from agent.tools.symbols import Outline
from agent.tools.tool import Arguments, Tool, ToolContext, ToolError
from agent.tools.toolbox import Answer

MAP_TOKENS = 1_000
LIKELY_FILES = 8
OUTLINE_CHARACTERS = 2_000
# The rest of the turns and dollars are the coder's and the reviewer's.
SHARE = 0.3
FEW_WORDS = 8
_TESTS_STAY = "For this task, only a test that you name in `expect_changes` may be rewritten or removed."


class FileToChange(Arguments):
    path: str
    why: str
    first_line: int | None = Field(default=None, ge=1)
    last_line: int | None = Field(default=None, ge=1)


class SubmitPlan(Tool):
    """Hand the plan to the coder. A maintainer reads it too."""

    name = "submit_plan"
    ends_work = True

    understanding: str = Field(min_length=1)
    """What is wrong or wanted, and the cause as you found it in the code."""
    kind: ProofKind
    files: list[FileToChange]
    """What the coder must change or see, the test file included. A file may be listed once for each range."""
    approach: str = Field(min_length=1)
    risks: list[str] = []
    steps: list[str] = Field(min_length=1)
    verification: str = Field(min_length=1)
    """The test that will show that it works."""
    expect_changes: list[str] = []
    """Existing tests whose expectation really has to change, each as `FILE::NAME`. NAME is a function, which covers
    all its parameters, or the title of an `it` block."""


class Piece(Arguments):
    goal: str = Field(min_length=1)
    paths: list[str] = Field(min_length=1)
    """The files that only this subtask changes, its tests included."""


class SubmitDividedPlan(SubmitPlan):
    """Hand the plan to the coders. A maintainer reads it too."""

    subtasks: list[Piece] = Field(default=[], max_length=64)
    """Only for work that is alike across many files: parts that share no file, need nothing from each other, and
    together are the whole task. Each gets a coder, and costs at least two turns. Otherwise leave it empty."""


def make_plan(run: TaskRun) -> Plan:
    run.enter("plan")
    task = run.task
    plan = task.plan or run.store.now.result.plan or _ask_planner(run)
    named = list(dict.fromkeys([*task.expect_changes, *plan.expect_changes]))
    plan = plan.model_copy(update={"kind": task.kind or plan.kind, "expect_changes": named})
    if plan.kind is ProofKind.RED_TEST and not task.red_tests:
        run.services.tests.require_red_to_pass()
    run.prover.free_services()
    run.journal.append(PlanMade(plan=plan))
    run.store.report(plan=plan)
    _require_allowed_kind(run, plan)
    return plan


def stops_at(task: Task, plan: Plan) -> Ending | None:
    """Give the ending of a run whose rollout allows no edit yet, or None if coding may start."""
    rollout = task.rollout_of(plan)
    if rollout == "explain":
        return Ending(Outcome.EXPLAINED, plan.understanding)
    if rollout == "plan" and task.plan is None:
        return Ending(Outcome.PLANNED, "The plan waits for approval.")
    return None


def _require_allowed_kind(run: TaskRun, plan: Plan) -> None:
    """Stop before any coding is paid for, if what the plan leads to could not be published."""
    if plan.kind is not ProofKind.UNTESTED or allows_untested(run.task, run.settings):
        return
    if run.task.rollout_of(plan) != "explain":
        question = (
            f"May it be made without a test? If so, add the label `{run.settings.label}:untested`, give "
            "`--kind untested`, or set `allow_untested: true`, and start Darner again. If not, how can a test show it?"
        )
        raise StopRun(Outcome.NEEDS_ANSWERS, "The planner finds that no test can show this change.", [question])


def planner_tools(task: Task, settings: Settings) -> Sequence[type[Tool]]:
    submit = SubmitDividedPlan if settings.workers > 1 else SubmitPlan
    submit = with_kinds(submit, planned_kinds(task), "What will count as proof.", required=True)
    return (*READING, *(() if _may_await_approval(task) else TRYING), submit, Ask)


def _ask_planner(run: TaskRun) -> Plan:
    screen(run)
    tools = planner_tools(run.task, run.settings)
    spec = AgentSpec("planner", "planner", tools, partial(_briefing, run), partial(_watch, run))
    answer = work_or_ask(run, Agent(run, "planner", spec, run.working_copy()))
    return Plan.model_validate(answer.model_dump())


def _may_await_approval(task: Task) -> bool:
    """Tell whether a rollout may end the run at its plan. Until someone approves, no role runs anything."""
    return bool({"explain", "plan"} & {task.rollout, *task.path_rules.possible})


def _watch(run: TaskRun, _answers: Sequence[Answer]) -> TurnFeedback:
    spent, limits = run.budget.spent, run.settings
    if spent.turns < limits.max_turns * SHARE and spent.cost_usd < limits.max_cost_usd * SHARE:
        return TurnFeedback()
    return TurnFeedback(["Your share of the budget is used. Submit the best plan that you have, or ask."])


def _describe_tests(context: ToolContext, paths: Sequence[str]) -> str:
    """With the closest one's outline, the planner can often place the new test without a turn spent on looking."""
    with suppress(ToolError, IndexError):
        outline = cut_middle(Outline(path=paths[0]).run(context), OUTLINE_CHARACTERS)
        return f"{briefing.bullets(paths)}\n\nIn {paths[0]}:\n{outline}"
    return briefing.bullets(paths)


def _briefing(run: TaskRun, context: ToolContext) -> str:
    task, index = run.task, context.working_copy.index
    query = "\n\n".join([briefing.task_text(task), *briefing.evidence(task).values()])
    semantic = load_semantic(run.settings.embedding_model) if run.settings.semantic_search else None
    hits = locate(index, query, top=LIKELY_FILES, semantic=semantic)
    run.journal.append(FilesLocated(files=[Located(path=hit.path, why=hit.why) for hit in hits]))
    return briefing.document(
        {
            "Task": briefing.describe_task(task),
            "Kind of proof": f"It is fixed: `{task.kind}`." if task.kind else "",
            "Packages": describe_packages(run.settings),
            "Existing tests": "" if task.allows_late_changes else _TESTS_STAY,
            "Earlier attempts that failed": briefing.describe_failures(task.failures),
            "Past fixes": as_data(PAST_FIXES, task.evidence[PAST_FIXES]) if PAST_FIXES in task.evidence else "",
            "Conventions": briefing.root_guide(context),
            "Tests": briefing.describe_tests(run),
            "Map": render_map(index, hits=hits, tokens=MAP_TOKENS),
            "Likely files": briefing.bullets(f"{hit.path}: {hit.why}" for hit in hits),
            "Likely tests": _describe_tests(context, likely_tests(context, hits)[:3]),
            "Likely code": likely_code(context, hits),
        }
    )


class Screen(Tool):
    """Say whether work on the issue can start."""

    name = "screen"

    questions: list[str]
    """Empty if it can."""


def screen(run: TaskRun) -> None:
    """Have the cheap model look at an issue of only a few words, before the planner is paid to explore."""
    task = run.task
    if task.origin not in ("issue", "jira") or task.comments or len(briefing.task_text(task).split()) >= FEW_WORDS:
        return
    verdict = ask_helper(run, "screen", "screen", briefing.describe_task(task), Screen)
    if verdict and verdict.questions:
        raise StopRun(Outcome.NEEDS_ANSWERS, "The issue does not say enough to start from.", verdict.questions)
