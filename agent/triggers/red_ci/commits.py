"""The commit that CI tested, and the one to compare it with."""

from contextlib import suppress

from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions
from agent.triggers.red_ci.source import Source
from agent.workspace.repository import Repository

_MOST_GREEN_RUNS = 10


def tested_commit(source: Source, repo: Repository) -> str:
    """Find the commit that CI tested.

    A pull request's run tests its merge with the base, which GitHub may have dropped or redone since.
    """
    head = repo.resolve(source.head)
    with suppress(BadInput):
        if source.merge and head in _parents(repo, merge := repo.resolve(source.merge)):
            return merge
    return head


def last_green(actions: Actions, repo: Repository, workflow_file: str, branch: str, head: str, notes: list[str]) -> str:
    with suppress(ServiceFailed):
        for commit in actions.green_commits(workflow_file, branch, _MOST_GREEN_RUNS) if workflow_file else ():
            with suppress(BadInput):  # The branch was rewritten since.
                if repo.merge_base(commit, head) == commit:
                    return commit
    notes.append(f"Found no green run on {branch}, so the commit before this one stands for the base.")
    return next((repo.resolve(parent) for parent in _parents(repo, head)), head)


def _parents(repo: Repository, commit: str) -> list[str]:
    """Read a commit's parents from the object itself, because a shallow history says that it has none."""
    header = repo.git("cat-file", "commit", commit).partition(b"\n\n")[0].decode(errors="replace")
    return [line.removeprefix("parent ") for line in header.splitlines() if line.startswith("parent ")]
