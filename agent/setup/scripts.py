"""What the lines of a CI step are for."""

import re
from collections.abc import Iterator

from gates.commands.shell import Call, calls

_TASK = r"(?:\S*[:_-])?(?:\w*tests?|spec|unit|coverage|cov)(?:[:_-]\S*)?"
_TESTS = re.compile(
    r"(?:^|[ /])(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|gotestsum|runtests\.py)(?: |$)"
    r"|(?:\b(?:go|cargo(?: \+\S+)?|cross|dotnet|deno|bun|mix|swift|hatch|manage\.py)|^\$\{?\w+\}?)"
    r" (?:test|nextest|llvm-cov)\b"
    rf"|\b(?:npm|pnpm|yarn|make|just|task|rake|composer|poe|pdm)(?: (?:run(?:-script)?|-\S+))* {_TASK}(?: |$)"
    r"|\bmvnw? .*\b(?:test|verify|install|package)\b|\bgradlew? .*\b(?:\w*[tT]est|check|build)\b|\bnode .*--test\b"
    r"|^(?:(?:ba)?sh )?\S*/(?:run[_-]?)?tests?(?:\.sh)?(?: |$)"
)
_NOT_TESTS = re.compile(
    r"\b(?:pip\d?|pipx|tool|npm|pnpm|cargo|go|gem|apt(?:-get)?) (?:install|add|i)\b|^(?:echo|printf|cat|which)\b"
    r"|--(?:version|notest|install-only|no-run|list)\b|-DskipTests|-x test\b|\btest:(?:lint|format|types?)\b"
)
_CHECKS = re.compile(
    r"\b(?:ruff|flake8|mypy|pyright|pylint|black|isort|eslint|prettier|pre-commit|clippy|rustfmt|gofmt|fmt|vet|lint"
    r"|typecheck|golangci-lint|codecov|coveralls)\b|/check(?:\.sh)?$|\btest:(?:format|types?)\b"
)
_INSTALLS = re.compile(r"\b(?:install|add|sync|ci|download|fetch|rustup|GITHUB_ENV|GITHUB_PATH)\b")
_UV_CHOICES = re.compile(r"--(?:locked|frozen|all-\S+|no-default-groups|no-dev|dev)\b|--(?:extra|group|python)[ =]\S+")

# Runners that fetch dependencies as they go. The sandbox has no network, so a step must do that first.
_FETCHES = (
    (r"\bcargo\b", "cargo fetch"),
    (r"\bgo test\b|\bgotestsum\b", "go mod download"),
    (r"\bdotnet\b", "dotnet restore"),
)
_FETCHES_BY_RUNNING = re.compile(r"\b(?:mvnw?|gradlew?)\b")
OWN_ENVIRONMENTS = re.compile(r"\b(?:tox|nox|hatch)\b")


def calls_of_tests(script: str) -> list[Call]:
    return [call for call in calls(script) if _TESTS.search(text_of(call)) and not _NOT_TESTS.search(text_of(call))]


def text_of(call: Call) -> str:
    return " ".join(word.strip("\"'") for word in call.words[call.program :])


def only_checks(script: str) -> bool:
    """A lint may well be red on the commit that Darner is to mend, and must not stop the job."""
    lines = [text_of(call) for call in calls(script)]
    return any(map(_CHECKS.search, lines)) and not _INSTALLS.search(script)


def fetching_steps(command: str, earlier: str) -> Iterator[dict[str, object]]:
    """`earlier` has the scripts of the steps so far."""
    for pattern, fetch in _FETCHES:
        if re.search(pattern, command) and fetch not in earlier:
            yield {"run": fetch}
    if re.search(r"\buv run\b", command) and "uv sync" not in earlier:
        yield {"run": " ".join(["uv sync", *_UV_CHOICES.findall(command)])}
    if _FETCHES_BY_RUNNING.search(command):
        yield {"name": "Fetch what the tests need, by running them", "run": command, "continue-on-error": True}
