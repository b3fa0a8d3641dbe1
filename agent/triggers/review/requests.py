"""What reviewers have asked for since Darner last pushed, gathered from reviews, threads and commands."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agent.domain.task import Request
from agent.hosts.github.records import Authored, IssueComment, PullReview, ReviewComment
from agent.publish.marker import read_marker, without_marker
from agent.triggers.commands import Verb, read_command

_LINES_OF_DIFF = 8


@dataclass(frozen=True)
class Asked:
    request: Request
    text: str
    at: datetime
    # For a thread on the diff, if its line is still there.
    line: int | None = None


@dataclass(frozen=True)
class Discussion:
    reviews: Sequence[PullReview]
    on_the_diff: Sequence[ReviewComment]
    comments: Sequence[IssueComment]
    # The node ids of the comments that start a resolved thread.
    resolved: Collection[str]


@dataclass(frozen=True)
class Window:
    """After the order that the last pushed round answered, up to the order for this one."""

    after: datetime | None
    until: datetime

    def __contains__(self, moment: datetime) -> bool:
        return (self.after is None or moment > self.after) and moment <= self.until


def open_requests(discussion: Discussion, window: Window, may_ask: Callable[[Authored], bool]) -> list[Asked]:
    """List the open requests for changes.

    Oldest first. Others' words appear only in a thread that someone who may ask has taken up.
    """
    found = [
        Asked(Request(author=review.author, url=review.html_url), words, review.submitted_at)
        for review in discussion.reviews
        if review.is_("changes_requested", "commented") or read_command(review.body)
        if review.submitted_at in window and (words := _wish(review.body or "")) and may_ask(review)
    ]
    found += [
        Asked(Request(author=comment.author, url=comment.html_url), words, comment.created_at)
        for comment in discussion.comments
        if comment.created_at in window and read_command(comment.body)
        if (words := _wish(comment.body)) and may_ask(comment)
    ]
    return sorted([*found, *_threads(discussion, window, may_ask)], key=lambda asked: asked.at)


def earlier_decisions(
    discussion: Discussion,
    answered_until: datetime | None,
    still_open: Sequence[Asked],
    may_ask: Callable[[Authored], bool],
    own_login: str,
) -> list[str]:
    """Quote, oldest first, the requests that a push has answered or a person has resolved, with Darner's replies."""
    ever = open_requests(replace(discussion, resolved=()), Window(None, datetime.max.replace(tzinfo=UTC)), may_ask)
    resolved = {comment.id for comment in discussion.on_the_diff if comment.node_id in discussion.resolved}
    replies = {each.thread: each.body for each in discussion.on_the_diff if each.author == own_login}
    decided = []
    for each in ever:
        thread = each.request.thread
        is_settled = thread in resolved or (answered_until is not None and each.at <= answered_until)
        if is_settled and each not in still_open:
            reply = without_marker(replies[thread]).strip() if thread and thread in replies else ""
            said = each.text if thread else f"{each.request.author}: {each.text}"
            decided.append(f"{said}\n\nDarner: {reply}" if reply else said)
    return decided


def _threads(discussion: Discussion, window: Window, may_ask: Callable[[Authored], bool]) -> Iterator[Asked]:
    submitted: dict[int | None, datetime] = {review.id: review.submitted_at for review in discussion.reviews}

    def said_at(comment: ReviewComment) -> datetime:
        # A comment that is part of a review is dated from when it was drafted.
        return submitted.get(comment.pull_request_review_id, comment.created_at)

    threads: dict[int, list[ReviewComment]] = {}
    for comment in discussion.on_the_diff:
        threads.setdefault(comment.thread, []).append(comment)
    for thread, comments in threads.items():
        timely = (each for each in comments if said_at(each) in window or each.updated_at == window.until)
        asks = [each for each in timely if _wish(each.body, bare=True) and may_ask(each)]
        if not asks or comments[0].node_id in discussion.resolved:
            continue
        last = asks[-1]
        # What a stranger wrote or changed later, the person who asked has not seen.
        seen = [
            each for each in comments[: comments.index(last) + 1] if each.updated_at <= said_at(last) or may_ask(each)
        ]
        request = Request(author=last.author, url=last.html_url, thread=thread, path=comments[0].path)
        yield Asked(request, _thread_text(comments[0], seen), said_at(last), comments[0].line)


def _wish(body: str, *, bare: bool = False) -> str:
    """Extract the part of a text that asks for a change. In a thread, a `bare` command refers to the text above it."""
    command = read_command(body)
    if command is None:
        return "" if read_marker(body) else body.strip()
    if command.verb not in (Verb.DO, Verb.PLAN, Verb.RETRY, Verb.APPROVE):
        return ""
    return command.words or (body if bare else "")


def _thread_text(first: ReviewComment, comments: Sequence[ReviewComment]) -> str:
    place = f"line {first.line} of {first.path}" if first.line else first.path
    diff = "\n".join(first.diff_hunk.splitlines()[-_LINES_OF_DIFF:])
    said = (f"{comment.author}: {without_marker(comment.body).strip()}" for comment in comments)
    return "\n\n".join(filter(None, [f"On {place}:", diff, *said]))
