"""The workflow steps that install a project, worked out from its manifests alone."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent.project.files import manifest
from agent.project.manifests import package_manager, usual_commands
from agent.project.recipe import InstallStep, Origin
from agent.testing.runners.base import Folder
from gates.manifests import load, strings_in, table_at, text_at

Yaml = dict[str, Any]

_PYTHON: Yaml = {"uses": "actions/setup-python@v7", "with": {"python-version": "3.13"}}
_JAVA: Yaml = {"uses": "actions/setup-java@v5", "with": {"distribution": "temurin", "java-version": "21"}}
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_TEST_REQUIREMENTS = re.compile(
    r"(?:requirements[-_./](test|tests|testing|dev)|(test|tests|dev)[-_/]requirements)\.txt"
)
_NEW_PIP = "python -m pip install --upgrade pip"


@dataclass(frozen=True)
class _Ecosystem:
    signs: tuple[str, ...]
    """Patterns for the files that show such a project. The first that is there is named as the origin."""
    steps: Callable[[Folder, Folder], list[Yaml]]


def ecosystems_in(folder: Folder) -> list[str]:
    """Return the ecosystems whose manifests are at the top of a folder."""
    return [name for name in _ECOSYSTEMS if _sign(name, folder)]


def manifest_install(ecosystem: str, folder: Folder, root: Folder) -> list[InstallStep]:
    """Return the steps that set up an ecosystem's toolchain, and install the project in `folder`."""
    if ecosystem not in _ECOSYSTEMS:
        return []
    sign = _sign(ecosystem, folder) or "the project's files"
    origin = Origin("manifest", sign if folder.path == "." else f"{folder.path}/{sign}")
    place = {} if folder.path == "." else {"working-directory": folder.path}
    steps = _ECOSYSTEMS[ecosystem].steps(folder, root)
    return [InstallStep(step | place if "run" in step else step, origin) for step in steps]


def pip_line(pyproject: bytes) -> str:
    """Return the pip command that installs a project with what its tests need, by its pyproject.toml."""
    data = load("pyproject.toml", pyproject)
    if pyproject and not {"project", "build-system"} & set(data):
        return "pip install pytest"
    return _pip_for_tests(data) or "pip install -e . pytest"


def needs_tox(folder: Folder) -> bool:
    """Tell whether only tox's configuration says what the tests need."""
    data = manifest(folder, "pyproject.toml")
    testenv = table_at(manifest(folder, "tox.ini"), "testenv")
    # Beside tox's own list, `dev` holds a contributor's tools, such as tox itself.
    lists = {_test_extra(data), _test_group(data)} - {None, "dev" if "deps" in testenv else None}
    return not (lists or _locked_install(folder)) and "commands" in testenv and bool({"deps", "extras"} & set(testenv))


def _sign(ecosystem: str, folder: Folder) -> str | None:
    top = sorted(name for name in folder.files if "/" not in name)
    return next((name for sign in _ECOSYSTEMS[ecosystem].signs for name in top if re.fullmatch(sign, name)), None)


def _python(folder: Folder, root: Folder) -> list[Yaml]:
    if needs_tox(folder):
        return [_PYTHON, {"run": "pip install tox && tox run -e py --notest"}]
    line = _locked_install(folder) or _pip_install(folder)
    # pip has read dependency groups since 25.1.
    return [_PYTHON, *([{"run": _NEW_PIP}] if line.startswith("pip install -e . --group") else []), {"run": line}]


def _locked_install(folder: Folder) -> str | None:
    """Return the install command of the project's own package manager, if it has one."""
    data = manifest(folder, "pyproject.toml")
    extra, group = _test_extra(data), _test_group(data)
    if "uv.lock" in folder.files:
        wanted = (f" --extra {extra}" if extra else "") + (f" --group {group}" if group else "")
        return f"pip install uv && uv sync --frozen{wanted}"
    if "poetry.lock" in folder.files or table_at(data, "tool", "poetry", "dependencies"):
        return "pipx install poetry && poetry install --all-extras"
    if "pdm.lock" in folder.files:
        return "pipx install pdm && pdm install"
    if "Pipfile.lock" in folder.files:
        return "pip install pipenv && pipenv install --dev --system"
    return None


def _pip_for_tests(data: Yaml) -> str | None:
    """Return the pip command for the extra or the group that a pyproject.toml has for its tests."""
    extra, group = _test_extra(data), _test_group(data)
    if group and (not extra or _TEST_GROUPS.index(group) < _TEST_GROUPS.index(extra)):
        return f"pip install -e . --group {group}"
    return f'pip install -e ".[{extra}]"' if extra else None


