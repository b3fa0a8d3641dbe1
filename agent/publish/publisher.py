"""The last step of a run: a pull request if the change is proven, and a comment whatever happened."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from agent.config.settings import Settings
from agent.domain.result import Outcome, Result
from agent.errors import BadInput, Cancelled, DarnerError
from agent.hosts.github.client import GitHub
from agent.hosts.github.pulls import DraftsUnsupported
from agent.hosts.github.records import PullRequest
from agent.hosts.jira.client import connect_jira
from agent.journal.folder import ResultFolder
from agent.publish.branch import open_pull_request, push, require_start_on_target
from agent.publish.conventions.layout import lay_out, read_template
from agent.publish.ending import ending_text
from agent.publish.proposal import Proposal
from agent.publish.rollout import settle_rollout
from agent.publish.rounds import answer_threads, continue_pull_request
from agent.publish.status import Run, StatusComment
from agent.publish.ticket import Unpublished, comment_on_ticket
from agent.workspace.repository import Repository


def publish(
    github: GitHub,
    repo: Repository,
    folder: ResultFolder,
    settings: Settings,
    *,
    status: StatusComment | None = None,
    environ: Mapping[str, str] = {},
) -> Result:
    """Safe to repeat. If GitHub refuses, the comment says so, the folder stays publishable, and the error is raised.

    `environ` has the way to Jira, for a task that came from there.
    """
    status = status or StatusComment(github, folder.load().task, Run())
    try:
        result = settle_rollout(repo, folder)
        if result.outcome is Outcome.PROVEN and result.task.rollout != "shadow":
            tree = proven_tree(repo, result, folder.patch())
            _propose(Proposal(github, repo, settings, status.run, result, tree), folder)
            _move_ticket(folder, settings, environ)
    except DarnerError as error:
        report(github, folder, status, error, environ=environ)
        raise
    return report(github, folder, status, environ=environ)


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
    message = "This task already has an open pull request. Ask for changes there, or close it to start afresh."
    update = {"outcome": Outcome.SKIPPED, "message": message, "branch": pull.head.ref, "pull_request": pull.html_url}
    return result.model_copy(update=update)


def _propose(proposal: Proposal, folder: ResultFolder) -> None:
    github, result, task = proposal.github, proposal.result, proposal.result.task
    if task.round and task.number:
        folder.save(continue_pull_request(proposal, task.round, task.number))
        return
    pull = open_pull_request(github, task, proposal.settings)
    if pull and github.git.commit(pull.head.sha).tree != proposal.tree:
        folder.save(already_proposed(result, pull))
        return
    warnings = []
    if pull is None:
        require_start_on_target(github, task)
        branch = push(github, proposal.repo, task, proposal.settings, tree=proposal.tree, message=proposal.message)
        folder.save(result.model_copy(update={"branch": branch}))
        pull = _open(proposal, branch)
        warnings = proposal.request_reviews(pull.number)
    update = {"branch": pull.head.ref, "pull_request": pull.html_url, "warnings": [*result.warnings, *warnings]}
    folder.save(result.model_copy(update=update))


def _open(proposal: Proposal, branch: str) -> PullRequest:
    template = read_template(proposal.repo, proposal.trusted)
    body = proposal.marker.heading(lay_out(proposal.parts(proposal.start_ci(branch), template), template))
    create = partial(proposal.github.pulls.create, branch=branch, target=proposal.result.task.target, body=body)
    try:
        return create(title=proposal.title, draft=True)
    except DraftsUnsupported:
        return create(title=f"Draft: {proposal.title}", draft=False)


def _move_ticket(folder: ResultFolder, settings: Settings, environ: Mapping[str, str]) -> None:
    result = folder.load()
    if result.task.ticket and not result.task.round and settings.jira_transition and result.outcome is Outcome.PROVEN:
        with _failure_as_warning(folder):
            connect_jira(environ).move(result.task.ticket, settings.jira_transition)


def report(
    github: GitHub,
    folder: ResultFolder,
    status: StatusComment,
    error: DarnerError | None = None,
    *,
    environ: Mapping[str, str] = {},
) -> Result:
    """Answers wherever people are waiting. Failing to do so is a warning: the work itself is safe."""
    result, patch = folder.load(), folder.patch()
    hurry = result.outcome is Outcome.CANCELLED or isinstance(error, Cancelled)
    problem = github.connection.redactor.text(str(error)) if error else None
    with _failure_as_warning(folder):
        status.finish(result, describe(github, result, patch, status.run, error), hurry=hurry)
    if not hurry:
        with _failure_as_warning(folder):
            answer_threads(github, result, status.run, problem)
    if result.task.ticket and not result.task.round and result.task.rollout != "shadow":
        with _failure_as_warning(folder):
            unpublished = Unpublished(problem, _branch_url(github, result))
            comment_on_ticket(connect_jira(environ), result.task.ticket, result, patch, status.run, unpublished)
    return folder.load()


def describe(github: GitHub, result: Result, patch: bytes, run: Run, error: DarnerError | None = None) -> str:
    return ending_text(
        result,
        patch,
        github.connection.redactor,
        run_url=run.url,
        branch_url=_branch_url(github, result),
        problem=str(error) if error else None,
    )


def _branch_url(github: GitHub, result: Result) -> str | None:
    return result.branch and f"{github.url}/compare/{quote(result.task.target)}...{quote(result.branch)}?expand=1"


@contextmanager
def _failure_as_warning(folder: ResultFolder) -> Iterator[None]:
    try:
        yield
    except DarnerError as failure:
        result = folder.load()
        folder.save(result.model_copy(update={"warnings": [*result.warnings, str(failure)]}))
