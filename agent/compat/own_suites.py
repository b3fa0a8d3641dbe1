"""Red CI's untried suites. `agent.project.trial.try_recipe` has replaced them."""

from contextlib import suppress

from agent.config.settings import Settings
from agent.errors import BadSettings
from agent.project.read import find_suites
from agent.testing.suites import Suite
from agent.workspace.repository import Repository


def own_suites(repo: Repository, tree: str, settings: Settings) -> list[Suite]:
    with suppress(BadSettings):
        return find_suites(repo, tree, settings)
    return []
