from collections.abc import Mapping

from agent.config.load import SETTINGS_PATH, load_settings
from agent.config.settings import Settings
from agent.workspace.repository import Repository


def settings_at(repo: Repository, rev: str, overrides: Mapping[str, object]) -> Settings:
    """The settings as they are in a trusted commit, so that the change under repair has no say in them."""
    for path in (SETTINGS_PATH, SETTINGS_PATH.replace(".yml", ".yaml")):
        if (text := repo.read(rev, path)) is not None:
            return load_settings(text, overrides, source=path)
    return load_settings(None, overrides)
