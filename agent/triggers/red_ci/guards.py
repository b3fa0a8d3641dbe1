"""When a red run gets a diagnosis and no more, or nothing at all."""

from datetime import UTC, datetime, timedelta

from agent.config.settings import Settings
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.triggers.access import may_direct
from agent.triggers.red_ci.source import Source

KEY_PREFIX = "red-ci-"


def why_no_fix(source: Source, github: GitHub, settings: Settings) -> str | None:
    if source.from_fork:
        return "This is a fork's code, which Darner never runs, so only the logs and reports were read."
    if source.branch.startswith(settings.branch_prefix):
        return "This branch is Darner's own, and it does not fix its own fixes unasked."
    if source.actor and not may_direct(source.actor, github, settings):
        lacks = "is a bot that `allowed_bots` does not name" if source.actor.is_bot else "has no write access"
        return f"Darner proposes no fix, because {source.actor.login} {lacks}."
    return None


def over_cap(github: GitHub, branch: str, settings: Settings) -> str | None:
    """Say which cap on fixes is reached, if any.

    Closed and merged fixes count too, or a fix that leaves CI red would be followed by another for ever.
    """
    recent = Actions(github).pulls_since(datetime.now(UTC) - timedelta(days=1))
    fixes = [pull for pull in recent if pull.head.ref.startswith(settings.branch_prefix + KEY_PREFIX)]
    fixes = [pull for pull in fixes if not pull.from_fork]
    caps = (
        ("max_fixes_per_branch", settings.max_fixes_per_branch, sum(pull.base.ref == branch for pull in fixes)),
        ("max_fixes_per_day", settings.max_fixes_per_day, len(fixes)),
    )
    reached = (f"`{key}` is {cap}, and the last 24 hours had {used}" for key, cap, used in caps if used >= cap)
    return next((f"Darner proposes no more fixes for now: {reason}." for reason in reached), None)
