"""Makes a message, and those before it, into a task for the pipeline."""

from collections.abc import Sequence
from itertools import takewhile

from agent.cli.terminal.session import Exchange
from agent.domain.result import Outcome
from agent.domain.task import Comment, Task
from agent.tools.cutting import cut_middle
from agent.triggers.text import task_from_text
from agent.wiring.settings import trusted_commit
from agent.workspace.repository import Repository

REMEMBERED_CHARACTERS = 11_000
MESSAGE_CHARACTERS = 1_500
REPLY_CHARACTERS = 3_500

_AT_A_TERMINAL = (
    "A person at a terminal sent this. If it is the output of a command that failed, the task is to mend the cause."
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
            "failures": work[-1].failures if work and work[-1].outcome is not Outcome.PROVEN else [],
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
