"""Darner's branches: `darner/<key>`, then `darner/<key>.2` and so on. None is ever overwritten or deleted."""

import itertools
import re

from agent.config.settings import Settings
from agent.domain.task import Task
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.gitdata import Commit, TreeEntry
from agent.hosts.github.records import PullRequest
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository

_REGULAR_FILE = "100644"


def find_open_pull_request(github: GitHub, task: Task, settings: Settings) -> PullRequest | None:
    """Find the pull request that an earlier run opened for this task, unless it is closed or merged."""
    pulls = (github.pulls.open_from(branch) for branch in _branches_of(github, task, settings))
    return next((pull for pull in pulls if pull), None)


def moved_on(github: GitHub, branch: str, commit: str) -> str | None:
    """Say why work on this commit is no longer wanted, if the branch has left it."""
    now = github.git.head(branch)
    if now is None:
        return f"There is no branch {branch} any more, so Darner dropped the work."
    return None if now == commit else f"The branch {branch} has moved on to {now[:12]}, so Darner dropped the work."


def require_start_on_target(github: GitHub, task: Task) -> None:
    """Refuse a start that would bring along commits that nobody asked for or proved."""
    if not github.git.contains(task.target, task.start):
        raise BadInput(
            f"The work starts at {task.start[:12]}, which is not on the branch {task.target} of "
            f"{github.connection.repository}. Push that commit, or check out the branch that the change is for."
        )


def push(github: GitHub, repo: Repository, task: Task, settings: Settings, *, tree: str, message: str) -> str:
    """Put `tree` on a branch as one commit on top of the task's start, and return the branch's name."""
    taken = _branches_of(github, task, settings)
    for branch, head in taken.items():
        if github.git.commit(head) == Commit(tree, [task.start]):
            return branch
    commit = upload_commit(github, repo, tree=tree, parent=task.start, message=message)
    first = _first_name(task, settings)
    names = itertools.chain([first], (f"{first}.{number}" for number in itertools.count(2)))
    branch = next(name for name in names if name not in taken)
    github.git.create_branch(branch, commit)
    return branch


def upload_commit(
    github: GitHub, repo: Repository, *, tree: str, parent: str, message: str, merged: str | None = None
) -> str:
    """Make a commit of `tree` on GitHub. With `merged`, that is its second parent."""
    # Laid over the merged branch, the upload holds only the pull request's files, and none of that branch's workflows.
    known = merged or parent
    uploaded = github.git.create_tree(repo.tree_of(known), _entries(repo, known, tree, github.connection.redactor))
    if uploaded != tree:
        raise ServiceFailed(f"GitHub built the tree {uploaded}, but the proof is for {tree}. Nothing was pushed.")
    return github.git.create_commit(message, tree, parent, merged=merged)


def _first_name(task: Task, settings: Settings) -> str:
    return settings.branch_prefix + re.sub(r"[^A-Za-z0-9_-]+", "-", task.key)


def _branches_of(github: GitHub, task: Task, settings: Settings) -> dict[str, str]:
    first = _first_name(task, settings)
    own = re.compile(re.escape(first) + r"(\.\d+)?")
    return {branch: head for branch, head in github.git.branches(first).items() if own.fullmatch(branch)}


def _entries(repo: Repository, parent: str, tree: str, redactor: Redactor) -> list[TreeEntry]:
    """List the tree's changes, removals first, since a file and a folder may take each other's place."""
    removed, written = [], []
    for change in repo.changes(parent, tree):
        old_path = change.old_path or change.path
        old, new = repo.read(parent, old_path), repo.read(tree, change.path)
        _refuse_unpublishable(change.path, old or b"", new or b"", redactor)
        if new is None or old_path != change.path:
            removed.append(TreeEntry(old_path, _REGULAR_FILE, None))
        if new is not None:
            written.append(TreeEntry(change.path, change.mode, change.blob, None if new == old else new))
    return removed + written


def _refuse_unpublishable(path: str, old: bytes, new: bytes, redactor: Redactor) -> None:
    try:
        name = path.encode()
    except UnicodeEncodeError as error:
        raise BadInput(f"GitHub's API cannot take the file name {path!a}, which is not UTF-8.") from error
    # A commit cannot be redacted: it would no longer be the tree that was proven.
    known = set(old.splitlines())
    if redactor.finds(b"\n".join([name, *(line for line in new.splitlines() if line not in known)])):
        raise BadInput(f"The change puts a secret into {redactor.text(path)}, so nothing was pushed.")
