"""The end of a review round: one more commit on the branch, a fresh proof in the body, and an answer on each thread."""

from agent.domain.result import Outcome, Result
from agent.domain.task import Round
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotPermitted, Refused
from agent.hosts.github.gitdata import Commit
from agent.hosts.github.records import PullRequest
from agent.publish.branch import upload_commit
from agent.publish.conventions.ci import CiStatus
from agent.publish.conventions.layout import with_parts
from agent.publish.marker import Marker, own_comments, read_marker, without_marker
from agent.publish.proposal import Proposal
from agent.publish.render import render
from agent.publish.status import RunLink

# The account of the change as a whole stays as it is. A round's own is in its commit and its comment.
_KEPT_PARTS = ("link", "description")
_NO_ANSWER = {Outcome.CANCELLED, Outcome.EXPLAINED, Outcome.PLANNED, Outcome.SKIPPED}


class BranchMoved(Refused):
    exit_code = 1

    def __init__(self, branch: str) -> None:
        super().__init__(
            f"Someone pushed to {branch} while Darner worked, so the proof is no longer for that branch and nothing "
            "was pushed. Comment `/darner retry` to go on from the new commits."
        )


def continue_pull_request(proposal: Proposal, round_: Round, number: int) -> Result:
    github, result = proposal.github, proposal.result
    pull = github.pulls.get(number)
    if pull.state != "open":
        raise BadInput(f"Pull request {number} was closed while Darner worked, so nothing was pushed.")
    if not (pull.head.ref == round_.branch and round_.branch.startswith(proposal.settings.branch_prefix)):
        raise BadInput(f"{pull.head.ref} is not one of Darner's branches, so nothing was pushed.")
    pushed = _push(proposal, round_.branch)
    warnings = []
    # The commit is there now, and the comment has the proof too: what fails from here on is a warning.
    try:
        _renew_body(proposal, pull, proposal.start_ci(round_.branch) if pushed else CiStatus())
    except ServiceFailed as error:
        warnings.append(f"The description still shows the proof of an earlier commit. {error}")
    warnings += proposal.request_reviews(number, also=tuple(request.author for request in round_.requests))
    update = {"branch": round_.branch, "pull_request": pull.html_url, "warnings": [*result.warnings, *warnings]}
    return result.model_copy(update=update)


def answer_threads(github: GitHub, result: Result, run: RunLink, problem: str | None) -> None:
    """Safe to repeat. Threads are left open: whoever asked decides whether they are satisfied."""
    task = result.task
    requests = task.round.requests if task.round else []
    silent = task.rollout == "shadow" or result.outcome in _NO_ANSWER
    if silent or task.number is None or not any(request.thread for request in requests):
        return
    marker = Marker(run=run.id, outcome=Outcome.FAILED if problem else result.outcome)
    comments = github.reviews.comments(task.number)
    own = {each.comment.id for each in own_comments(github, comments) if each.marker == marker}
    answered = {comment.thread for comment in comments if comment.id in own}
    redacted = Result.model_validate(github.connection.redactor.data(result.model_dump()))
    for index, request in enumerate(requests):
        if request.thread and request.thread not in answered:
            text = render("reply", result=redacted, index=index, problem=problem)
            github.reviews.reply(task.number, request.thread, marker.heading(text))


def _push(proposal: Proposal, branch: str) -> bool:
    """False if an earlier try has pushed this very tree."""
    github, start = proposal.github, proposal.result.task.start
    head = github.git.head(branch)
    if head != start:
        if head and github.git.commit(head) == Commit(proposal.tree, [start]):
            return False
        raise BranchMoved(branch)
    commit = upload_commit(github, proposal.repo, tree=proposal.tree, parent=start, message=proposal.message)
    try:
        github.git.advance_branch(branch, commit)
    except Refused as refusal:
        if isinstance(refusal, NotPermitted) or github.git.head(branch) == start:
            raise
        raise BranchMoved(branch) from refusal
    return True


def _renew_body(proposal: Proposal, pull: PullRequest, ci: CiStatus) -> None:
    body, marker = without_marker(pull.body or ""), proposal.marker
    # The body's marker accounts for the run that opened the pull request, and the round's comment for the round.
    first = read_marker(pull.body or "")
    ledger = {"run": first.run, "cost_usd": first.cost_usd} if first else {}
    parts = {name: text for name, text in proposal.parts(ci, body).items() if name not in _KEPT_PARTS}
    proposal.github.pulls.set_body(pull.number, marker.model_copy(update=ledger).heading(with_parts(body, parts)))
