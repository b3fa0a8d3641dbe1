"""The caps on a day and on a task. Darner has no database, so its comments are the ledger."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.errors import LimitReached
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.publish.marker import OwnComment, own_comments

_ONE_CENT = 0.01


def within_task_cap(task: Task, settings: Settings) -> Settings:
    """Lower the cap of a run that nobody asked for to what is left of the last run that someone did ask for."""
    spent = task.round.spent_usd if task.round else 0
    if not spent:
        return settings
    if settings.max_cost_usd - spent < _ONE_CENT:
        raise LimitReached(
            f"This pull request has cost ${spent:.2f} since someone last asked for work on it, and `max_cost_usd` is "
            f"${settings.max_cost_usd:.2f}. Comment `/darner {'update' if task.merges else 'WORDS'}` to have it go on."
        )
    return settings.model_copy(update={"max_cost_usd": settings.max_cost_usd - spent})


def within_daily_cap(github: GitHub, settings: Settings, run: str) -> Settings:
    """Lower the run's cap to what is left for the day."""
    if settings.max_daily_cost_usd is None:
        return settings
    since = datetime.now(UTC) - timedelta(days=1)
    # A red run with no pull request reports on its commit.
    recent = [*github.issues.comments_since(since), *Actions(github).commit_comments_since(since)]
    taken = committed(own_comments(github, recent), run)
    left = settings.max_daily_cost_usd - taken
    if left < _ONE_CENT:
        raise LimitReached(
            f"Runs of the last 24 hours have spent or reserved ${taken:.2f} of the daily "
            f"${settings.max_daily_cost_usd:.2f}. Try again later, or raise `max_daily_cost_usd`."
        )
    return settings.model_copy(update={"max_cost_usd": min(settings.max_cost_usd, left)})


def committed(comments: Sequence[OwnComment], run: str) -> float:
    """Sum the dollars that `run` cannot have.

    A run comments before it reads the ledger. Of concurrent runs, each leaves room for the whole cap of those
    that commented before it, so that together they stay under the day's, and the first is never starved.
    """
    own_place = min((each.comment.id for each in comments if each.marker.run == run), default=float("inf"))
    total = 0.0
    for each in comments:
        marker = each.marker
        total += marker.earlier_usd
        if marker.run != run:
            ahead = marker.outcome is Outcome.RUNNING and each.comment.id < own_place
            total += max(marker.cost_usd, marker.reserved_usd if ahead else 0)
    return total
