import pytest

from agent.testing.runners.registry import RUNNERS, recognise
from gates.commands.programs import Purpose, classify

FILES = {
    "web/package.json": b'{"scripts": {"pretest": "tsc", "test": "jest", "loop": "npm run loop"}}',
    "Makefile": b"test:\n\t@go test ./...\nbuilt: build\n\tgo test ./...\n",
}


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("uv run --with pytest python -m unittest", [("unittest", ".")]),
        ("pip install pytest && echo pytest", []),
        ("A='x; y' poetry run coverage run -m pytest 2>&1 | tee log", [("pytest", ".")]),
        ("(cd api && .venv/bin/pytest); cargo +nightly test", [("pytest", "api"), ("cargo test", ".")]),
        ("npm --prefix web test -- --ci", [("jest", "web")]),
        ("cd web && pnpm run loop", []),
        ("make test", [("go test", ".")]),
        ("make built", []),
        ("go vet ./... # pytest", []),
        ("python manage.py migrate && python manage.py test", [("unittest", ".")]),
        ("pytest 'unclosed", [("pytest", ".")]),
    ],
)
def test_finds_runners_in_commands_as_people_write_them(command, found):
    _, uses = recognise(command, ".", FILES.get)
    assert [(use.runner.name, use.call.folder) for use in uses] == found


COMMANDS = {
    "pytest": "pytest",
    "unittest": "python -m unittest",
    "vitest": "npx vitest run",
    "jest": "npx jest",
    "node:test": "tsx --test",
    "mocha": "nyc mocha",
    "ava": "c8 ava",
    "tap": "tap",
    "tape": "tape 'test/*.js'",
    "borp": "borp",
    "bun test": "bun test",
    "deno test": "deno test -A",
    "playwright": "npx playwright test",
    "go test": "go test ./...",
    "cargo test": "cargo test",
    "nextest": "cargo nextest run",
    "maven": "./mvnw test",
    "gradle": "./gradlew test",
    "rspec": "bundle exec rspec",
    "minitest": "bundle exec ruby -Itest test/calc_test.rb",
    "phpunit": "php vendor/bin/phpunit",
    "ctest": "ctest --test-dir build",
    "dotnet test": "dotnet test",
    "bats": "bats test",
}


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_every_runner_is_a_test_program_in_the_table_of_programs(runner):
    _, [use] = recognise(COMMANDS[runner.name], ".", FILES.get)
    assert (use.runner, classify(use.call).purpose) == (runner, Purpose.TEST)
