"""Sends one exchange through the pipeline, and reads what came of it from its result folder."""

import os
import sys
from dataclasses import replace
from functools import partial

from agent.cli.progress import terminal_progress
from agent.cli.terminal.session import Exchange
from agent.cli.terminal.signals import cancel_first
from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.journal.folder import ResultFolder
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec
from agent.pipeline.checkpoint import load_checkpoint
from agent.pipeline.explorer import GiveAnswer
from agent.pipeline.orchestrator import make_change
from agent.pipeline.run import MAIN, TaskRun
from agent.pipeline.verdict import Ending
from agent.tools.catalog import READING
from agent.tools.tool import ToolContext
from agent.wiring.solve import Options, solve
from agent.workspace.repository import Repository


def run_exchange(exchange: Exchange, task: Task, settings: Settings, repo: Repository, folder: ResultFolder) -> None:
    """A run that goes on gets the limits afresh: a person has just asked for it."""
    changes: dict[str, object] = {
        "max_cost_usd": settings.max_cost_usd + exchange.cost_usd,
        "max_turns": settings.max_turns + exchange.turns,
        "max_minutes": settings.max_minutes + exchange.seconds / 60,
    }
    if exchange.before != exchange.against:
        # Coders side by side would each start without the earlier work.
        changes |= {"workers": 1, "attempts": 1}
    with cancel_first(), terminal_progress() as progress:
        approve = progress.confirm if sys.stdin.isatty() and sys.stderr.isatty() else None
        options = Options(approve=approve, on_text=progress.stream, work=partial(_work, exchange))
        limited = settings.model_copy(update=changes)
        solve(task, limited, repo, folder, environ=os.environ, listeners=[progress], resume=True, options=options)


def take_in(exchange: Exchange, repo: Repository, folder: ResultFolder) -> None:
    """This also serves a run whose process was killed."""
    exchange.outcome, exchange.reply = Outcome.CANCELLED, "The run was interrupted."
    if not folder.checkpoint_path.exists():
        return
    checkpoint = load_checkpoint(folder)
    result = checkpoint.result
    if result.outcome is not Outcome.RUNNING:
        exchange.outcome, exchange.reply = result.outcome, result.message
    exchange.questions, exchange.plan, exchange.failures = result.questions, result.plan, result.failures
    exchange.cost_usd, exchange.turns, exchange.seconds = result.cost_usd, result.turns, result.seconds
    # A result holds the best attempt. Whoever stops the coder expects the files as they were at that moment.
    coder = checkpoint.coders.get(MAIN)
    if tree := coder.tree if coder and exchange.outcome is Outcome.CANCELLED else result.tree:
        checkpoint.load_tree(repo, exchange.against, tree)
        exchange.after = tree


def _work(exchange: Exchange, run: TaskRun) -> Ending:
    # Earlier work that is not proven is in the files from the start, so that this run's proof and gates cover it.
    run = replace(run, earlier_work=exchange.before)
    return _answer(run) if exchange.kind == "question" else make_change(run)


def _answer(run: TaskRun) -> Ending:
    def brief(context: ToolContext) -> str:
        question = briefing.describe_task(run.task.model_copy(update={"guidance": ""}))
        return briefing.document({"Question": question, "Conventions": briefing.root_guide(context)})

    answer = Agent(
        run, "answerer", AgentSpec("planner", "explorer", (*READING, GiveAnswer), brief), run.working_copy()
    ).work()
    assert isinstance(answer, GiveAnswer)
    return Ending(Outcome.EXPLAINED, answer.text)
