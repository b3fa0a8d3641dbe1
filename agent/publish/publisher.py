"""The last step of a run: a pull request if the change is proven, and a comment whatever happened."""

from urllib.parse import quote

from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.errors import BadInput, Cancelled, DarnerError
from agent.hosts.github.client import GitHub
from agent.hosts.github.pulls import DraftsUnsupported
from agent.hosts.github.records import PullRequest
from agent.journal.folder import ResultFolder
from agent.publish.body import commit_message, pull_request_body, pull_request_title
from agent.publish.branch import open_pull_request, push, require_start_on_target
from agent.publish.ending import ending_text
from agent.publish.status import Run, StatusComment
from agent.workspace.repository import Repository


def publish(
    github: GitHub, repo: Repository, folder: ResultFolder, settings: Settings, *, status: StatusComment | None = None
) -> Result:
    """Safe to repeat. If GitHub refuses, the comment says so, the folder stays publishable, and the error is raised."""
    result = folder.load()
    status = status or StatusComment(github, result.task, Run())
    if result.outcome is Outcome.PROVEN and result.task.rollout == "pr":
        try:
            _propose(github, repo, folder, settings, status.run)
        except DarnerError as error:
            report(github, folder, status, error)
            raise
    return report(github, folder, status)


def proven_tree(repo: Repository, result: Result, patch: bytes) -> str:
    """The tree that the patch gives, provided that it is the very one that the proof holds for."""
    proof, task = result.proof, result.task
    if not (proof and proof.proven):
        raise BadInput("The result calls itself proven, but holds no proof. Nothing was pushed.")
    tree = repo.apply(repo.tree_of(task.start), patch)
    if not (tree == proof.tree == result.tree and proof.base == task.base):
        raise BadInput(
            f"The patch gives the tree {tree[:12]} on the base {task.base[:12]}, but the proof is for "
            f"{proof.tree[:12]} on {proof.base[:12]}. Nothing was pushed."
        )
    return tree


def already_proposed(result: Result, pull: PullRequest) -> Result:
    message = "This task already has an open pull request. Close that one to have Darner start afresh."
    update = {"outcome": Outcome.SKIPPED, "message": message, "branch": pull.head.ref, "pull_request": pull.html_url}
    return result.model_copy(update=update)


def _propose(github: GitHub, repo: Repository, folder: ResultFolder, settings: Settings, run: Run) -> None:
    result = folder.load()
    task = result.task
    tree = proven_tree(repo, result, folder.patch())
    pull = open_pull_request(github, task, settings)
    if pull and github.git.commit(pull.head.sha).tree != tree:
        folder.save(already_proposed(result, pull))
        return
    if pull is None:
        require_start_on_target(github, task)
        branch = push(github, repo, task, settings, tree=tree, message=commit_message(result))
        folder.save(result.model_copy(update={"branch": branch}))
        pull = _open(github, result, branch, run)
    folder.save(result.model_copy(update={"branch": pull.head.ref, "pull_request": pull.html_url}))


def _open(github: GitHub, result: Result, branch: str, run: Run) -> PullRequest:
    title, body, target = pull_request_title(result), pull_request_body(result, run_url=run.url), result.task.target
    try:
        return github.pulls.create(branch=branch, target=target, title=title, body=body, draft=True)
    except DraftsUnsupported:
        return github.pulls.create(branch=branch, target=target, title=f"Draft: {title}", body=body, draft=False)


def report(github: GitHub, folder: ResultFolder, status: StatusComment, error: DarnerError | None = None) -> Result:
    """Gives the comment its final text. Failing to do so is a warning: the work itself is safe."""
    result = folder.load()
    text = describe(github, result, folder.patch(), status.run, error)
    try:
        status.finish(result, text, hurry=result.outcome is Outcome.CANCELLED or isinstance(error, Cancelled))
    except DarnerError as failure:
        result = result.model_copy(update={"warnings": [*result.warnings, str(failure)]})
        folder.save(result)
    return result


def describe(github: GitHub, result: Result, patch: bytes, run: Run, error: DarnerError | None = None) -> str:
    comparison = f"{github.url}/compare/{quote(result.task.target)}...{quote(result.branch or '')}?expand=1"
    return ending_text(
        result,
        patch,
        github.connection.redactor,
        run_url=run.url,
        branch_url=comparison if result.branch else None,
        problem=str(error) if error else None,
    )
