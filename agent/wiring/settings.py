from collections.abc import Mapping

from agent.config.load import SETTINGS_PATH, load_settings
from agent.config.settings import Settings
from agent.config.text import read_text
from agent.workspace.repository import Repository

_PATHS = (SETTINGS_PATH, SETTINGS_PATH.replace(".yml", ".yaml"))


def settings_at(repo: Repository, rev: str, overrides: Mapping[str, object]) -> Settings:
    """The settings as they are in a trusted commit, so that the change under repair has no say in them."""
    for path in _PATHS:
        if (text := repo.read(rev, path)) is not None:
            return load_settings(text, overrides, source=path)
    return load_settings(None, overrides)


def local_settings(repo: Repository, overrides: Mapping[str, object]) -> Settings:
    """For a person at a terminal: the file on disk, unless the checkout is of a branch that may be a stranger's."""
    if trusted := trusted_commit(repo):
        return settings_at(repo, trusted, overrides)
    for path in _PATHS:
        if (repo.checkout / path).exists():
            return load_settings(read_text(repo.checkout / path, "the settings").encode(), overrides, source=path)
    return load_settings(None, overrides)


def trusted_commit(repo: Repository) -> str | None:
    """The default branch's commit, if that is not what is checked out."""
    default = repo.default_branch()
    if default is None or default == repo.branch():
        return None
    commit = repo.resolve(default)
    return None if commit == repo.resolve("HEAD") else commit
