"""Files that `.gitattributes` hands to a filter, such as Git LFS. A filter is a program, so Darner runs none."""

import re
from collections.abc import Collection, Iterator

from agent.workspace import lfs
from agent.workspace.trees import SUBMODULE, SYMLINK, PathChange, Trees
from gates.finding import Finding
from gates.git import join_names, split_names

# These only tidy a file, mostly by stripping a notebook's outputs. Any other may encrypt it or store it elsewhere.
_TIDYING = re.compile(r"^nb|ipynb|jupyter|notebook|strip|tabspace|whitespace|indent|format", re.IGNORECASE)


def unfiltered_files(repo: Trees, start: str, tree: str) -> Iterator[Finding]:
    """Object to each file that the change would commit without its filter."""
    written = {
        change.path: change
        for change in repo.changes(start, tree)
        if change.status != "deleted" and change.mode not in (SYMLINK, SUBMODULE)
    }
    # The change cannot take a path away from its filter by editing `.gitattributes`.
    filters = _filters(repo, tree, written) | _filters(repo, start, written) if written else {}
    for path, name in filters.items():
        if _needs_filter(repo, start, written[path], name):
            program = "Git LFS" if name == "lfs" else f"the filter `{name}`"
            message = (
                f"`.gitattributes` gives this path to {program}, which Darner cannot run, so the file would be "
                "committed raw. Make the data in code, use a path with no filter, or leave this file to a maintainer."
            )
            yield Finding("scope", "unfiltered-file", path, None, message, blocking=not _TIDYING.search(name))


def _filters(repo: Trees, tree: str, paths: Collection[str]) -> dict[str, str]:
    with repo.index(tree) as index:
        fields = split_names(index.git("check-attr", "--cached", "-z", "--stdin", "filter", stdin=join_names(paths)))
    found = zip(fields[::3], fields[2::3], strict=True)
    return {path: name for path, name in found if name not in ("unspecified", "unset", "set")}


def _needs_filter(repo: Trees, start: str, change: PathChange, name: str) -> bool:
    old_path, data = change.old_path or change.path, repo.git("cat-file", "blob", change.blob)
    if name == "lfs" and (not data or lfs.content_id(data)):
        return False
    return data != repo.read(start, old_path) or _filters(repo, start, [old_path]).get(old_path) != name
