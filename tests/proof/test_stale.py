import pytest

from agent.proof.stale import tested_source as source_of


@pytest.mark.parametrize(
    ("paths", "source"),
    [
        ("src/a.ts test/a.test.js vitest.config.ts scripts/build.js types/a.d.ts", "src/a.ts"),
        ("pkg/a.py pkg/b.py web/app.js tests/test_a.py tests/conftest.py setup.py", "pkg/a.py pkg/b.py"),
        ("main.go main_test.go web/a.js web/b.js", ""),
        ("a.c b.c misc/generate.py tests/test_cli.py", ""),
    ],
)
def test_only_source_that_the_tests_must_load_is_broken(paths, source):
    assert source_of(paths.split()) == source.split()
