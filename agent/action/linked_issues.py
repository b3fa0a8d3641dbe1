"""Finds the issues that a pull request says that it fixes, and makes a task of them."""

import re

from agent.domain.task import Comment, Task
from agent.errors import BadInput
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import PullRequest
from agent.safety.untrusted import strip_hidden
from agent.triggers.issue import read_issue

MAX_ISSUES = 5
_CODE = re.compile(r"(`+).*?\1", re.DOTALL)


def linked_numbers(body: str, repository: str, url: str) -> list[int]:
    """List this repository's issues that follow one of GitHub's closing keywords, outside comments and code."""
    issue = rf"(?:(?:{re.escape(repository)})?#|GH-|{re.escape(url)}/issues/)(\d{{1,9}})\b"
    text = _CODE.sub(" ", strip_hidden(body))
    found = re.findall(rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+{issue}", text, re.IGNORECASE)
    return list(dict.fromkeys(map(int, found)))


def task_of_pull(github: GitHub, pull: PullRequest) -> Task:
    """Make a task of the linked issues. The pull request's own words stay out of it: they describe the change."""
    numbers = linked_numbers(pull.body or "", github.connection.repository, github.url)[:MAX_ISSUES]
    if not numbers:
        raise BadInput('The pull request links no issue. Add a line such as "Fixes #12" to its description.')
    first, *others = (read_issue(github, number) for number in numbers)
    comments = (each for each in github.issues.comments(first.number) if each.user and not each.user.is_bot)
    return Task(
        key=f"issue-{first.number}",
        origin="issue",
        title=first.title,
        body=first.body or "",
        comments=[Comment(author=each.author, text=each.body) for each in comments],
        evidence={f"issue {each.number}": strip_hidden(f"{each.title}\n\n{each.body or ''}") for each in others},
        start=pull.base.sha,
        base=pull.base.sha,
        target=pull.base.ref,
        number=first.number,
        url=first.html_url,
    )
