"""`/darner apply`: someone with write access takes the fix that Darner has offered to a pull request."""

from agent.domain.task import Offer, Task
from agent.hosts.github.records import PullRequest
from agent.publish.marker import own_comments
from agent.publish.offer import why_not_applicable
from agent.triggers.commands import GivenCommand
from agent.triggers.event import Declined, TriggerContext


def apply_task(context: TriggerContext, pull: PullRequest, given: GivenCommand) -> Task:
    """Make the task of applying the offer, or decline. It starts at the default branch, since nothing is run."""
    offer = _standing_offer(context, pull.number, given)
    if reason := why_not_applicable(context.github, pull, offer):
        raise Declined(f"{reason} Nothing was pushed.", pull.number)
    start = context.repo.resolve(context.github.git.head(context.default_branch) or "HEAD")
    return Task(
        key=f"apply-{offer.commit[:12]}",
        origin="text",
        title=f"Apply {offer.commit[:12]} to {pull.head.ref}",
        start=start,
        base=start,
        target=pull.head.ref,
        number=pull.number,
        url=pull.html_url,
        asked_at=given.at,
        applies=offer,
    )


def _standing_offer(context: TriggerContext, number: int, given: GivenCommand) -> Offer:
    """Find the newest offer. It must be Darner's own word, as it stood before the command was written."""
    github = context.github
    offers = [(own.comment, own.marker.offer) for own in own_comments(github, github.issues.comments(number))]
    comment, offer = max(
        ((comment, offer) for comment, offer in offers if offer),
        key=lambda pair: pair[0].updated_at,
        default=(None, None),
    )
    if not (comment and offer):
        raise Declined("Darner has offered no fix here, so there is nothing to apply.", number)
    editor = next((edit.editor for edit in reversed(github.issues.edits(comment))), comment.user)
    if not (editor and editor.login == github.accounts.own_login):
        raise Declined("Darner's offer has been edited, so it was not applied. Merge its pull request instead.", number)
    if comment.updated_at >= given.at:
        raise Declined("Darner's offer is newer than this command. Read it, then comment again.", number)
    return offer
