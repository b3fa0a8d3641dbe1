"""Someone applied Darner's label to an issue."""

from agent.domain.task import Task
from agent.hosts.github.records import Account, Issue, Label
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.issue import issue_task


def applies(occasion: TriggerContext) -> bool:
    event = occasion.event
    return str(event) == "issues.labeled" and event.part("label", Label).name.lower() == occasion.settings.label.lower()


def build(occasion: TriggerContext) -> Task:
    """Make the task from the payload's title and body, so that an edit made after the label changes nothing."""
    issue = occasion.event.part("issue", Issue)
    if issue.state != "open":
        raise Ignored(f"Issue {issue.number} is closed. Reopen it, then apply the label again.")
    labelling = occasion.github.issues.labellings(issue.number).get(occasion.settings.label.lower())
    # If someone else has applied the label since, their moment is not the one that was authorised.
    by_sender = labelling and labelling.actor == occasion.event.part("sender", Account)
    return issue_task(
        occasion.github,
        occasion.repo,
        issue,
        occasion.settings,
        target=occasion.repo.branch() or occasion.default_branch,
        as_of=labelling.created_at if labelling and by_sender else issue.updated_at,
    )
