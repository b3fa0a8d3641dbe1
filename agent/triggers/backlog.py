"""The `issue` input: a workflow works through issues that were labelled earlier."""

from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.errors import BadInput
from agent.publish.marker import Marker, own_comments
from agent.triggers.access import may_direct
from agent.triggers.commands import says_stop
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.issue import issue_task, read_issue

_UNFINISHED = {Outcome.RUNNING, Outcome.CANCELLED, Outcome.FAILED}


def applies(occasion: TriggerContext) -> bool:
    return bool(occasion.issue)


def build(occasion: TriggerContext) -> Task:
    """Make the task of the named issue. Its label authorises the run, for the text that stood there at the time."""
    github, settings, label = occasion.github, occasion.settings, occasion.settings.label
    digits = occasion.issue.removeprefix("#")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 10):
        raise BadInput(f"The input `issue` is {occasion.issue[:80]!r}. It must be the number of an issue.")
    issue = read_issue(github, int(digits))
    if issue.state != "open" or label.lower() not in {each.name.lower() for each in issue.labels}:
        raise Ignored(f"Issue {issue.number} is closed, or does not have the label `{label}`.")
    labelling = github.issues.labellings(issue.number).get(label.lower())
    if not (labelling and labelling.actor and may_direct(labelling.actor, github, settings)):
        raise Ignored(f"The label on issue {issue.number} was not applied by someone with write access.")

    since = labelling.created_at
    edits = [edit for edit in (*github.issues.edits(issue), *github.issues.renamings(issue.number)) if edit.at > since]
    if not all(edit.editor and may_direct(edit.editor, github, settings) for edit in edits):
        raise Ignored(f"Issue {issue.number} was edited after it was labelled. Read it, then apply the label again.")
    later = [each for each in github.issues.comments(issue.number) if each.created_at > since]
    if any(says_stop(each.body) and each.user and may_direct(each.user, github, settings) for each in later):
        raise Ignored(f"Work on issue {issue.number} was stopped. `/darner retry` starts it again.")
    reports = own_comments(github, later)
    if any(_is_an_answer(each.marker, occasion.environ.get("GITHUB_RUN_ID")) for each in reports):
        raise Ignored(f"Darner has answered issue {issue.number} since it was labelled. `/darner retry` tries again.")
    target = occasion.repo.branch() or occasion.default_branch
    return issue_task(github, occasion.repo, issue, settings, target=target, as_of=since)


def _is_an_answer(marker: Marker, this_run: str | None) -> bool:
    never_began = marker.outcome is Outcome.LIMIT_REACHED and not marker.cost_usd
    return marker.run != this_run and marker.outcome not in _UNFINISHED and not never_began
