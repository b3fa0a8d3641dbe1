"""When a red run gets a diagnosis and no more, or nothing at all."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from agent.config.settings import Settings
from agent.hosts.github.actions import Actions
from agent.hosts.github.client import GitHub
from agent.llm.access import has_credentials
from agent.triggers.access import may_direct
from agent.triggers.red_ci.source import Source

KEY_PREFIX = "red-ci-"


def why_no_fix(source: Source, github: GitHub, settings: Settings) -> str | None:
    if source.from_fork:
        return "This is a fork's code, which Darner never runs, so only the logs and reports were read."
    if source.branch.startswith(settings.branch_prefix):
        return "This branch is Darner's own, and it does not fix its own fixes unasked."
    if source.actor and not may_direct(source.actor, github, settings):
        login = source.actor.login
        if source.actor.is_bot:
            allow = f'`allowed_bots: ["{login}"]` in the settings allows it.'
            return f"Darner proposes no fix, because {login} is a bot that `allowed_bots` does not name. {allow}"
        return f"Darner proposes no fix, because {login} has no write access."
    return None


def advice_on_secrets(source: Source, settings: Settings, environ: Mapping[str, str]) -> list[str]:
    """Say how a run of Dependabot's gets the model's key, if it lacks one. A `workflow_run` workflow has it anyway."""
    is_dependabot = source.actor and source.actor.login == "dependabot[bot]"
    if not is_dependabot or source.finished or has_credentials(settings, environ):
        return []
    return ["Dependabot's runs get no Actions secrets. For a model's fix, store the key as a Dependabot secret too."]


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
