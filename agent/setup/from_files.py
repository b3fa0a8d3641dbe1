"""A recipe for a repository whose CI runs no tests, from the files at its top."""

import tomllib
from collections.abc import Callable, Collection

from agent.config.text import decode
from agent.setup.recipe import Recipe, Yaml

_PYTHON: Yaml = {"uses": "actions/setup-python@v7", "with": {"python-version": "3.13"}}
_NODE: Yaml = {"uses": "actions/setup-node@v6", "with": {"node-version": "lts/*"}}
_GO: Yaml = {"uses": "actions/setup-go@v6", "with": {"go-version-file": "go.mod"}}
_JAVA: Yaml = {"uses": "actions/setup-java@v5", "with": {"distribution": "temurin", "java-version": "21"}}
_TEST_GROUPS = ("test", "tests", "testing", "dev")

# For each ecosystem: the first file that is there decides. None stands for a line that is read from pyproject.toml.
_ECOSYSTEMS: tuple[tuple[Yaml | None, dict[str, str | None]], ...] = (
    (
        _PYTHON,
        {
            "uv.lock": "pip install uv && uv sync --locked",
            "poetry.lock": "pipx install poetry && poetry install",
            "requirements-dev.txt": "pip install -r requirements-dev.txt pytest",
            "pyproject.toml": None,
            "setup.py": "pip install -e . pytest",
            "requirements.txt": "pip install -r requirements.txt pytest",
            "pytest.ini": "pip install pytest",
        },
    ),
    (
        _NODE,
        {
            "pnpm-lock.yaml": "npm install --global pnpm && pnpm install --frozen-lockfile",
            "yarn.lock": "corepack enable && yarn install",
            "package-lock.json": "npm ci",
            "package.json": "npm install",
        },
    ),
    (_GO, {"go.mod": "go mod download"}),
    (None, {"Cargo.toml": "cargo fetch"}),
    (_JAVA, {"pom.xml": "mvn --batch-mode test || true", "gradlew": "./gradlew test || true"}),
)


def guess_recipe(files: Collection[str], read: Callable[[str], bytes]) -> Recipe:
    recipe, used = Recipe(), []
    for toolchain, installs in _ECOSYSTEMS:
        if name := next((name for name in installs if name in files), None):
            recipe.steps += [*([toolchain] if toolchain else []), {"run": installs[name] or pip_line(read(name))}]
            used.append(name)
    if used:
        guess = f"They are a guess from {' and '.join(used)}: check them."
    else:
        guess = "Add the ones that install what your tests need."
    recipe.unknowns.append(f"The set-up steps, because no CI job was seen to run tests on Linux. {guess}")
    return recipe


def pip_line(pyproject: bytes) -> str:
    try:
        data = tomllib.loads(decode(pyproject))
        extras, groups = data["project"].get("optional-dependencies", {}), data.get("dependency-groups", {})
    except (ValueError, KeyError, AttributeError):
        return "pip install -e . pytest" if not pyproject or b"build-system" in pyproject else "pip install pytest"
    if extra := next((name for name in _TEST_GROUPS if name in extras), None):
        return f'pip install -e ".[{extra}]"'
    group = next((name for name in _TEST_GROUPS if name in groups), None)
    return f"pip install -e . --group {group}" if group else "pip install -e . pytest"
