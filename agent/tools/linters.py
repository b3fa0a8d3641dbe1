"""Which lint command a repository uses, where the settings do not say."""

import json
import re
from collections.abc import Callable

from agent.domain.proof import Check

# A file, what it must hold, and the command that this implies. The first match wins.
_SIGNS = (
    ("ruff.toml", "", "ruff check ."),
    (".ruff.toml", "", "ruff check ."),
    ("pyproject.toml", r"(?m)^\[tool\.ruff", "ruff check ."),
    (".flake8", "", "flake8"),
    ("setup.cfg", r"(?m)^\[flake8\]", "flake8"),
    ("tox.ini", r"(?m)^\[flake8\]", "flake8"),
    ("go.mod", "", "go vet ./..."),
    ("Cargo.toml", "", "cargo check --all-targets"),
    ("tsconfig.json", "", "npx --no-install tsc --noEmit"),
    ("Makefile", r"(?m)^lint:", "make lint"),
)


def find_lint(read: Callable[[str], bytes | None]) -> Check | None:
    if _has_lint_script(read("package.json")):
        return Check(command="npm run --silent lint")
    for path, sign, command in _SIGNS:
        if (data := read(path)) is not None and re.search(sign, data.decode(errors="replace")):
            return Check(command=command)
    return None


def _has_lint_script(manifest: bytes | None) -> bool:
    try:
        return bool(json.loads(manifest or b"{}")["scripts"]["lint"])
    except (ValueError, KeyError, TypeError):
        return False
