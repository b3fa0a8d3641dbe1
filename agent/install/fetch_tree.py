"""Builds the tree that a package manager gets: a tree's manifests, the default branch's configuration, and no code."""

import json
import posixpath
import re

from agent.config.text import decode
from agent.config.yamlfile import plain, read_yaml
from agent.errors import BadInput
from agent.install.declarations import PNPM_WORKSPACE, Manifests
from agent.workspace.repository import Repository
from agent.workspace.trees import REGULAR
from gates.manifests import Table, table_at

# Files that manifests refer to, and that are read and never run. A local package needs its manifest, wherever it is.
_DATA = re.compile(
    r"(.*/)?(package\.json|pyproject\.toml|(README|LICEN[CS]E)(\.(md|rst|txt))?|[^/]*constraints[^/]*\.(txt|in))"
    r"|.*\.patch"
)
# The default branch's. Yarn 2 and later is itself such a file.
_CONFIGURATION = re.compile(r"(.*/)?(\.npmrc|\.yarnrc\.yml|uv\.toml|\.python-version|\.yarn/releases/[^/]+)")
_REWRITTEN = (".npmrc", ".yarnrc.yml", PNPM_WORKSPACE)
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
    configuration = (path for path in wanted if posixpath.basename(path) in _REWRITTEN)
    rewritten = {path: safe_configuration(path, repo.read(trusted, path), manifests) for path in configuration}
    return repo.with_files(bare, rewritten) if rewritten else bare


def safe_configuration(path: str, trusted: bytes | None, manifests: Manifests) -> bytes:
    """Rewrite the default branch's configuration of npm, Yarn or pnpm, without addresses, credentials and code."""
    if path.endswith(".npmrc"):
        lines = decode(trusted or b"").splitlines()
        return "\n".join(line for line in lines if not _UNSAFE_KEY.match(line.partition("=")[0])).encode()
    declared = _settings_in(manifests[path].text.encode(errors="replace")) if path in manifests else {}
    return json.dumps(_safe_settings(_settings_in(trusted or b""), declared), default=str).encode()


def _settings_in(data: bytes) -> Table:
    """Read YAML so that JSON can hold it: keys are text, and anchors expand only so far. A broken file says nothing."""
    try:
        return table_at(plain(read_yaml(data, "")))
    except BadInput:
        return {}


def _safe_settings(trusted: Table, declared: Table) -> Table:
    """Take what to install from the tree, and how to install it from the default branch."""
    settings = {key: value for key, value in trusted.items() if not _UNSAFE_KEY.match(key)}
    if declared:
        settings = {key: value for key, value in settings.items() if key not in _DECLARING_KEYS}
    return settings | {key: declared[key] for key in _DECLARING_KEYS if key in declared}