def _pip_install(folder: Folder) -> str:
    data = manifest(folder, "pyproject.toml")
    if line := _pip_for_tests(data):
        return line
    is_package = bool({"project", "build-system"} & set(data)) or "setup.py" in folder.files
    # With no Python file in sight, nothing says that it is not one.
    is_package = is_package or not (_sign("python", folder) or any(path.endswith(".py") for path in folder.files))
    extras = table_at(manifest(folder, "setup.cfg"), "options.extras_require")
    declared = folder.text("setup.py").partition("extras_require")[2]
    extra = next((name for name in _TEST_GROUPS if name in extras or re.search(rf"['\"]{name}['\"]:", declared)), None)
    lists = sorted(filter(_TEST_REQUIREMENTS.fullmatch, folder.files), key=lambda path: ("test" not in path, path))[:1]
    if "requirements.txt" in folder.files and not (lists and is_package):
        lists.insert(0, "requirements.txt")
    own = [f'-e ".[{extra}]"' if extra else "-e ."] if is_package else []
    hatch = strings_in(table_at(data, "tool", "hatch", "envs", "default").get("dependencies"))
    more = [f'"{requirement}"' for requirement in hatch if re.fullmatch(r"[\w.\[\]<>=!~, -]+", requirement)]
    return " ".join(["pip install", *own, *(f"-r {path}" for path in lists), *more, "pytest"])


def _test_extra(data: Yaml) -> str | None:
    return next((name for name in _TEST_GROUPS if name in table_at(data, "project", "optional-dependencies")), None)


def _test_group(data: Yaml) -> str | None:
    return next((name for name in _TEST_GROUPS if name in table_at(data, "dependency-groups")), None)


def _javascript(folder: Folder, root: Folder) -> list[Yaml]:
    if "package.json" not in folder.files and {"deno.json", "deno.jsonc"} & folder.files:
        return [{"uses": "denoland/setup-deno@v2"}, {"run": "deno install && deno test --no-run --allow-all"}]
    tool = package_manager(folder, root)
    version = {"node-version-file": ".nvmrc"} if ".nvmrc" in root.files else {"node-version": "lts/*"}
    node = {"uses": "actions/setup-node@v6", "with": version}
    if tool == "bun":
        return [node, {"uses": "oven-sh/setup-bun@v2"}, {"run": "bun install"}]
    pinned = text_at(manifest(folder, "package.json"), "packageManager").partition("+")[0]
    pnpm = pinned if re.fullmatch(r"pnpm@[\w.-]+", pinned) else "pnpm"
    lines = {
        "pnpm": f"npm install --global {pnpm} && pnpm install",
        "yarn": "npm install --global --force corepack && corepack enable && yarn install",
        "npm": "npm ci" if {"package-lock.json", "npm-shrinkwrap.json"} & folder.files else "npm install",
    }
    return [node, {"run": lines[tool]}]


def _go(folder: Folder, root: Folder) -> list[Yaml]:
    return [{"uses": "actions/setup-go@v6", "with": {"go-version": "stable"}}, {"run": "go mod download"}]


def _jvm(folder: Folder, root: Folder) -> list[Yaml]:
    name = "pom.xml" if "pom.xml" in folder.files else "build.gradle"
    return [_JAVA, fetch_by_running(usual_commands(root, f"{folder.path}/{name}").test)]


def fetch_by_running(command: str) -> Yaml:
    """Return a step for a tool that only finds out what its tests need while it runs them."""
    return {"name": "Fetch what the tests need, by running them", "run": command, "continue-on-error": True}


def _ruby(folder: Folder, root: Folder) -> list[Yaml]:
    inputs: Yaml = {"bundler-cache": True} if ".ruby-version" in folder.files else {"ruby-version": "ruby"}
    place = {} if folder.path == "." else {"working-directory": folder.path}
    return [{"uses": "ruby/setup-ruby@v1", "with": inputs | {"bundler-cache": True} | place}]


def _php(folder: Folder, root: Folder) -> list[Yaml]:
    php = {"uses": "shivammathur/setup-php@v2", "with": {"php-version": "8.4"}}
    return [php, {"run": "composer install --no-interaction"}]


def _dotnet(folder: Folder, root: Folder) -> list[Yaml]:
    version = {"global-json-file": "global.json"} if "global.json" in root.files else {"dotnet-version": "10.0.x"}
    return [{"uses": "actions/setup-dotnet@v5", "with": version}, {"run": "dotnet restore"}]


_ECOSYSTEMS = {
    "python": _Ecosystem(
        (
            r"(?:uv|poetry|Pipfile)\.lock",
            "pyproject.toml",
            "setup.py",
            r"requirements[-\w]*\.txt",
            "(?:pytest|tox).ini",
        ),
        _python,
    ),
    "javascript": _Ecosystem(
        ("pnpm-lock.yaml", "yarn.lock", "bun.lockb?", "package-lock.json", "package.json", "deno.jsonc?"), _javascript
    ),
    "go": _Ecosystem(("go.mod",), _go),
    "rust": _Ecosystem(("Cargo.toml",), lambda *_: [{"run": "cargo fetch"}]),
    "jvm": _Ecosystem(("pom.xml", r"build\.gradle(?:\.kts)?", "gradlew"), _jvm),
    "ruby": _Ecosystem(("Gemfile",), _ruby),
    "php": _Ecosystem(("composer.json",), _php),
    "dotnet": _Ecosystem((r".+\.slnx?", r".+\.[cf]sproj"), _dotnet),
}
