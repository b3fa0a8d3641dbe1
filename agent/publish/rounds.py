"""The end of a round: one more commit on the branch, a description that fits it, and an answer on each thread."""

from agent.domain.result import Outcome, Result
from agent.domain.task import Round
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotPermitted, Refused
from agent.hosts.github.gitdata import Commit
from agent.publish.branch import upload_commit
from agent.publish.conventions.ci import CiStatus
from agent.publish.conventions.layout import lay_out, with_parts
from agent.publish.description import PullText, as_written, renew
from agent.publish.marker import Marker, own_comments, read_marker, without_marker
from agent.publish.proposal import Proposal
from agent.publish.render import render
from agent.publish.status import RunLink

# These say what was measured of the tree, so a person's edit cannot outlive that tree.
_MEASURED_PARTS = ("notices", "proof", "ci", "footer")
_NO_ANSWER = {Outcome.CANCELLED, Outcome.EXPLAINED, Outcome.PLANNED, Outcome.SKIPPED}


class BranchMoved(Refused):
    exit_code = 1

    def __init__(self, branch: str, *, command: str = "retry") -> None:
        super().__init__(
            f"Someone pushed to {branch} while Darner worked, so the proof is no longer for that branch and nothing "
            f"was pushed. Comment `/darner {command}` to go on from the new commits."
        )


def continue_pull_request(proposal: Proposal, round_: Round, number: int) -> Result:
    github, result = proposal.github, proposal.result
    pull = github.pulls.get(number)
    if pull.state != "open":
        raise BadInput(f"Pull request {number} was closed while Darner worked, so nothing was pushed.")
    if not (pull.head.ref == round_.branch and round_.branch.startswith(proposal.settings.branch_prefix)):
        raise BadInput(f"{pull.head.ref} is not one of Darner's branches, so nothing was pushed.")
    pushed = _push(proposal, round_)
    warnings = []
    # The commit is there now, and the comment has the proof too: what fails from here on is a warning.
    try:
        warnings += _renew_description(proposal, number, proposal.start_ci(round_.branch) if pushed else CiStatus())
    except ServiceFailed as error:
        warnings.append(f"The description is still that of an earlier commit. {error}")
    if not round_.unasked:
        warnings += proposal.request_reviews(number, also=tuple(request.author for request in round_.requests))
    update = {"branch": round_.branch, "pull_request": pull.html_url, "warnings": [*result.warnings, *warnings]}
    return result.model_copy(update=update)


def answer_threads(github: GitHub, result: Result, run: RunLink, problem: str | None) -> None:
    """Reply once on each thread. Threads are left open: whoever asked decides whether they are satisfied."""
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


def _push(proposal: Proposal, round_: Round) -> bool:
    """Add the commit to the branch, never by force. Returns False if an earlier try has pushed this very tree."""
    github, task, branch = proposal.github, proposal.result.task, round_.branch
    merged = task.base if round_.merges else None
    moved = BranchMoved(branch, command="retry" if round_.requests else "update" if merged else "WORDS")
    head = github.git.head(branch)
    if head != task.start:
        if head and github.git.commit(head) == Commit(proposal.tree, [task.start, *filter(None, [merged])]):
            return False
        raise moved
    commit = upload_commit(
        github, proposal.repo, tree=proposal.tree, parent=task.start, message=proposal.message, merged=merged
    )
    try:
        github.git.advance_branch(branch, commit)
    except Refused as refusal:
        if isinstance(refusal, NotPermitted) or github.git.head(branch) == task.start:
            raise
        raise moved from refusal
    return True


def _renew_description(proposal: Proposal, number: int, ci: CiStatus) -> list[str]:
    """Make the title and the body fit the new commit. Returns a warning for each edit by a person that may not."""
    github, title = proposal.github, proposal.title
    # Read last of all, so that an edit made during the push is not lost.
    pull = github.pulls.get(number)
    body, first = without_marker(pull.body or ""), read_marker(pull.body or "")
    parts = proposal.parts(ci, body)
    # A commit that no model made has no account of the whole change, and does not alter what that does.
    by_model = proposal.result.review is not None
    text = PullText(pull.title, with_parts(body, {name: parts[name] for name in _MEASURED_PARTS}))
    written, withheld = as_written(github, pull), {}
    if by_model:
        text = PullText(pull.title, with_parts(text.body, {"review": parts["review"]}))
        renewal = renew(text, PullText(title, lay_out(parts, "")), written)
        text, written, withheld = renewal.text, renewal.written, renewal.withheld
    # The body's marker accounts for the run that opened the pull request, and the round's comment for the round.
    ledger = {"run": first.run, "cost_usd": first.cost_usd} if first else {}
    of_the_round = dict.fromkeys(("unasked", "start", "answers"))
    marker = proposal.marker.model_copy(update={**ledger, **of_the_round, "written": written})
    github.pulls.set_body(number, marker.heading(text.body), title=text.title if text.title != pull.title else None)
    return [f"A person edited the {name}, so it stays. Darner's would now be: {new}" for name, new in withheld.items()]
