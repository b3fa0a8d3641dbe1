"""Offers a fix to a person's pull request, as suggestions and for `/darner apply`, and applies it when told to."""

from agent.domain.result import Outcome, Result
from agent.domain.task import Offer
from agent.errors import BadInput
from agent.hosts.github.client import GitHub
from agent.hosts.github.gitdata import Commit
from agent.hosts.github.records import DiffComment, PullRequest
from agent.publish.render import render
from agent.publish.suggestions import suggestions_for
from agent.workspace.repository import Repository
from gates.change import Change
from gates.git import Git

_MOST_FILES = 300


def find_offer(github: GitHub, result: Result, branch: str) -> Offer | None:
    """Make an offer of the commit on Darner's branch, if it is the result's tree on top of a pull request's head."""
    task = result.task
    if task.number is None or task.origin == "issue" or task.round or task.target == github.git.default_branch():
        return None
    pull, commit = github.pulls.open_from(task.target), github.git.head(branch)
    if not (pull and commit and result.tree and pull.number == task.number and pull.head.sha == task.start):
        return None
    is_the_fix = github.git.commit(commit) == Commit(result.tree, [task.start])
    return Offer(parent=task.start, commit=commit, tree=result.tree) if is_the_fix else None


def suggest(github: GitHub, repo: Repository, result: Result, number: int, offer: Offer) -> Offer:
    """Post the fix as suggestions if it is small and lies within the pull request's diff."""
    patches = {file.filename: file.patch for file in github.pulls.files(number, _MOST_FILES)}
    suggestions = suggestions_for(Change.between(Git(repo.git), offer.parent, offer.tree).files, patches)
    redact = github.connection.redactor.text
    # A suggestion cannot be redacted, and a mode is not something that it can change.
    modes_change = b" mode change " in repo.git("diff", "--summary", offer.parent, offer.tree)
    if not suggestions or modes_change or any(redact(each.block) != each.block for each in suggestions):
        return offer
    note = render("suggestions", offer=offer, count=len(suggestions), proven=result.outcome is Outcome.PROVEN).strip()
    comments = [
        DiffComment(path=each.path, first=each.replaces[0], last=each.replaces[-1], body=f"{each.block}\n\n{note}")
        for each in suggestions
    ]
    github.reviews.comment_on_diff(number, offer.parent, note, comments)
    return offer.model_copy(update={"suggestions": len(suggestions)})


def why_not_applicable(github: GitHub, pull: PullRequest, offer: Offer) -> str | None:
    """Say why the pull request's branch may not be moved to the offered commit, if it may not."""
    branch = pull.head.ref
    if pull.state != "open":
        return "This pull request is closed."
    if pull.from_fork:
        return "This pull request's branch is in a fork, where Darner does not push."
    if branch == github.git.default_branch():
        return f"This pull request comes from the default branch, {branch}, where Darner never pushes."
    head = github.git.head(branch)
    if head == offer.commit:
        return f"{branch} has this fix already."
    if head != offer.parent:
        return f"The fix was made for {offer.parent[:12]}, and {branch} is no longer at that commit."
    if github.git.commit(offer.commit) != Commit(offer.tree, [offer.parent]):
        return f"The commit {offer.commit[:12]} is not the tested change on top of {offer.parent[:12]}."
    return None


def apply_offer(github: GitHub, result: Result, number: int, offer: Offer) -> Result:
    """Fast-forward the pull request's branch. GitHub itself refuses if someone has pushed meanwhile."""
    pull = github.pulls.get(number)
    if reason := why_not_applicable(github, pull, offer):
        raise BadInput(f"{reason} Nothing was pushed.")
    github.git.advance_branch(pull.head.ref, offer.commit)
    message = (
        f"{pull.head.ref} went from {offer.parent[:12]} to {offer.commit[:12]}. Pull it before you push again. "
        "If Darner uses the workflow's own token, CI on that commit waits for your approval."
    )
    return result.model_copy(update={"outcome": Outcome.APPLIED, "message": message})
