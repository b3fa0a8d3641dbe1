"""Which run is meant, the commit that it tested, and the one to compare it with."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass

from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions, WorkflowRun
from agent.hosts.github.records import Account, PullRequest
from agent.triggers.event import Ignored, TriggerContext
from agent.workspace.repository import Repository

EVENTS = ("push", "pull_request", "schedule", "workflow_dispatch")
"""What may have started the red run."""


@dataclass(frozen=True)
class Source:
    id: int
    attempt: int
    name: str
    path: str
    """Of the workflow's file."""
    event: str
    branch: str
    head: str
    actor: Account | None
    from_fork: bool = False
    pull: PullRequest | None = None
    merge: str | None = None
    """For a pull request's run: the commit, or else the ref, of the merge that it tested."""
    finished: bool = False

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path)


def source_of(occasion: TriggerContext) -> Source:
    return _finished_run(occasion) if occasion.event.name == "workflow_run" else _this_run(occasion)


def _finished_run(occasion: TriggerContext) -> Source:
    run = occasion.event.part("workflow_run", WorkflowRun)
    path = run.path.partition("@")[0]
    if run.conclusion not in ("failure", "timed_out"):
        raise Ignored(f"The run of {run.name} did not fail, so there is nothing to diagnose.")
    if path and path == _own_workflow(occasion):
        raise Ignored("The run that failed is one of Darner's own. Working on it would start a loop.")
    if run.event not in EVENTS or not run.head_branch:
        raise Ignored(f"Darner diagnoses runs that {', '.join(EVENTS)} started, and this one came of {run.event}.")
    origin = run.head_repository
    pull = None
    if origin and (run.event == "pull_request" or run.head_branch != occasion.default_branch):
        pull = Actions(occasion.github).open_pull_at(origin.full_name.partition("/")[0], run.head_branch, run.head_sha)
    return Source(
        id=run.id,
        attempt=run.run_attempt,
        name=run.name or path,
        path=path,
        event=run.event,
        branch=run.head_branch,
        head=run.head_sha,
        actor=run.actor,
        from_fork=origin is None or origin.id != run.repository.id,
        pull=pull,
        merge=f"refs/pull/{pull.number}/merge" if pull and run.event == "pull_request" else None,
        finished=True,
    )


def _this_run(occasion: TriggerContext) -> Source:
    environ, event = occasion.environ, occasion.event
    pull = event.part("pull_request", PullRequest) if event.name == "pull_request" else None
    ref, commit = environ.get("GITHUB_REF", ""), environ.get("GITHUB_SHA", "")
    if not (commit and (pull or ref.startswith("refs/heads/"))):
        raise nothing_failed(occasion)
    branch, head = (pull.head.ref, pull.head.sha) if pull else (ref.removeprefix("refs/heads/"), commit)
    if pull is None and branch != occasion.default_branch:
        pull = Actions(occasion.github).open_pull_at(occasion.github.connection.repository.split("/")[0], branch, head)
    return Source(
        id=int(environ.get("GITHUB_RUN_ID") or 0),
        attempt=int(environ.get("GITHUB_RUN_ATTEMPT") or 1),
        name=environ.get("GITHUB_WORKFLOW") or "CI",
        path=_own_workflow(occasion),
        event=event.name,
        branch=branch,
        head=head,
        actor=event.part("sender", Account) if event.name != "schedule" else None,
        from_fork=bool(pull and pull.from_fork),
        pull=pull,
        merge=commit if event.name == "pull_request" else None,
    )


def nothing_failed(occasion: TriggerContext) -> Ignored:
    return Ignored(
        f"This {occasion.event} event asks nothing of Darner: no job or step of a branch's run has failed, and there "
        "is no `task` input. For red CI, give Darner's job `needs` and `if: failure()`."
    )


def _own_workflow(occasion: TriggerContext) -> str:
    """Read this workflow's path from a variable like `owner/name/.github/workflows/ci.yml@refs/heads/main`."""
    return "/".join(occasion.environ.get("GITHUB_WORKFLOW_REF", "").partition("@refs/")[0].split("/")[2:])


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
