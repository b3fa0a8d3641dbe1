"""Rounds that no person asked for: Darner's own pull request has gone red, or conflicts with a push to its target.

Each is counted in Darner's comments on the pull request, which is what keeps it from looping.
"""

from collections.abc import Iterator
from itertools import islice

from agent.domain.diagnosis import RedRun
from agent.domain.result import Outcome
from agent.domain.rollout import Rollout
from agent.domain.task import PullClaim, Round, Task, Unasked
from agent.errors import BadInput
from agent.hosts.github.actions import WorkflowRun
from agent.hosts.github.records import Account
from agent.publish.marker import Marker, own_comments
from agent.triggers.access import may_direct
from agent.triggers.commands import says_stop
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.red_ci import trigger as red_ci
from agent.triggers.red_ci.guards import over_cap
from agent.triggers.review.open_pull import OpenPull
from agent.triggers.review.round import with_decisions
from agent.triggers.rollout import under_rollout

MOST_CI_FIXES = 2
MOST_MERGES_FOR_A_PUSH = 10

_NO_FIX_TRIED = (Outcome.DIAGNOSED, Outcome.SKIPPED)
_RED_GUIDANCE = """\
The pull request for this task is open, and the files already hold its changes. Fix its red CI and keep what it does: \
the whole pull request is proven again against its base."""


def applies(occasion: TriggerContext) -> bool:
    return red_ci.applies(occasion)


def build(occasion: TriggerContext) -> Task:
    """Make the task of a red run, or else of a pull request that this push has put in conflict."""
    if occasion.event.name != "push":
        return _as_round_if_own(red_ci.build(occasion), occasion)
    try:
        if occasion.pull_request:
            raise Ignored(f"Pull request {occasion.pull_request} needs no merge that Darner may make unasked.")
        return _as_round_if_own(red_ci.build(occasion), occasion)
    except Ignored:
        if own := next(conflicting_pulls(occasion), None):
            return _merge_task(own)
        raise


def conflicting_pulls(occasion: TriggerContext) -> Iterator[OpenPull]:
    """Find Darner's pull requests that conflict with the pushed branch, or only the one that the input names."""
    ref, named = str(occasion.event.payload.get("ref", "")), occasion.pull_request
    if named and not (named.isascii() and named.isdecimal()):
        raise BadInput(f"The input `pull_request` is {named[:80]!r}. It must be the number of a pull request.")
    pulls = occasion.github.pulls.open_into(ref.removeprefix("refs/heads/")) if ref.startswith("refs/heads/") else []
    own = (OpenPull(occasion, pull) for pull in pulls if named in ("", str(pull.number)))
    return islice(filter(_wants_merge, own), MOST_MERGES_FOR_A_PUSH)


def _wants_merge(own: OpenPull) -> bool:
    if not (own.is_on_own_branch and own.conflicts and own.plan) or _was_stopped(own):
        return False
    # After a failure, every further push to the target would pay for the same failure again.
    return not any(each.unasked == "conflict" and each.start == own.head for each in _earlier_runs(own))


def _merge_task(own: OpenPull) -> Task:
    settings = own.context.settings
    task = own.task(_round(own, "conflict")).model_copy(update={"plan": own.plan_for()})
    rollout: Rollout = "shadow" if settings.rollout == "shadow" else "pr"
    return under_rollout(with_decisions(task, own), settings, [rollout, *own.labelled_rollouts()])


def _as_round_if_own(task: Task, occasion: TriggerContext) -> Task:
    """Turn a red run on Darner's own pull request into a round, so that its fix is a commit there."""
    red = task.red_run
    if not (red and task.number and red.branch.startswith(occasion.settings.branch_prefix)) or red.from_fork:
        return task
    own = OpenPull(occasion, occasion.github.pulls.get(task.number))
    if not (own.marker and own.marker.task and own.plan and own.head == task.start):
        return task
    if any(each.answers == (red.id, red.attempt) for each in _earlier_runs(own)):
        raise Ignored(f"Darner has already answered this run of {red.workflow}.")
    first = own.marker.task
    claim = PullClaim(plan=own.plan, red_tests=first.red_tests, check=first.check)
    whole = own.task(_round(own, "red_ci").model_copy(update={"claim": claim}))
    repair = {"origin": "red_ci", "guidance": _RED_GUIDANCE, "kind": None, "plan": None, "check": None}
    red = red.model_copy(update={"no_fix": _why_no_fix(own, red)})
    task = with_decisions(whole.model_copy(update={**repair, "red_run": red, "red_tests": [], "failures": []}), own)
    return under_rollout(task, occasion.settings, own.labelled_rollouts())


def _why_no_fix(own: OpenPull, red: RedRun) -> str | None:
    github, settings, event = own.context.github, own.context.settings, own.context.event
    actor = event.part("workflow_run", WorkflowRun).actor if red.finished else event.part("sender", Account)
    if actor and actor.login != github.accounts.own_login and not may_direct(actor, github, settings):
        return f"Darner makes no fix, because {actor.login}, who started this run, may not direct it."
    if _was_stopped(own):
        return "Darner makes no fix, because it was told to stop."
    tried = sum(each.unasked == "red_ci" and each.outcome not in _NO_FIX_TRIED for each in _earlier_runs(own))
    if tried >= MOST_CI_FIXES:
        return "Darner has twice worked on this pull request's red CI. To have it go on, comment `/darner` and a hint."
    return over_cap(github, red.branch, settings)


def _round(own: OpenPull, cause: Unasked) -> Round:
    spent = 0.0
    for marker in [*reversed(_earlier_runs(own)), *filter(None, [own.marker])]:
        spent += marker.cost_usd + marker.earlier_usd
        if not marker.unasked and marker.tree:
            break
    return Round(
        branch=own.pull.head.ref,
        merges=cause == "conflict",
        answered_until=own.answered_until,
        unasked=cause,
        spent_usd=spent,
    )


def _earlier_runs(own: OpenPull) -> list[Marker]:
    """List the markers of the pull request's runs, oldest first. A job that is re-run does not count against itself."""
    markers = (each.marker for each in own_comments(own.context.github, own.comments))
    return [marker for marker in markers if marker.run.partition(".")[0] != own.context.environ.get("GITHUB_RUN_ID")]


def _was_stopped(own: OpenPull) -> bool:
    """Tell whether someone said `/darner stop`, and no round that a person asked for has been pushed since."""
    stops = [comment.created_at for comment in own.comments if says_stop(comment.body) and own.may_ask(comment)]
    return bool(stops) and (own.answered_until is None or own.answered_until < max(stops))
