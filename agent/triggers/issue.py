"""A task from a GitHub issue and its comments."""

from collections.abc import Iterable
from datetime import datetime

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.rollout import Rollout
from agent.domain.task import Comment, Task
from agent.errors import BadInput
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotFound
from agent.hosts.github.records import Issue, IssueComment
from agent.publish.marker import own_comments
from agent.triggers.access import labelled_kind, labelled_rollouts
from agent.triggers.prior_runs import PriorRuns
from agent.triggers.rollout import under_rollout
from agent.workspace.repository import Repository

# Of Darner's own comments, only those that people go on to answer are part of the conversation.
ANSWERED = {Outcome.NEEDS_ANSWERS, Outcome.PLANNED, Outcome.EXPLAINED}


def task_from_issue(
    github: GitHub, repo: Repository, number: int, settings: Settings, *, approve: bool = False
) -> Task:
    """Make a task of the issue as it stands now."""
    target = repo.branch() or github.git.default_branch()
    issue = read_issue(github, number)
    task = issue_task(github, repo, issue, settings, target=target, asked=["plan"] if approve else [])
    if not approve:
        return task
    latest = PriorRuns(github, settings).latest(github.issues.comments(number))
    waiting = latest and latest.marker.awaiting_approval
    if not (waiting and waiting.key == task.key):
        raise BadInput(f"No plan by this token's account is waiting for approval on issue {number}.")
    return task.model_copy(update={"plan": waiting.plan, "failures": waiting.failures})


def read_issue(github: GitHub, number: int) -> Issue:
    try:
        issue = github.issues.get(number)
    except NotFound as error:
        raise BadInput(str(error)) from error
    if issue.is_pull_request:
        raise BadInput(f"Number {number} is a pull request, not an issue.")
    return issue


def issue_task(
    github: GitHub,
    repo: Repository,
    issue: Issue,
    settings: Settings,
    *,
    target: str,
    as_of: datetime | None = None,
    asked: Iterable[Rollout | None] = (),
) -> Task:
    """Make a task of an issue and its comments.

    Comments that were written or edited after `as_of` are left out: whoever asked for the run has not seen them.
    """
    comments = [each for each in github.issues.comments(issue.number) if as_of is None or each.updated_at <= as_of]
    head = repo.resolve("HEAD")
    task = Task(
        key=f"issue-{issue.number}",
        origin="issue",
        title=issue.title,
        body=issue.body or "",
        comments=_conversation(github, comments),
        start=head,
        base=head,
        target=target,
        kind=labelled_kind(github, issue.number, issue.labels, settings),
        number=issue.number,
        url=issue.html_url,
        asked_at=as_of,
    )
    return under_rollout(task, settings, [*asked, *labelled_rollouts(github, issue.number, issue.labels, settings)])


def _conversation(github: GitHub, comments: list[IssueComment]) -> list[Comment]:
    own = {each.comment.id: each for each in own_comments(github, comments)}
    return [
        Comment(author=comment.author, text=own[comment.id].text if comment.id in own else comment.body)
        for comment in comments
        if comment.id not in own or own[comment.id].marker.outcome in ANSWERED
    ]
