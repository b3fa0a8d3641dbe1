"""The task of a round. It starts at the branch's head, so people's commits are kept, and proves the whole."""

from agent.domain.plan import Plan
from agent.domain.proof import ProofKind
from agent.domain.task import Comment, Round, Task
from agent.hosts.github.records import Authored, PullRequest
from agent.triggers.access import labelled_kind, labelled_rollouts, may_direct
from agent.triggers.commands import GivenCommand, Verb
from agent.triggers.event import Declined, TriggerContext
from agent.triggers.prior_runs import PriorRuns
from agent.triggers.review.requests import Asked, Discussion, Window, open_requests
from agent.triggers.rollout import under_rollout
from agent.workspace.repository import Repository

_GUIDANCE = """\
This is a review round. The pull request for this task is open, and the files already hold its changes, some of which \
people may have made. Keep those unless a request says otherwise. The numbered requests in the comments are what is \
asked now. The whole pull request is proven again against its base, so its tests must still fail there and pass here. \
Whoever hands in the change replies to each request, in order, and says so plainly if one was not followed, and why."""
_EXPLAIN = """\
The pull request for this task is open, and the files already hold its changes. Change nothing. Let your understanding \
answer the question in the comments, or else explain what the change does and why."""
_STEPS = ["Make the change that each request asks for, with a test where behaviour changes", "Run the tests"]
_REPAIRS = (ProofKind.RED_TEST, ProofKind.RED_CHECK)


def round_task(occasion: TriggerContext, pull: PullRequest, order: GivenCommand, *, approved: Plan | None) -> Task:
    github, repo, settings = occasion.github, occasion.repo, occasion.settings
    recall, comments = PriorRuns(github, settings), github.issues.comments(pull.number)
    opened, latest = recall.of_pull_request(pull), recall.latest(comments, order.at)
    head = repo.resolve(pull.head.sha)
    base = repo.merge_base(github.git.head(pull.base.ref) or pull.base.sha, head)
    # Without a record that can be trusted, the planner starts from the title and the diff.
    first = (opened and opened.task) or Task(
        key=f"pull-{pull.number}", origin="review", title=pull.title, start=head, base=base, target=pull.base.ref
    )

    asked: list[Asked] = []
    if order.verb is not Verb.EXPLAIN:
        markers = [opened, *(each.marker for each in recall.reports(comments))]
        pushed = [each.task for each in markers if each and each.tree and each.task and each.task.round]
        window = Window(max((task.asked_at for task in pushed if task.asked_at), default=None), order.at)
        discussion = Discussion(
            github.reviews.submitted(pull.number),
            github.reviews.comments(pull.number),
            comments,
            github.reviews.resolved(pull),
        )
        asked = open_requests(discussion, window, lambda text: _may_ask(text, occasion))
        if not asked:
            raise Declined(
                "Nothing that was asked for here is still open. Request changes, or comment `/darner` and what to do.",
                pull.number,
            )

    numbered = [
        Comment(author=each.request.author, text=f"Request {number}. {each.text}")
        for number, each in enumerate(asked, 1)
    ]
    repair = first.plan.kind if first.plan and first.plan.kind in _REPAIRS else None
    task = first.model_copy(
        update={
            "origin": "review",
            "comments": numbered or [Comment(author=order.author, text=order.text)],
            "evidence": _evidence(repo, base, head),
            "guidance": _GUIDANCE if asked else _EXPLAIN,
            "start": head,
            "base": base,
            "target": pull.base.ref,
            "kind": labelled_kind(github, pull.number, pull.labels, settings) or first.kind or repair,
            "rollout": "pr",
            "plan": approved or (None if order.rollout else _going_on(first.plan)),
            "failures": latest.marker.task.failures if latest and latest.marker.task else first.failures,
            "number": pull.number,
            "url": pull.html_url,
            "round": Round(branch=pull.head.ref, requests=[each.request for each in asked]),
            "asked_at": order.at,
        }
    )
    # Whoever asks for a change has approved of making it, whatever the default.
    labelled = labelled_rollouts(github, pull.number, pull.labels, settings)
    return under_rollout(task, settings, [order.rollout or "pr", *labelled])


def _may_ask(text: Authored, occasion: TriggerContext) -> bool:
    return text.user is not None and may_direct(text.user, occasion.github, occasion.settings)


def _going_on(plan: Plan | None) -> Plan | None:
    """Adapt the earlier plan to a round: its steps are done, and its line numbers are those of the base."""
    if plan is None:
        return None
    files = [file.model_copy(update={"first_line": None, "last_line": None}) for file in plan.files]
    return plan.model_copy(update={"steps": _STEPS, "subtasks": [], "files": files})


def _evidence(repo: Repository, base: str, head: str) -> dict[str, str]:
    commits = repo.git("log", "--reverse", "--format=%h %an: %s", f"{base}..{head}")
    diff = repo.git("diff-tree", "-r", "-p", "-M", base, head)
    return {
        "the pull request's commits": commits.decode(errors="replace").strip(),
        "the pull request so far": diff.decode(errors="replace"),
    }
