"""Makes a task of a real run that failed, from the fix that a person wrote afterwards."""

import re

from agent.domain.task import Task
from agent.errors import BadInput
from agent.evals.mining.examiner import Examiner
from agent.evals.mining.history import CommitRange
from agent.evals.stats.pull_outcomes import closed_by
from agent.evals.task import EvalTask
from agent.workspace.repository import Repository


def find_fix(repo: Repository, task: Task, named: str | None) -> CommitRange:
    """Find the person's fix for a run's task.

    `named` is a commit or a range. Without it, the fix is the first commit that says it closes the run's issue.
    """
    if named is None:
        named = _closing_commit(repo, task)
    first, dots, last = named.partition("..")
    if dots:
        commit = repo.resolve(last.removeprefix(".") or "HEAD")
        return CommitRange(repo.merge_base(first or "HEAD", commit), commit)
    commit = repo.resolve(named)
    return CommitRange(repo.resolve(f"{commit}^"), commit)


def case_of(examiner: Examiner, task: Task, fix: CommitRange) -> EvalTask:
    """Make a task of a run's own words and the person's fix. For a red run, the fix need bring no tests."""
    verified = examiner.examine(fix, needs_new_tests=False)
    comments = (f"{comment.author} wrote:\n{comment.text}" for comment in task.comments)
    evidence = (f"{heading}:\n{text}" for heading, text in task.evidence.items())
    words = "\n\n".join(filter(None, [task.title, task.body, *comments, *evidence]))
    return verified.model_copy(update={"id": task.key, "source": "run", "statement": words})


def _closing_commit(repo: Repository, task: Task) -> str:
    log = repo.git("log", "-z", "--reverse", "--format=%H %B", f"{repo.resolve(task.start)}..{repo.resolve('HEAD')}")
    for commit, message in re.findall(r"(\w+) ([^\0]*)", log.decode(errors="replace")):
        if task.number in closed_by(message):
            return str(commit)
    unnamed = f"No commit since the run says that it fixes #{task.number}. " if task.number else ""
    raise BadInput(f"{unnamed}A case needs a real fix to check its tests against. Name it with --fix REF.")
