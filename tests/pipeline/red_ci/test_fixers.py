import json

import pytest

from agent.domain.proof import Check
from agent.pipeline.red_ci.fixers import fixers_for

FILES = {"web/package.json": json.dumps({"scripts": {"lint": "prettier -c src && eslint src && tsc"}}).encode()}


@pytest.mark.parametrize(
    ("command", "output", "fixes"),
    [
        (
            "uv run ruff format --check . && uv run ruff check .",
            "",
            ["uv run ruff check --fix .", "uv run ruff format ."],
        ),
        ("python -m black --check --diff -l 100 src", "", ["python -m black -l 100 src"]),
        ("npm run lint", "", ["eslint --fix src", "prettier --write src"]),
        ('test -z "$(gofmt -s -l .)"', "", ["gofmt -w -s ."]),
        ("cargo +nightly fmt --all -- --check", "", ["cargo +nightly fmt --all --"]),
        ("pre-commit run --show-diff-on-failure --all-files", "", ["pre-commit run --all-files"]),
        ("tox -e style", "would reformat calc.py", ["black ."]),
        ("mypy . && cargo clippy && pip install black", "error: wrong type", []),
    ],
)
def test_a_check_gives_the_commands_that_mend_it(command, output, fixes):
    found = fixers_for(Check(command=command, folder="web", env={"A": "b"}), output, FILES.get)
    assert found == [Check(command=fix, folder="web", env={"A": "b"}) for fix in fixes]
