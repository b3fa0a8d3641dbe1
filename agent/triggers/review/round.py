"""The task of a command or a review: a round on Darner's pull request, or a change on top of a person's."""

import hashlib
from collections.abc import Sequence

from agent.domain.plan import Plan, PlannedFile
from agent.domain.task import Comment, Round, Task
from agent.hosts.github.records import Authored, PullRequest
from agent.text import truncate
from agent.triggers.commands import GivenCommand, Verb, read_command
from agent.triggers.event import Declined, TriggerContext
from agent.triggers.review.merge_words import asks_only_to_merge, asks_to_merge
from agent.triggers.review.open_pull import OpenPull
from agent.triggers.review.requests import Asked, Window, earlier_decisions, open_requests
from agent.triggers.rollout import under_rollout

_GUIDANCE = """\
This is a review round. The pull request for this task is open, and the files already hold its changes, some of which \
people may have made. Keep those unless a request says otherwise. The numbered requests in the comments are what is \
asked now. The whole pull request is proven again against its base, so its tests must still fail there and pass here. \
Whoever hands in the change replies to each request, in order, and says so plainly if one was not followed, and why."""
_DECISIONS = """\
What earlier reviews decided outranks the plan and the task's first wording. Do not undo it unless a request says so."""
_EXPLAIN = """\
The pull request for this task is open, and the files already hold its changes. Change nothing. Let your understanding \
answer the question that was asked, or else explain what the change does and why."""
_ON_TOP = """\
The files hold a person's open pull request. Do what the task asks, as a change on top of it that its author can \
take or leave. Keep the rest of their work as it is. The proof compares your change with their latest commit."""
_NOTHING_OPEN = "Nothing that was asked for here is still open. Request changes, or comment `/darner` and what to do."
_LINES_AROUND_A_THREAD = 15
_TITLE_WIDTH = 100


def round_task(occasion: TriggerContext, pull: PullRequest, order: GivenCommand, *, approved: Plan | None) -> Task:
    own = OpenPull(occasion, pull)
    asked = []
    if order.verb not in (Verb.EXPLAIN, Verb.UPDATE):
        asked = open_requests(own.discussion, Window(own.answered_until, order.at), own.may_ask)
    wants_merge = order.verb is Verb.UPDATE or any(asks_to_merge(each.text, pull.base.ref) for each in asked)
    # A pull request that conflicts cannot be merged, whatever else is done to it.
    merges = order.rollout is None and own.is_behind and (wants_merge or own.conflicts)
    if order.rollout is None:
        asked = [each for each in asked if not asks_only_to_merge(each.text, pull.base.ref)]
    if not (asked or merges or approved or order.verb is Verb.EXPLAIN):
        up_to_date = f"This pull request already has every commit of {pull.base.ref}."
        raise Declined(up_to_date if wants_merge else _NOTHING_OPEN, pull.number)

    round_ = Round(
        branch=pull.head.ref,
        requests=[each.request for each in asked],
        merges=merges,
        answered_until=own.answered_until if order.verb is Verb.UPDATE else order.at,
    )
    explains = order.verb is Verb.EXPLAIN
    update = {
        "comments": [Comment(author=order.author, text=order.text)] if explains else _numbered(asked),
        "guidance": _EXPLAIN if explains else _GUIDANCE if asked else "",
        "plan": approved or (None if order.rollout else own.plan_for(_lines_concerned(asked))),
    }
    task = with_decisions(own.task(round_, order.at).model_copy(update=update), own, asked)
    # Whoever asks for a change has approved of making it, whatever the default.
    return under_rollout(task, occasion.settings, [order.rollout or "pr", *own.labelled_rollouts()])


def with_decisions(task: Task, own: OpenPull, still_open: Sequence[Asked] = ()) -> Task:
    """Brief a round with what the reviews before it settled."""
    own_login = own.context.github.accounts.own_login
    decided = earlier_decisions(own.discussion, own.answered_until, still_open, own.may_ask, own_login)
    if not decided:
        return task
    evidence = task.evidence | {"decisions of earlier reviews": "\n\n".join(decided)}
    return task.model_copy(update={"evidence": evidence, "guidance": f"{task.guidance}\n\n{_DECISIONS}".strip()})


def on_top_task(theirs: OpenPull, order: GivenCommand) -> Task:
    """Make the task of a change to a person's pull request. It is proposed to their branch, and never pushed there."""
    pull = theirs.pull
    if order.verb is Verb.EXPLAIN:
        comments = [Comment(author=order.author, text=order.text)]
    else:
        comments = [Comment(author=each.request.author, text=each.text) for each in _asked_of_darner(theirs, order)]
    if not comments:
        raise Declined(
            "Nothing that was asked of Darner here is still open. Comment `/darner` and what to do.", pull.number
        )
    # The same words on another commit are another task.
    digest = hashlib.sha256(repr((theirs.head, comments)).encode()).hexdigest()[:8]
    command = read_command(order.text)
    task = Task(
        key=f"pull-{pull.number}-{digest}",
        origin="text",
        title=truncate(" ".join(((command and command.words) or comments[-1].text).split()), _TITLE_WIDTH),
        # The whole request is in the body, since that is what a plan that waits for approval remembers.
        body="\n\n".join(f"{each.author} asks: {each.text}" for each in comments),
        evidence={"the pull request's title": pull.title, **theirs.evidence()},
        guidance=_EXPLAIN if order.verb is Verb.EXPLAIN else _ON_TOP,
        start=theirs.head,
        base=theirs.head,
        target=pull.head.ref,
        number=pull.number,
        url=pull.html_url,
        asked_at=order.at,
    )
    return under_rollout(task, theirs.context.settings, [order.rollout, *theirs.labelled_rollouts()])


def _asked_of_darner(theirs: OpenPull, order: GivenCommand) -> list[Asked]:
    """List the open requests that name Darner, or whose review does. The others are for the author."""
    commanding = {review.id for review in theirs.discussion.reviews if read_command(review.body)}

    def is_for_darner(text: Authored) -> bool:
        named = read_command(getattr(text, "body", None)) or getattr(text, "pull_request_review_id", 0) in commanding
        return bool(named) and theirs.may_ask(text)

    return open_requests(theirs.discussion, Window(theirs.answered_until, order.at), is_for_darner)


def _numbered(asked: Sequence[Asked]) -> list[Comment]:
    return [
        Comment(author=each.request.author, text=f"Request {number}. {each.text}")
        for number, each in enumerate(asked, 1)
    ]


def _lines_concerned(asked: Sequence[Asked]) -> list[PlannedFile]:
    return [
        PlannedFile(
            path=each.request.path,
            why="A request is about it.",
            first_line=each.line and max(each.line - _LINES_AROUND_A_THREAD, 1),
            last_line=each.line and each.line + _LINES_AROUND_A_THREAD,
        )
        for each in asked
        if each.request.path
    ]
