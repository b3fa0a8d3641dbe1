"""Builds the tree that a package manager gets: a tree's manifests, the default branch's configuration, and no code."""

import json
import posixpath
import re

from agent.install.declarations import PNPM_WORKSPACE, Manifests
from agent.workspace.repository import Repository
from agent.workspace.trees import REGULAR
from gates.manifests import Table, load, text_of

# Files that manifests refer to, and that are read and never run. A local package needs its manifest, wherever it is.
_DATA = re.compile(
    r"(.*/)?(package\.json|pyproject\.toml|(README|LICEN[CS]E)(\.(md|rst|txt))?|[^/]*constraints[^/]*\.(txt|in))"
    r"|.*\.patch"
)
# The default branch's. Yarn 2 and later is itself such a file.
_CONFIGURATION = re.compile(r"(.*/)?(\.npmrc|\.yarnrc\.yml|uv\.toml|\.python-version|\.yarn/releases/[^/]+)")
_DECLARING_KEYS = ("packages", "catalog", "catalogs", "overrides", "patchedDependencies", "packageExtensions")
# Keys that name an address, a credential or code to load.
_UNSAFE_KEY = re.compile(r"(?i).*(registr|auth|token|password|proxy|plugins|pnpmfile|scopes|node-?options|script).*")


def tree_for_fetching(repo: Repository, tree: str, manifests: Manifests, trusted: str) -> str:
    own, theirs = repo.entries(tree), repo.entries(trusted)
    wanted = {
        path: own[path] for path in own if (path in manifests or _DATA.fullmatch(path)) and not path.endswith(".py")
    }
    wanted |= {path: entry for path, entry in theirs.items() if _CONFIGURATION.fullmatch(path)}
    with repo.index(None) as index:
        index.set({path: entry for path, entry in wanted.items() if entry.mode in (REGULAR, "100755")})
        bare = index.write()
    rewritten = {}
    for path in wanted:
        name = posixpath.basename(path)
        if name == ".npmrc":
            lines = text_of(repo.read(trusted, path)).splitlines()
            rewritten[path] = "\n".join(
                line for line in lines if not _UNSAFE_KEY.match(line.partition("=")[0])
            ).encode()
        elif name in (".yarnrc.yml", PNPM_WORKSPACE):
            declared = load(path, manifests[path].text) if path in manifests else {}
            settings = _safe_settings(load(path, repo.read(trusted, path)), declared)
            rewritten[path] = json.dumps(settings, default=str).encode()
    return repo.with_files(bare, rewritten) if rewritten else bare


def _safe_settings(trusted: Table, declared: Table) -> Table:
    """Take what to install from the tree, and how to install it from the default branch."""
    settings = {key: value for key, value in trusted.items() if not _UNSAFE_KEY.match(str(key))}
    if declared:
        settings = {key: value for key, value in settings.items() if key not in _DECLARING_KEYS}
    return settings | {key: declared[key] for key in _DECLARING_KEYS if key in declared}
