"""A plain comment on an issue where Darner's last word was a question."""

from itertools import takewhile

from agent.domain.result import Outcome
from agent.domain.rollout import Rollout
from agent.domain.task import Task
from agent.hosts.github.records import Account, Issue, IssueComment
from agent.publish.marker import read_marker
from agent.triggers.access import may_direct
from agent.triggers.commands import read_command
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.issue import issue_task
from agent.triggers.prior_runs import PriorRuns

# Each restart costs money, and an issue's author can be anyone.
_RESTARTS_BY_AUTHOR = 3


def applies(occasion: TriggerContext) -> bool:
    event = occasion.event
    if str(event) != "issue_comment.created" or event.part("issue", Issue).is_pull_request:
        return False
    # With a person's token, Darner's own comments start workflows too.
    body = event.part("comment", IssueComment).body
    return not (read_command(body) or read_marker(body))


def build(occasion: TriggerContext) -> Task:
    """Make the task again, with the answer. It checks the sender itself, since the author may be allowed to answer."""
    github, settings, event = occasion.github, occasion.settings, occasion.event
    issue, answer = event.part("issue", Issue), event.part("comment", IssueComment)
    recall, comments = PriorRuns(github, settings), github.issues.comments(issue.number)
    reports = recall.reports(comments, answer.created_at)
    questions = list(takewhile(lambda each: each.marker.outcome is Outcome.NEEDS_ANSWERS, reports))
    if issue.state != "open" or not questions or questions[0].comment.updated_at > answer.created_at:
        raise Ignored(f"Darner has no open question on issue {issue.number}.")
    newest = recall.reports(comments)[0]
    if newest != questions[0] and newest.marker.run != occasion.environ.get("GITHUB_RUN_ID"):
        raise Ignored(
            "An earlier answer has restarted this task. To have it read this one too, comment `/darner retry`."
        )
    earlier = questions[0].marker.task if recall.is_untouched(questions[0].comment) else None
    asked: list[Rollout] = [earlier.rollout if earlier else "plan"]
    sender = event.part("sender", Account)
    if not (directs := may_direct(sender, github, settings)):
        if not (settings.author_may_answer and sender == issue.user and len(questions) <= _RESTARTS_BY_AUTHOR):
            raise Ignored(f"{sender.login} has no write access. Someone who has can comment `/darner retry`.")
        asked.append("plan")
    task = issue_task(
        github,
        occasion.repo,
        issue,
        settings,
        target=occasion.repo.branch() or occasion.default_branch,
        as_of=answer.created_at,
        asked=asked,
    )
    if earlier is None or earlier.key != task.key:
        return task
    # There is a plan if the coder asked. To give a task one approves it, which not everyone may.
    plan = earlier.plan if directs and task.rollout == earlier.rollout else None
    return task.model_copy(update={"plan": plan, "failures": earlier.failures, "kept_work": earlier.kept_work})
