from collections.abc import Callable, Mapping
from pathlib import Path

from agent.config.settings import Settings
from agent.index.cache import default_cache_dir
from agent.index.history import RECENT_CHANGES_ARGS, count_changes
from agent.index.index import Index
from agent.workspace.repository import Repository


def index_builder(
    repo: Repository, start: str, settings: Settings, environ: Mapping[str, str]
) -> Callable[[Path, str], Index]:
    """A copy's own `.git` is the sandbox's to write, so its files and history are read from Darner's."""

    def build(root: Path, tree: str) -> Index:
        return Index.build(
            root,
            cache_dir=settings.index_cache_dir or default_cache_dir(environ),
            paths=repo.list_files(tree),
            changes=count_changes(repo.git(*RECENT_CHANGES_ARGS, start)),
            exclude=settings.index_exclude,
        )

    return build
