"""Someone told Darner what to do: with `/darner …`, or by requesting changes to one of its pull requests."""

from agent.domain.rollout import Rollout
from agent.domain.task import Task
from agent.hosts.github.records import Issue, IssueComment, PullRequest, PullReview
from agent.publish.marker import OwnComment
from agent.triggers.apply import apply_task
from agent.triggers.commands import CommentCommand, GivenCommand, Verb, read_command
from agent.triggers.event import Declined, Event, Ignored, TriggerContext
from agent.triggers.issue import issue_task
from agent.triggers.prior_runs import PriorRuns
from agent.triggers.review.open_pull import OpenPull
from agent.triggers.review.round import on_top_task, round_task

_COMMENTED = ("issue_comment.created", "pull_request_review_comment.created")


def applies(occasion: TriggerContext) -> bool:
    return _order_in(occasion.event) is not None


def build(occasion: TriggerContext) -> Task:
    event, order = occasion.event, _order_in(occasion.event)
    assert order is not None
    if order.verb is Verb.STOP:
        raise Ignored("A run that is going on here sees `/darner stop` by itself.")
    if order.verb is Verb.WAIVE:
        raise Ignored("A waiver takes effect when the job with the mode `verify` is re-run.")
    if "issue" in event.payload and not (issue := event.part("issue", Issue)).is_pull_request:
        return _on_issue(occasion, issue, order)
    subject = event.part("issue", Issue) if "issue" in event.payload else event.part("pull_request", PullRequest)
    # The payload's copy may be older than the branch.
    return _on_pull_request(occasion, occasion.github.pulls.get(subject.number), order)


def _order_in(event: Event) -> GivenCommand | None:
    if str(event) in _COMMENTED:
        comment = event.part("comment", IssueComment)
        command = read_command(comment.body)
        return GivenCommand(command.verb, comment.body, comment.author, comment.updated_at) if command else None
    if str(event) == "pull_request_review.submitted":
        review = event.part("review", PullReview)
        command = read_command(review.body)
        if command or review.is_("changes_requested"):
            verb = (command or CommentCommand(Verb.DO)).verb
            return GivenCommand(
                verb, review.body or "", review.author, review.submitted_at, by_name=command is not None
            )
    return None


def _on_issue(occasion: TriggerContext, issue: Issue, order: GivenCommand) -> Task:
    if issue.state != "open":
        raise Declined("This issue is closed. Reopen it, then ask again.", issue.number)
    if order.verb is Verb.APPLY:
        raise Declined("`/darner apply` belongs on the pull request to which Darner has offered a fix.", issue.number)
    latest = _latest(occasion, issue.number, order)
    earlier = latest.marker.task if latest else None
    asked: Rollout | None = order.rollout
    if order.verb is Verb.APPROVE:
        earlier, asked = _waiting_for_approval(latest, order, issue.number), "plan"
        if earlier.origin != "issue":
            return earlier.model_copy(update={"asked_at": order.at})
    elif asked is None and earlier and earlier.rollout == "plan":
        asked = "plan"
    target = occasion.repo.branch() or occasion.default_branch
    task = issue_task(
        occasion.github, occasion.repo, issue, occasion.settings, target=target, as_of=order.at, asked=[asked]
    )
    if earlier is None or earlier.key != task.key:
        return task
    plan = earlier.plan if order.verb is Verb.APPROVE else None
    return task.model_copy(update={"plan": plan, "failures": earlier.failures})


def _on_pull_request(occasion: TriggerContext, pull: PullRequest, order: GivenCommand) -> Task:
    if order.verb is Verb.APPLY:
        return apply_task(occasion, pull, order)
    opened = OpenPull(occasion, pull)
    is_own = opened.is_on_own_branch
    if not (is_own or order.by_name):
        raise Ignored("This pull request is not Darner's, so the requested changes are not for Darner.")
    if pull.state != "open":
        raise Declined("This pull request is closed. Reopen it, or label its issue again.", pull.number)
    if pull.from_fork and order.verb is not Verb.APPROVE:
        raise Declined("This pull request comes from a fork, whose code Darner never runs beside secrets.", pull.number)
    if not is_own and order.verb is Verb.UPDATE:
        raise Declined("Darner merges only into its own branches, and this pull request is not from one.", pull.number)
    if order.verb is not Verb.APPROVE:
        return round_task(occasion, pull, order, approved=None) if is_own else on_top_task(opened, order)
    waiting = _waiting_for_approval(_latest(occasion, pull.number, order), order, pull.number)
    if waiting.round and waiting.plan:
        # A plan for red CI names the proof of that repair, and a round proves the whole pull request.
        kind = opened.plan.kind if waiting.round.unasked and opened.plan else waiting.plan.kind
        return round_task(occasion, pull, order, approved=waiting.plan.model_copy(update={"kind": kind}))
    # The plan came of a red run, the `task` input or a person's pull request, and holds all that is known of it.
    return waiting.model_copy(update={"asked_at": order.at})


def _latest(occasion: TriggerContext, number: int, order: GivenCommand) -> OwnComment | None:
    return PriorRuns(occasion.github, occasion.settings).latest(occasion.github.issues.comments(number), order.at)


def _waiting_for_approval(latest: OwnComment | None, order: GivenCommand, number: int) -> Task:
    """Return the plan that was waiting when the approval was written, or decline."""
    task = latest.marker.awaiting_approval if latest and latest.comment.updated_at <= order.at else None
    if task and task.number == number:
        return task
    raise Declined("No plan of Darner's is waiting for approval here. Comment `/darner plan` to get one.", number)
