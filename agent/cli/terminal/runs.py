"""Sends one exchange through the pipeline, and reads what came of it from its result folder."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from agent.cli.progress import terminal_progress
from agent.cli.terminal.session import Exchange
from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Comment, Task
from agent.journal.folder import ResultFolder
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec
from agent.pipeline.checkpoint import load_checkpoint
from agent.pipeline.explorer import GiveAnswer
from agent.pipeline.orchestrator import make_change
from agent.pipeline.run import MAIN, TaskRun
from agent.pipeline.verdict import Ending
from agent.tools.catalog import READING
from agent.tools.cutting import cut_middle
from agent.tools.tool import ToolContext
from agent.triggers.text import task_from_text
from agent.wiring.settings import trusted_commit
from agent.wiring.signals import cancel_first
from agent.wiring.solve import Options, solve
from agent.workspace.repository import Repository


def run_exchange(exchange: Exchange, task: Task, settings: Settings, repo: Repository, folder: ResultFolder) -> None:
    """A resumed run gets the limits afresh: a person has just asked for it."""
    changes: dict[str, object] = {
        "max_cost_usd": settings.max_cost_usd + exchange.cost_usd,
        "max_turns": settings.max_turns + exchange.turns,
        "max_minutes": settings.max_minutes + exchange.seconds / 60,
    }
    if exchange.before != exchange.against:
        # Parallel coders would each start without the earlier work.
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


REMEMBERED_CHARACTERS = 11_000
MESSAGE_CHARACTERS = 1_500
REPLY_CHARACTERS = 3_500

_AT_A_TERMINAL = (
    "A person at a terminal sent this. If it is the output of a command that failed, the task is to fix the cause."
)
_FOLLOW_UP = (
    "It continues a conversation, whose earlier messages are given as context. The files already hold what was done "
    "for them, unless it was undone."
)
_UNPROVEN = (
    "The earlier work that is marked as not proven is in the files, and is part of this change: the plan, the kind of "
    "proof and the review are for the two together."
)


def task_for(exchange: Exchange, earlier: Sequence[Exchange], repo: Repository) -> Task:
    """An answer to the planner's questions, or a remark on its plan, continues the task that they were about."""
    work = [] if exchange.kind == "question" else [each for each in earlier if not each.is_aside]
    waiting = list(takewhile(_waits_for_a_reply, reversed(work)))[::-1]
    first, *replies = [*waiting, exchange]
    comments = []
    for asked, reply in zip(waiting, replies, strict=True):
        comments += [Comment(author="Darner", text=_reply(asked)), Comment(author="The user", text=reply.text)]
    before = [each for each in earlier if each not in waiting]
    builds_on_unproven = exchange.against != exchange.before
    start = _commit(repo, exchange.against)
    return task_from_text(first.text, repo).model_copy(
        update={
            "comments": comments,
            "evidence": {"earlier messages": remembered(before, repo)} if before else {},
            "guidance": " ".join([_AT_A_TERMINAL, *[_FOLLOW_UP] * bool(before), *[_UNPROVEN] * builds_on_unproven]),
            "start": start,
            "base": start,
            # Never `start`: that may hold the session's own edits to scripts and guides.
            "trusted": trusted_commit(repo) or _commit(repo, exchange.checkout),
            "rollout": "plan" if exchange.kind == "plan" else "pr",
            "failures": work[-1].failures if work and not (work[-1].outcome and work[-1].outcome.is_accepted) else [],
        }
    )


def remembered(exchanges: Sequence[Exchange], repo: Repository) -> str:
    """As many of the latest as fit. The coder's own account is not in it, because the reviewer reads this too."""
    kept: list[str] = []
    for each in reversed(exchanges):
        account = _account(each, repo)
        if sum(map(len, kept)) + len(account) > REMEMBERED_CHARACTERS:
            kept.append(f"[{len(exchanges) - len(kept)} earlier messages are left out]")
            break
        kept.append(account)
    return "\n\n".join(reversed(kept))


def _waits_for_a_reply(exchange: Exchange) -> bool:
    return exchange.state == "pending" and exchange.outcome in (Outcome.NEEDS_ANSWERS, Outcome.PLANNED)


def _account(exchange: Exchange, repo: Repository) -> str:
    verb = {"command": "ran", "question": "asked"}.get(exchange.kind, "wrote")
    lines = [f"The user {verb}: {cut_middle(exchange.text, MESSAGE_CHARACTERS)}"]
    if exchange.kind in ("command", "question") or exchange.outcome in (Outcome.NEEDS_ANSWERS, Outcome.PLANNED):
        lines.append(cut_middle(_reply(exchange), REPLY_CHARACTERS))
    elif exchange.outcome:
        lines.append(f"Outcome: {exchange.outcome.replace('_', ' ')}.")
    if exchange.changed:
        paths = ", ".join(change.path for change in repo.changes(exchange.before, exchange.after))
        proven = "proven" if exchange.outcome is Outcome.PROVEN else "not proven"
        fate = {"undone": "undone by the user", "applied": "accepted by the user", "pending": proven}[exchange.state]
        lines.append(f"Its edits ({fate}): {cut_middle(paths, MESSAGE_CHARACTERS)}")
    return "\n".join(lines)


def _reply(exchange: Exchange) -> str:
    if exchange.outcome is Outcome.PLANNED and exchange.plan:
        return "\n".join([f"Proposed plan: {exchange.plan.approach}", *(f"- {step}" for step in exchange.plan.steps)])
    return "\n".join([exchange.reply, *exchange.questions])


def _commit(repo: Repository, tree: str) -> str:
    """It exists only in Darner's own git directory."""
    head = repo.resolve("HEAD")
    return head if tree == repo.tree_of(head) else repo.commit(tree, head, "Work that is not committed yet")
