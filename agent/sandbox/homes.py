"""Where each language keeps its tools and downloads under the home folder.

Only these parts are shown. The credential files beside them (`~/.cargo/credentials.toml`, `~/.m2/settings.xml`,
`~/.gradle/gradle.properties`, `~/.npmrc`) stay outside.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

# The variable that moves a folder, its usual place, and the parts of it to show. With no usual place, only the
# variable brings it in.
Places = tuple[tuple[str, str, str], ...]

TOOLS: Places = (
    ("RUNNER_TOOL_CACHE", "", "."),
    ("RUSTUP_HOME", ".rustup", "toolchains settings.toml update-hashes"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."),
    ("GOMODCACHE", "go/pkg/mod", "."),
    ("GOPATH", "go", "pkg/mod pkg/sumdb"),
    ("COREPACK_HOME", ".cache/node/corepack", "."),
    ("PNPM_HOME", ".local/share/pnpm", ".tools global store/*/links package-manager-store/*/links"),
    ("VOLTA_HOME", ".volta", "tools"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "."),
    ("GEM_HOME", ".local/share/gem", "ruby gems specifications extensions"),
    ("DENO_DIR", ".cache/deno", "remote deps npm"),
    ("", ".", ".tool-versions .yarn/berry/cache .nuget/packages .m2/toolchains.xml"),
    ("", ".", ".cache/pypoetry/virtualenvs .local/share/virtualenvs .local/share/hatch/env/virtual"),
)

CACHES: Places = (
    ("CARGO_HOME", ".cargo", "registry git/db git/checkouts"),
    ("GRADLE_USER_HOME", ".gradle", "caches wrapper jdks"),
    ("PRE_COMMIT_HOME", ".cache/pre-commit", "."),
    ("GOCACHE", ".cache/go-build", "."),
    ("", ".", ".m2/repository .m2/wrapper"),
)

# uv works with an empty cache, and not with one that it cannot write to.
OPTIONAL_CACHES: Places = (("UV_CACHE_DIR", "", "."),)

_VENVS = ".cache/pypoetry/virtualenvs/* .local/share/virtualenvs/* .local/share/hatch/env/virtual/*/*/*"
_URL_WITH_PASSWORD = r"://[^/]*@"


def tools(home: Path, env: Mapping[str, str]) -> list[Path]:
    return _paths(TOOLS, home, env)


def caches(home: Path, env: Mapping[str, str]) -> list[Path]:
    return _paths(CACHES, home, env)


def optional_caches(home: Path, env: Mapping[str, str]) -> list[Path]:
    return _paths(OPTIONAL_CACHES, home, env)


def venvs(home: Path) -> list[Path]:
    """The environments that Poetry, Pipenv and hatch keep outside their projects."""
    return [venv for pattern in _VENVS.split() for venv in home.glob(pattern)]


def seeds(home: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Harmless replacements for the settings files that stay outside."""
    files = {".m2/settings.xml": "<settings><offline>true</offline></settings>\n"}
    gradle = Path(env.get("GRADLE_USER_HOME", home / ".gradle"))
    if gradle.is_relative_to(home) and gradle.is_dir():
        files[str(gradle.relative_to(home) / "init.d/offline.gradle")] = "startParameter.offline = true\n"
    cargo = Path(env.get("CARGO_HOME", home / ".cargo"))
    if cargo.is_relative_to(home) and (sources := _cargo_sources(cargo / "config.toml")):
        files[str(cargo.relative_to(home) / "config.toml")] = sources
    return files


def _paths(places: Places, home: Path, env: Mapping[str, str]) -> list[Path]:
    found: list[Path] = []
    for name, usual, parts in places:
        folder = Path(env.get(name) or (usual and home / usual))
        if folder.is_absolute():
            for part in parts.split():
                found += folder.glob(part) if "*" in part else [folder / part]
    return found


def _cargo_sources(config: Path) -> str:
    """Cargo files its downloads under the mirror's address, so it finds them only if it knows that address."""
    try:
        settings = tomllib.loads(config.read_text(encoding="utf-8").removeprefix("\ufeff"))
    except (OSError, ValueError):
        return ""
    return "".join(
        f"{table}.{json.dumps(name)}.{key} = {json.dumps(re.sub(_URL_WITH_PASSWORD, '://', str(value)))}\n"
        for table in ("source", "registries")
        for name, entry in settings.get(table, {}).items()
        for key, value in entry.items()
        if key in ("replace-with", "registry", "index", "directory")
    )
