"""What `git commit` is about to record, for the pre-commit hook."""

import os
import shutil
from pathlib import Path

from agent.workspace.repository import Repository


def staged_tree(repo: Repository) -> str:
    """Written from a copy of the index into Darner's own git directory, so the user's stays as it is."""
    # `git commit -a` and `git commit PATH` hand their hooks an index of their own.
    source = Path(os.environ.get("GIT_INDEX_FILE") or (repo.user.git_dir or repo.checkout) / "index")
    with repo.index(None) as index:
        if source.exists():
            shutil.copyfile(source, index.path)
            for shared in source.parent.glob("sharedindex.*"):
                shutil.copy2(shared, repo.git_dir)
        return index.write()
