import pytest

from agent.testing.runners.registry import recognise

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
