"""A workflow of any kind passed the `task` input."""

from agent.domain.task import Task
from agent.hosts.github.records import Issue, PullRequest
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.text import task_from_text


def applies(occasion: TriggerContext) -> bool:
    return bool(occasion.text)


def build(occasion: TriggerContext) -> Task:
    task = task_from_text(occasion.text, occasion.repo)
    task = task.model_copy(update={"target": occasion.repo.branch() or occasion.default_branch})
    event = occasion.event
    if "pull_request" in event.payload:
        return _for_pull_request(task, event.part("pull_request", PullRequest), occasion)
    if "issue" in event.payload:
        return _reporting_on(task, event.part("issue", Issue))
    return task


def _for_pull_request(task: Task, pull: PullRequest, occasion: TriggerContext) -> Task:
    """Point the task at the pull request's branch.

    HEAD is a merge commit that is on no branch, so the work starts at the pull request's own head.
    """
    if pull.from_fork:
        raise Ignored("This pull request comes from a fork, where Darner cannot propose a change.")
    if pull.head.ref.startswith(occasion.settings.branch_prefix):
        raise Ignored("This pull request is Darner's own. Working on it would start a loop.")
    head = occasion.repo.resolve(pull.head.sha)
    return _reporting_on(task, pull).model_copy(update={"start": head, "base": head, "target": pull.head.ref})


def _reporting_on(task: Task, subject: Issue | PullRequest) -> Task:
    # The same words on another issue are another task.
    update = {"key": f"{task.key}-{subject.number}", "number": subject.number, "url": subject.html_url}
    return task.model_copy(update=update)
